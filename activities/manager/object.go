package manager

import (
	"context"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// ObjectKind is an object of the manager's record.
const ObjectKind = "manager-object"

const (
	factKind      = "kind"
	factNamespace = "namespace"
	factName      = "name"
	factUID       = "uid"
)

func objectKey(o *Object) string { return plan.Key(ObjectKind, string(o.GetUID())) }

// resourceOf is a resource that stands for o, or for something on it. Its id is as kubectl takes it.
func resourceOf(kind string, o *Object) *pb.Resource {
	r := activities.NewResource(kind, strings.ToLower(o.Kind().String())+"/"+o.Path(), o.String())
	r.Key = plan.Key(kind, string(o.GetUID()))
	r.Claim.Facts = map[string]string{factKind: o.Kind().String(), factNamespace: o.GetNamespace(), factName: o.GetName(), factUID: string(o.GetUID())}
	return r
}

// lookUp returns nil if r's object is gone, even if another has its name.
func (a *API) lookUp(ctx context.Context, r *pb.Resource) (*Object, error) {
	o, err := a.Get(ctx, schema.ParseGroupKind(activities.Fact(r, factKind)), activities.Fact(r, factNamespace), activities.Fact(r, factName))
	if o == nil || string(o.GetUID()) != activities.Fact(r, factUID) {
		return nil, err
	}
	return o, nil
}

// observe is Observe for objects. Its judge gets nil for one that is gone, and returns nil if it needs nothing more.
func (a *API) observe(judge func(*pb.Resource, *Object) *activities.Sighting) func(context.Context, []*pb.Resource) (activities.Sightings, error) {
	return activities.ObserveEach(func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
		o, err := a.lookUp(ctx, r)
		if err != nil {
			return nil, err
		}
		return judge(r, o), nil
	})
}

// objectKind is the record itself. It goes last, since it anchors all else.
func (d *Deletion) objectKind() activities.Kind {
	return activities.Kind{
		Name: ObjectKind, Activity: "AwaitManagerObject", Typical: 2 * time.Second, Rescan: true, Vital: true,
		// It is deleted by UID, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// Its finalizers are steps of their own, or else blockers.
		Patience: 15 * time.Minute,
		Find:     d.findObjects,
		Observe: d.API.observe(func(_ *pb.Resource, o *Object) *activities.Sighting {
			if o == nil {
				return nil
			}
			return &activities.Sighting{}
		}),
		Delete: d.finishObject,
	}
}

func (d *Deletion) findObjects(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	record, err := d.Record(ctx)
	if err != nil {
		return nil, err
	}
	if o := record.Replaced; o != nil && !scan.Started() {
		scan.Block(Objection("cancel this deletion; start another if that one should go",
			"%s is not the object that this deletion began with, and it may have taken over the same cloud resources", o))
	}
	var found []*pb.Resource
	for _, o := range record.Objects {
		r := resourceOf(ObjectKind, o)
		r.Evidence, r.Claim.LeftTo = &pb.Evidence{Basis: pb.Basis_BASIS_SERVICE, Detail: o.Link}, HandoverKey
		if o.Parent != nil {
			r.Parent = objectKey(o.Parent)
		} else {
			r.Claim.Target = true
			r.Evidence.Detail += ", with UID " + string(o.GetUID())
		}
		found = append(found, r)
	}
	if len(found) == 0 || scan.Started() && (record.Top == nil || record.Top.Deleting()) {
		return found, nil
	}
	blockers, err := d.objections(ctx, record)
	scan.Block(blockers...)
	return found, err
}

// finishObject runs when the cloud is empty and the manager has had its time.
func (d *Deletion) finishObject(ctx context.Context, r *pb.Resource) error {
	o, err := d.API.lookUp(ctx, r)
	switch {
	case o == nil:
		return err
	case !o.Deleting():
		return d.API.delete(ctx, o)
	}
	// This asks for a fresh scan, which finds the finalizers that may be released.
	held := activities.HeldBy("its finalizers", "it is held by the finalizer %s", strings.Join(o.GetFinalizers(), " and "))
	held.Remedy = "decom releases only finalizers that it knows, so see what keeps their controller from finishing"
	return held
}

// checkPermission asks whether the top object may be deleted, before any pod is stopped for it. Only a clear no blocks.
func (d *Deletion) checkPermission(ctx context.Context) []*pb.Blocker {
	record, err := d.Record(ctx)
	if err != nil || record.Top == nil || record.Top.Deleting() {
		return nil
	}
	top := record.Top
	c, err := d.API.connect(ctx)
	if err != nil {
		return nil
	}
	resource, err := d.API.resource(ctx, c, top.Kind())
	if err != nil {
		return nil
	}
	review, err := c.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "delete", Group: resource.Group, Resource: resource.Resource, Namespace: top.GetNamespace(), Name: top.GetName(),
		}},
	}, metav1.CreateOptions{})
	if err != nil || review.Status.Allowed {
		return nil
	}
	return []*pb.Blocker{Objection("allow that", "the kubeconfig lacks the permission to delete %s %s", resource.GroupResource(), top.Path())}
}
