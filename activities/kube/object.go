package kube

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const (
	factResource = "resource"
	factUID      = "uid"
)

// newObject is the resource for an object. It is known by its UID, since names come back.
func newObject(kind string, resource schema.GroupVersionResource, object metav1.Object) *pb.Resource {
	name := path.Join(object.GetNamespace(), object.GetName())
	r := activities.NewResource(kind, resource.Resource+"/"+name, name)
	r.Key = plan.Key(kind, string(object.GetUID()))
	r.Claim.Facts = map[string]string{
		factResource: resource.Resource + "." + resource.Version + "." + resource.Group, factUID: string(object.GetUID()),
	}
	return r
}

// objectsOf returns nil if the cluster has no API any more.
func (c *Cluster) objectsOf(ctx context.Context, r *pb.Resource) (objects dynamic.ResourceInterface, name string, err error) {
	api, err := c.connect(ctx)
	if api == nil {
		return nil, "", err
	}
	resource, _ := schema.ParseResourceArg(activities.Fact(r, factResource))
	namespace, name := path.Split(r.GetName())
	return api.dynamic.Resource(*resource).Namespace(strings.TrimSuffix(namespace, "/")), name, nil
}

// observeObjects is Observe for objects. Its judge returns nil for one that needs nothing more.
func (c *Cluster) observeObjects(judge func(*unstructured.Unstructured) *activities.Sighting) func(context.Context, []*pb.Resource) (activities.Sightings, error) {
	return func(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
		sightings := activities.Sightings{}
		for _, r := range resources {
			objects, name, err := c.objectsOf(ctx, r)
			if objects == nil {
				return nil, err
			}
			object, err := objects.Get(ctx, name, metav1.GetOptions{})
			switch {
			case apierrors.IsNotFound(err):
			case err != nil:
				return nil, classify(err)
			case string(object.GetUID()) == activities.Fact(r, factUID):
				if seen := judge(object); seen != nil {
					sightings[r.GetKey()] = *seen
				}
			}
		}
		return sightings, nil
	}
}

// WebhookFailed is true of an error that is not waited out: a webhook whose pods
// are gone never answers. Any other internal error has the same code, and passes.
func WebhookFailed(err error) bool {
	return apierrors.IsInternalError(err) && strings.Contains(err.Error(), "webhook")
}

func classifyWrite(err error) error {
	if WebhookFailed(err) {
		return &activities.Error{Message: "Kubernetes says: " + err.Error()}
	}
	return classify(err)
}

type servedResource struct {
	schema.GroupVersionResource
	metav1.APIResource
}

func among(resources []schema.GroupResource) func(group string) bool {
	return func(group string) bool {
		return slices.ContainsFunc(resources, func(resource schema.GroupResource) bool { return resource.Group == group })
	}
}

// served lists the preferred version of each resource that can be listed. Only a
// group that matters must answer, since an aggregated API such as metrics is often down.
func (c *Cluster) served(api *clients, matters func(group string) bool) ([]servedResource, error) {
	served, err := c.discover(api)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if !partial {
		return served, err
	}
	for version, err := range failed {
		if matters(version.Group) {
			return nil, fmt.Errorf("%s: %w", version, err)
		}
	}
	return served, nil
}

func (c *Cluster) discover(api *clients) ([]servedResource, error) {
	return c.resources.Get(func() ([]servedResource, error) {
		lists, failure := api.Discovery().ServerPreferredResources()
		var served []servedResource
		for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list"}}, lists) {
			version, err := schema.ParseGroupVersion(group.GroupVersion)
			if err != nil {
				return nil, err
			}
			for _, resource := range group.APIResources {
				served = append(served, servedResource{version.WithResource(resource.Name), resource})
			}
		}
		return served, failure
	})
}

func listObjects(ctx context.Context, api *clients, resource schema.GroupVersionResource) ([]unstructured.Unstructured, error) {
	objects, err := list(ctx, metav1.ListOptions{}, api.dynamic.Resource(resource).List,
		func(page *unstructured.UnstructuredList) []unstructured.Unstructured { return page.Items })
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return objects, err
}
