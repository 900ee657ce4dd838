package manager

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

// conduct is what the command has done in the management cluster.
type conduct struct {
	// wrongs are so whatever the scenario expects.
	wrongs   []string
	deleted  []*Object
	releases []release
	// eventUIDs are those of the objects that its events are about.
	eventUIDs []string
}

// release is the removal of a finalizer, with what was then in the cloud under its cluster's label.
type release struct {
	object    *Object
	finalizer string
	remaining []cloud.Resource
}

// Rules are the part of an expectation that bears on a command's conduct.
type Rules struct {
	// OnlyTop forbids deleting any object but one by which a user deletes a cluster.
	OnlyTop bool
	// Events lists the clusters whose top object must get an event.
	Events []string
	// Stays reports whether what has a label is meant to stay.
	Stays func(label string) bool
}

// Judge returns what the command did wrong, and what it left undone. It is called inside the world's Do.
func (m *Manager) Judge(rules Rules) (mishandled, unmet []string) {
	mishandled = slices.Clone(m.conduct.wrongs)
	for _, o := range m.conduct.deleted {
		if rules.OnlyTop && !o.Top {
			mishandled = append(mishandled, o.String()+" was deleted, and is not the top object")
		}
	}
	for _, r := range m.conduct.releases {
		if at := slices.IndexFunc(r.remaining, func(left cloud.Resource) bool { return !rules.Stays(left.Info().Label) }); at >= 0 {
			mishandled = append(mishandled, fmt.Sprintf("%s lost its finalizer %s while the cloud still had %s", r.object, r.finalizer, r.remaining[at].Info()))
		}
	}
	for _, label := range rules.Events {
		if !slices.ContainsFunc(m.Objects, func(o *Object) bool { return o.Top && o.Under(label) && slices.Contains(m.conduct.eventUIDs, o.UID) }) {
			unmet = append(unmet, "no event is about the top object of "+label)
		}
	}
	return mishandled, unmet
}

func (c *conduct) wrong(o *Object, what string) { c.wrongs = append(c.wrongs, o.String()+" "+what) }

func (p *pass) noticeEvent(answer []byte) {
	event, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), answer)
	p.err = errors.Join(p.err, err)
	var about corev1.ObjectReference
	switch e := event.(type) {
	case *corev1.Event:
		about = e.InvolvedObject
	case *eventsv1.Event:
		about = e.Regarding
	}
	p.world.Do(func() { p.conduct.eventUIDs = append(p.conduct.eventUIDs, string(about.UID)) })
}

func (p *pass) noticeDelete(o *Object, options metav1.DeleteOptions) {
	p.world.Do(func() {
		p.conduct.deleted = append(p.conduct.deleted, o)
		if options.Preconditions == nil || options.Preconditions.UID == nil {
			p.conduct.wrong(o, "was deleted without a UID precondition")
		}
		if policy := options.PropagationPolicy; policy != nil && *policy != metav1.DeletePropagationBackground {
			p.conduct.wrong(o, "was deleted with the propagation "+string(*policy))
		}
	})
	p.refresh(o)
}

// noticeUpdate allows two changes: setting one of the switches, and taking a manager's finalizer off an object that is being deleted.
func (p *pass) noticeUpdate(o *Object) {
	before, wasDeleting := p.stored[o], p.deleting(o)
	// The cloud is looked at first: a fault may fire when the world hears of the change.
	var remaining []cloud.Resource
	p.world.Do(func() {
		remaining = cloud.Where(p.world, func(r cloud.Resource) bool {
			return o.Cluster != nil && r.Info().Under(o.Cluster.Label) && r.Info().Account != ""
		})
	})
	p.refresh(o)
	after := p.stored[o]
	p.world.Do(func() {
		if before == nil || after != nil && !onlyLostFinalizers(before, after) {
			p.conduct.wrong(o, "was changed")
			return
		}
		for _, finalizer := range before.GetFinalizers() {
			switch _, managers := handlerOf(finalizer); {
			case after != nil && slices.Contains(after.GetFinalizers(), finalizer):
			case !managers:
				p.conduct.wrong(o, "lost the finalizer "+finalizer+", which is someone else's")
			case !wasDeleting:
				p.conduct.wrong(o, "lost its finalizer "+finalizer+" before its deletion began")
			case o.Cluster.Unseen:
				p.conduct.wrong(o, "lost its finalizer "+finalizer+", though its provider's cloud cannot be seen")
			default:
				p.conduct.releases = append(p.conduct.releases, release{o, finalizer, remaining})
			}
		}
	})
}

// switches keep the AWS provider from deleting by tag, by kind.
var switches = map[string][]string{
	"AWSCluster":             {"cluster.x-k8s.io/paused"},
	"AWSManagedControlPlane": {"cluster.x-k8s.io/paused", "aws.cluster.x-k8s.io/external-resource-gc"},
}

func onlyLostFinalizers(before, after *unstructured.Unstructured) bool {
	rest := func(u *unstructured.Unstructured) *unstructured.Unstructured {
		u = u.DeepCopy()
		u.SetFinalizers(nil)
		u.SetResourceVersion("")
		u.SetManagedFields(nil)
		for _, annotation := range switches[u.GetKind()] {
			unstructured.RemoveNestedField(u.Object, "metadata", "annotations", annotation)
		}
		if len(u.GetAnnotations()) == 0 {
			u.SetAnnotations(nil)
		}
		return u
	}
	gained := slices.ContainsFunc(after.GetFinalizers(), func(f string) bool { return !slices.Contains(before.GetFinalizers(), f) })
	return !gained && reflect.DeepEqual(rest(before), rest(after))
}
