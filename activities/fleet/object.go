package fleet

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/gcp"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const (
	factResource  = "resource"
	factNamespace = "namespace"
	factName      = "name"
	factUID       = "uid"

	// finalizerGrace is how long the feature's own controllers get to clear their finalizers.
	finalizerGrace = 5 * time.Second
)

func keyOf(kind string, object kube.Object) string { return plan.Key(kind, string(object.GetUID())) }

// resourceFor is known by the object's UID, since names come back.
func (m *member) resourceFor(kind string, object kube.Object) *pb.Resource {
	name := path(object)
	// A role and its binding often share a name, and so do a cluster's two kinds of webhook.
	if kind == AccessKind || kind == WebhookKind {
		name = object.GetKind() + " " + name
	}
	r := m.newResource(kind, object.Resource.Resource+"/"+path(object), name)
	r.Key = keyOf(kind, object)
	facts := r.GetClaim().GetFacts()
	facts[factResource] = object.Resource.Resource + "." + object.Resource.Version + "." + object.Resource.Group
	facts[factNamespace], facts[factName], facts[factUID] = object.GetNamespace(), object.GetName(), string(object.GetUID())
	return r
}

// current returns nil if r is gone, even if another object has its name.
func (m *member) current(ctx context.Context, r *pb.Resource) (*kube.API, *kube.Object, error) {
	api, err := m.api(ctx)
	if api == nil {
		return nil, nil, err
	}
	resource, _ := schema.ParseResourceArg(activities.Fact(r, factResource))
	object, err := api.Get(ctx, *resource, activities.Fact(r, factNamespace), activities.Fact(r, factName))
	if object == nil || string(object.GetUID()) != activities.Fact(r, factUID) {
		return nil, nil, err
	}
	return api, object, nil
}

func terminatingFor(object kube.Object, d time.Duration) bool {
	since := object.GetDeletionTimestamp()
	return since != nil && time.Since(since.Time) >= d
}

func (m *member) observeObject(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
	_, object, err := m.current(ctx, r)
	switch {
	case object == nil:
		return nil, err
	case object.GetDeletionTimestamp() != nil && !terminatingFor(*object, finalizerGrace):
		return &activities.Sighting{Busy: "Kubernetes to delete it"}, nil
	}
	return &activities.Sighting{}, nil
}

// deletePart deletes something that holds none of the user's objects.
func (m *member) deletePart(ctx context.Context, r *pb.Resource) error {
	api, object, err := m.current(ctx, r)
	switch {
	case object == nil:
		return err
	case activities.Protected(object.GetLabels()):
		return activities.ProtectError(plan.Label(r))
	case object.GetDeletionTimestamp() != nil:
		return stillTerminating(*object)
	}
	return api.Delete(ctx, *object)
}

func stillTerminating(object kube.Object) error {
	causes := slices.Concat(object.GetFinalizers(), slices.DeleteFunc(texts(object.Object, []string{"status", "conditions"}, "message"), isRoutine))
	if len(causes) == 0 {
		return activities.Waiting("Kubernetes to delete it")
	}
	return activities.Waiting("Kubernetes to delete it (%s)", strings.Join(causes, "; "))
}

// isRoutine is true of a condition that says nothing about what holds a namespace.
func isRoutine(message string) bool {
	return !strings.HasPrefix(message, "Some ") && !strings.Contains(message, "failed")
}

// deleteContainer deletes a namespace or a definition, which takes objects along.
func (m *member) deleteContainer(ctx context.Context, r *pb.Resource) error {
	in, err := m.inspect(ctx)
	if in == nil {
		return err
	}
	if err := m.checkHarmless(in); err != nil {
		return err
	}
	if stranger := m.strangerIn(in, r); stranger != nil {
		return activities.HeldBy(describe(*stranger), "it would take %s along", describe(*stranger))
	}
	if err := m.release(ctx, in); err != nil {
		return err
	}
	return m.deletePart(ctx, r)
}

// strangerIn is something of another's that would die with r.
func (m *member) strangerIn(in *installation, r *pb.Resource) *kube.Object {
	for _, definition := range in.definitions {
		if keyOf(DefinitionKind, definition) == r.GetKey() {
			return m.foreignUser(in, definition)
		}
	}
	for _, stranger := range in.strangers {
		if r.GetKind() == NamespaceKind && stranger.GetNamespace() == activities.Fact(r, factName) {
			return &stranger
		}
	}
	return nil
}

// checkHarmless is asked before each step that could delete the user's objects.
func (m *member) checkHarmless(in *installation) error {
	for _, sync := range in.syncs() {
		if !orphans(sync) && !m.keepsSync(sync) {
			return activities.HeldBy(describe(sync), "%s is not yet set to leave what it synced", describe(sync))
		}
	}
	for _, object := range in.objects {
		if activities.Protected(object.GetLabels()) {
			return activities.ProtectError(describe(object))
		}
	}
	return m.checkSaved(in)
}

// release clears the feature's own finalizers from objects that are being deleted. Its controllers
// are stopped or gone, so nothing else will. They guard nothing outside the feature.
func (m *member) release(ctx context.Context, in *installation) error {
	for _, object := range in.objects {
		if !terminatingFor(object, finalizerGrace) || object.Resource.Group == syncGroup && !orphans(object) {
			continue
		}
		left := []any{}
		for _, finalizer := range object.GetFinalizers() {
			if domain, _, _ := strings.Cut(finalizer, "/"); !m.feature.owns(domain) {
				left = append(left, finalizer)
			}
		}
		if len(left) == len(object.GetFinalizers()) {
			continue
		}
		err := in.api.Merge(ctx, object, map[string]any{"metadata": map[string]any{"finalizers": left}})
		if err != nil && gcp.Classify(err).Class != activities.Gone {
			return err
		}
	}
	return nil
}
