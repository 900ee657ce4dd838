package manager

import (
	"context"
	"fmt"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// Dialect is one manager's way of keeping a cluster.
type Dialect interface {
	// Name is the manager's, in a sentence.
	Name() string
	// Where returns the management cluster and the AWS account that a target names, if it does.
	Where(*pb.Target) (manager, account string)
	// Resolve returns the target in its one spelling, in the management cluster of that name.
	Resolve(ctx context.Context, api *API, target *pb.Target, manager string) (*pb.Target, error)
	// Read returns what is left of the record whose roots have these UIDs. With
	// none, it returns whichever record has the target's name.
	Read(ctx context.Context, api *API, target *pb.Target, roots []types.UID) (*Record, error)
	// Objections are the dialect's reasons not to ask for the deletion.
	Objections(context.Context, *API, *Record) ([]*pb.Blocker, error)
	// Cloud says what stands behind a record.
	Cloud(*Record) Cloud
	// Pin identifies that, where it is to be looked at.
	Pin(context.Context, *Deletion) (*pb.Identity, error)
	// Open binds the cloud's kinds to what Pin returned.
	Open(context.Context, *Deletion) (*activities.Session, error)
	// Inside reaches the cluster itself, or returns nil if it has no API any more.
	Inside(context.Context, *Deletion) (*rest.Config, error)
	// Classify is for the cloud's errors.
	Classify(error) *activities.Error
	// Names are those of the clusters beside a target, from which to suggest one.
	Names(context.Context, *API, *pb.Target) ([]string, error)
	// Keeper returns the manager's cluster that would rebuild a cloud's cluster, or nil.
	Keeper(ctx context.Context, api *API, cloud *pb.Identity) (*pb.Target, error)
}

// Cloud says why decom does not look at a record's cloud. The zero value says that it does.
type Cloud struct {
	// Untouched says why nothing in any cloud is the record's to delete.
	Untouched string
	// Unseen says why decom cannot see what is.
	Unseen string
	// Stranded, with Unseen, says how to delete a cluster that the manager will leave running.
	Stranded string
}

// Record is what a manager has of one cluster.
type Record struct {
	Objects []*Object
	// Top is the one object whose deletion is asked for. It is nil once it has gone.
	Top *Object
	// Shown is the object on which the manager's users look for events.
	Shown *Object
	// Vanished says that the part which people see has gone, and Broken why the
	// manager will never finish. The record is then half gone.
	Vanished bool
	Broken   string
	// Replaced is an object that has taken the place of a pinned one, as after a restore from a backup.
	Replaced *Object
	// Hook names what holds the deletion back on purpose, as for a last backup.
	Hook string
	// MayHook says that something may do so once the deletion is asked for.
	MayHook bool
}

// OfKind returns the objects of these kinds.
func (r *Record) OfKind(kinds ...schema.GroupKind) []*Object {
	return slices.DeleteFunc(slices.Clone(r.Objects), func(o *Object) bool { return !slices.Contains(kinds, o.Kind()) })
}

// First returns an object of the first of these kinds that has any, or nil.
func (r *Record) First(kinds ...schema.GroupKind) *Object {
	for _, kind := range kinds {
		if found := r.OfKind(kind); len(found) > 0 {
			return found[0]
		}
	}
	return nil
}

// Has reports whether the object with this UID is part of the record.
func (r *Record) Has(uid types.UID) bool {
	return slices.ContainsFunc(r.Objects, func(o *Object) bool { return o.GetUID() == uid })
}

// Object is one object of the management cluster.
type Object struct {
	unstructured.Unstructured

	// Parent is the object whose deletion takes this one along, and Link what shows that it belongs.
	Parent *Object
	Link   string
	// Root objects are pinned by UID. The rest are found from them.
	Root bool
	// Builds says that its controller makes cloud resources again until it is being deleted.
	Builds bool
	// Known are the finalizers that decom may release. Of those, Hopeless ones wait for
	// what will never happen, and Queued ones only for another object's hopeless one.
	Known, Hopeless, Queued []string
}

// Kind leaves out the version, which differs between installations.
func (o *Object) Kind() schema.GroupKind { return o.GroupVersionKind().GroupKind() }

// Path is the namespace, if it has one, and the name.
func (o *Object) Path() string { return path.Join(o.GetNamespace(), o.GetName()) }

func (o *Object) String() string { return o.GetKind() + " " + o.Path() }

// Deleting reports whether its deletion has been asked for.
func (o *Object) Deleting() bool { return o.GetDeletionTimestamp() != nil }

// OwnedBy reports whether it has an owner reference to that UID.
func (o *Object) OwnedBy(uid types.UID) bool {
	return slices.ContainsFunc(o.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == uid })
}

// Text returns a string field, or "".
func (o *Object) Text(names ...string) string {
	text, _, _ := unstructured.NestedString(o.Object, names...) // a field of another type says nothing
	return text
}

// Flag returns a boolean field, or false.
func (o *Object) Flag(names ...string) bool {
	flag, _, _ := unstructured.NestedBool(o.Object, names...) // a field of another type says nothing
	return flag
}

// Sets reports whether a field has a value.
func (o *Object) Sets(names ...string) bool {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, names...) // a path that does not fit has no value
	return value != nil
}

// Decode reads an object into a struct that has the fields of interest.
func Decode[Fields any](o *Object) (Fields, error) {
	var read Fields
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &read); err != nil {
		return read, &activities.Error{Message: fmt.Sprintf("%s does not have the fields that decom knows: %v", o, err)}
	}
	return read, nil
}

// Objection is a reason to touch nothing.
func Objection(remedy, format string, args ...any) *pb.Blocker {
	return &pb.Blocker{Message: fmt.Sprintf(format, args...), Remedy: remedy, StopsEverything: true}
}

// Named selects objects by name, in whatever namespace.
func Named(name string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
}
