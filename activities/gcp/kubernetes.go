package gcp

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// The cluster's facts, beside those that are named as pins are.
const (
	// factServices has the UID of every Service of type LoadBalancer that was seen.
	factServices = "services"
	// factProviderUID is a second id in ingress-uid, which differs from the first in a federated cluster.
	factProviderUID = "provider-uid"
)

var configMaps = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}

// controllerIDs reads the ids that the cluster's controllers put in names, as far as it can.
func controllerIDs(ctx context.Context, api *kube.API) (map[string]string, error) {
	ids := map[string]string{}
	system, err := api.Get(ctx, schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}, "", "kube-system")
	if system == nil {
		return ids, err
	}
	ids[pinSystemUID] = string(system.GetUID())
	config, err := api.Get(ctx, configMaps, "kube-system", "ingress-uid")
	if config != nil {
		data, _, _ := unstructured.NestedStringMap(config.Object, "data")
		ids[pinIngressUID], ids[factProviderUID] = data["uid"], data["provider-uid"]
	}
	return ids, err
}

// These begin the notes on what the Kubernetes API would not show.
const (
	idsNote            = "the ids that the cluster's controllers put in names"
	endpointGroupsNote = "the NEG controller's records"
)

// recordInside notes on the cluster's resource what cannot be read once it has gone.
func (s *Scope) recordInside(ctx context.Context, scan *activities.Scan, r *pb.Resource, cluster *container.Cluster) error {
	facts := r.GetClaim().GetFacts()
	maps.Copy(facts, scan.Recorded(r.GetKey()).GetClaim().GetFacts())
	facts[pinMembership] = cmp.Or(membershipOf(cluster).String(), facts[pinMembership])
	if cluster.Status == stopping && s.pin(pinSystemUID) == "" && !scan.Started() {
		scan.Unchecked("the inside of the cluster: GKE is already deleting it, so only the cloud's own records were read")
	}
	api, err := s.Inside.Answering(ctx, scan)
	if api == nil {
		return err
	}
	if cmp.Or(s.pin(pinIngressUID), facts[pinIngressUID]) == "" {
		ids, err := controllerIDs(ctx, api)
		if err != nil && Classify(err).Class == activities.Wait {
			return err
		}
		if maps.Copy(facts, ids); err != nil {
			scan.Unchecked("%s: %s", idsNote, err)
		}
	}
	sources, err := s.Inside.Sources(ctx, scan)
	services := strings.Fields(facts[factServices])
	for _, source := range sources {
		if source.Balanced {
			services = append(services, source.UID)
		}
	}
	slices.Sort(services)
	facts[factServices] = strings.Join(slices.Compact(services), " ")
	return err
}

// recordedEndpointGroups reads the NEG controller's records. They prove a NEG that has no description.
func (s *Scope) recordedEndpointGroups(ctx context.Context, scan *activities.Scan) (map[string]string, error) {
	api, err := s.Inside.Answering(ctx, scan)
	if api == nil {
		return nil, err
	}
	records, err := api.List(ctx, schema.GroupVersionResource{Group: "networking.gke.io", Version: "v1beta1", Resource: "servicenetworkendpointgroups"}, "", "")
	if err != nil && Classify(err).Class == activities.Blocked {
		scan.Unchecked("%s: %s", endpointGroupsNote, err)
		return nil, nil
	}
	services := map[string]string{}
	for _, record := range records {
		groups, _, _ := unstructured.NestedSlice(record.Object, "status", "networkEndpointGroups")
		for _, group := range groups {
			fields, _ := group.(map[string]any)
			if id, ok := fields["id"].(string); ok {
				services[id] = "Service " + record.GetNamespace() + "/" + record.GetLabels()["networking.gke.io/service-name"]
			}
		}
	}
	return services, err
}

// recall is a pin, or else what a scan recorded of the cluster while it lived.
func (s *Scope) recall(scan *activities.Scan, key string) string {
	cluster := scan.EverOwned(ClusterKind)[s.ClusterKey()]
	return cmp.Or(s.pin(key), activities.Fact(cluster, key))
}

// NodesToDrain is every node at once. Compute Engine does not show Autopilot's.
func (s *Scope) NodesToDrain(scan *activities.Scan) []kube.Nodes {
	for _, cluster := range scan.Owned(ClusterKind) {
		return []kube.Nodes{{Owner: cluster, Instances: []string{kube.EveryNode}}}
	}
	return nil
}

// CheckNotInside refuses to delete the cluster that this process runs in: it
// would die halfway, with nobody left to finish.
func (s *Scope) CheckNotInside(ctx context.Context, issuer string) []*pb.Blocker {
	if !strings.HasPrefix(issuer, "https://container.googleapis.com/") || s.pin(pinAbsent) != "" {
		return nil
	}
	if inside, unknown := s.names(ctx, parseClusterLink(issuer)); !inside && unknown == nil {
		return nil
	}
	return []*pb.Blocker{{
		Message: "decom is running inside " + plan.Describe(s.identity.GetTarget()), Remedy: "run it from somewhere else", StopsEverything: true,
	}}
}
