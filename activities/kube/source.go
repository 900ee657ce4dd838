package kube

import (
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// SourceKind is a Service, Ingress, Gateway or ManagedCertificate that a load balancer, or a part of one, was made for.
const SourceKind = "balancer-source"

var (
	managedCertificates = schema.GroupResource{Group: "networking.gke.io", Resource: "managedcertificates"}
	sourceResources     = []schema.GroupResource{
		{Resource: "services"},
		{Group: "networking.k8s.io", Resource: "ingresses"},
		{Group: "gateway.networking.k8s.io", Resource: "gateways"},
		managedCertificates,
	}
)

// Source is an object that a load balancer may have been made for.
type Source struct {
	Kind, Namespace, Name, UID string
	// Hostnames and IPs are what its status shows. A Gateway's addresses are in both.
	Hostnames, IPs []string
	// Balanced is true of a Service of type LoadBalancer, even before its status shows one.
	Balanced bool

	resource schema.GroupVersionResource
	object   metav1.Object
}

func (s Source) String() string { return s.Kind + " " + s.Namespace + "/" + s.Name }

// Key is the key of the resource that stands for its deletion.
func (s Source) Key() string { return plan.Key(SourceKind, s.UID) }

// sourceStatus has the fields of all the kinds.
type sourceStatus struct {
	Spec struct {
		Type string `json:"type"`
	} `json:"spec"`
	Status struct {
		LoadBalancer struct {
			Ingress []struct {
				Hostname string `json:"hostname"`
				IP       string `json:"ip"`
			} `json:"ingress"`
		} `json:"loadBalancer"`
		Addresses []struct {
			Value string `json:"value"`
		} `json:"addresses"`
	} `json:"status"`
}

const sourcesNote = "Services, Ingresses and Gateways"

// Sources returns the objects of all those kinds.
func (c *Cluster) Sources(ctx context.Context, scan *activities.Scan) ([]Source, error) {
	return c.sources.Get(func() ([]Source, error) {
		return look(ctx, c, scan, sourcesNote, func(api *clients) ([]Source, error) { return c.listSources(ctx, scan, api) })
	})
}

// SourcesUnseen reports whether the API was unreachable, or its RBAC forbade reading the sources.
func (c *Cluster) SourcesUnseen(ctx context.Context, scan *activities.Scan) bool {
	_, err := c.Sources(ctx, scan)
	return err == nil && scan.Missed(unreachableNote, sourcesNote)
}

func (c *Cluster) listSources(ctx context.Context, scan *activities.Scan, api *clients) ([]Source, error) {
	served, err := c.served(api, among(sourceResources))
	if err != nil {
		return nil, err
	}
	var sources []Source
	for _, resource := range served {
		if !slices.Contains(sourceResources, resource.GroupResource()) {
			continue
		}
		objects, err := listObjects(ctx, api, resource.GroupVersionResource)
		// These prove nothing, so the others are as good without them.
		if apierrors.IsForbidden(err) && resource.GroupResource() == managedCertificates {
			scan.Unchecked(forbiddenNote, "ManagedCertificates")
		} else if err != nil {
			return nil, err
		}
		for _, object := range objects {
			source := Source{
				Kind: resource.Kind, Namespace: object.GetNamespace(), Name: object.GetName(), UID: string(object.GetUID()),
				resource: resource.GroupVersionResource, object: &object,
			}
			var read sourceStatus
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &read); err != nil {
				return nil, err
			}
			for _, ingress := range read.Status.LoadBalancer.Ingress {
				source.Hostnames = append(source.Hostnames, strings.ToLower(ingress.Hostname))
				source.IPs = append(source.IPs, ingress.IP)
			}
			for _, address := range read.Status.Addresses {
				source.Hostnames = append(source.Hostnames, strings.ToLower(address.Value))
				source.IPs = append(source.IPs, address.Value)
			}
			empty := func(text string) bool { return text == "" }
			source.Hostnames, source.IPs = slices.DeleteFunc(source.Hostnames, empty), slices.DeleteFunc(source.IPs, empty)
			source.Balanced = read.Spec.Type == "LoadBalancer"
			sources = append(sources, source)
		}
	}
	return sources, nil
}

// SourceObjects is SourceObjectsOf for a cloud whose balancers are known by hostname.
func (c *Cluster) SourceObjects(balancers func(*activities.Scan) map[string]*pb.Resource) activities.Kind {
	return c.SourceObjectsOf(func(scan *activities.Scan) func(Source) *pb.Resource {
		going := balancers(scan)
		return func(source Source) *pb.Resource {
			if len(source.Hostnames) != 1 {
				return nil
			}
			return going[source.Hostnames[0]]
		}
	})
}

// SourceObjectsOf is the kind that deletes the objects of the balancers that go,
// so that no controller makes those again. It waits for no finalizer: the
// balancer is deleted from the cloud's side, whether or not its controller lives.
func (c *Cluster) SourceObjectsOf(balancers func(*activities.Scan) func(Source) *pb.Resource) activities.Kind {
	return activities.Kind{
		Name: SourceKind, Activity: "DeleteBalancerSource", Typical: time.Second,
		Doing: "deleting",
		// It is deleted by UID, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// If the object stays and its balancer comes back, a later scan finds that.
		Patience: 30 * time.Second, Effort: activities.Optional,
		Find: func(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
			sources, err := c.Sources(ctx, scan)
			balancerOf := balancers(scan)
			var found []*pb.Resource
			for _, source := range sources {
				r, balancer := newObject(SourceKind, source.resource, source.object), balancerOf(source)
				if balancer != nil && !c.provided(source.Namespace) && source.object.GetDeletionTimestamp() == nil && !plan.Gone(scan.Recorded(r.GetKey())) {
					r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_SERVES, Detail: "the " + source.Kind + " that would bring it back"}
					r.Claim.Prepares = balancer.GetKey()
					scan.GoesWith(balancer.GetKey(), source.String(), source.object.GetLabels())
					found = append(found, r)
				}
			}
			return found, err
		},
		Observe: c.observeObjects(func(object *unstructured.Unstructured) *activities.Sighting {
			if object.GetDeletionTimestamp() != nil {
				return nil
			}
			return &activities.Sighting{}
		}),
		Delete: func(ctx context.Context, r *pb.Resource) error {
			objects, name, err := c.objectsOf(ctx, r)
			if objects == nil {
				return err
			}
			err = objects.Delete(ctx, name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(activities.Fact(r, factUID))})
			return classifyWrite(err)
		},
	}
}
