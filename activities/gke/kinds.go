package gke

import (
	"slices"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/gcp"
	"github.com/decom-project/decom/activities/kube"
)

// ClusterKind is the cluster itself.
const ClusterKind = gcp.ClusterKind

// TakenByGKE are the kinds that GKE's own delete of a cluster removes. So does any resource whose parent is the cluster.
var TakenByGKE = []string{gcp.ClusterKind, gcp.NodeKind}

// Catalogue describes every kind. They are bound to no cluster, so their functions must not be called.
func Catalogue() []activities.Kind { return kindsOf(gcp.NewScope(nil, nil, nil)) }

// kindsOf lists the kinds. Most of the order is not here, but follows from what each resource holds.
func kindsOf(s *gcp.Scope) []activities.Kind {
	before := func(kind activities.Kind, later ...string) activities.Kind {
		kind.Before = later
		return kind
	}
	cluster := s.GKECluster()
	cluster.Vital = true
	// These are proved by what the cluster says, so it stays while one cannot be read.
	proved := append(s.Parts(), s.Nodes(), s.Disks(), s.FleetMemberships(), before(s.FleetEntries(), kube.ControllerKind))
	for i := range proved {
		proved[i].MayHold = append(proved[i].MayHold, gcp.ClusterKind)
	}
	return slices.Concat([]activities.Kind{
		before(s.Inside.Controllers(s.ClusterKey), kube.DrainKind, kube.SourceKind),
		// Pods use their balancers, their disks and the fleet's identity until they have stopped.
		before(s.Inside.Drains(s.NodesToDrain), kube.SourceKind, gcp.ForwardingRuleKind, gcp.EndpointGroupKind, gcp.EarlySnapshotKind, gcp.MembershipKind),
		before(s.Inside.ReclaimPolicies(s.ClusterKey, s.DisksToSpare), kube.DrainKind),
		s.Inside.SourceObjectsOf(s.Balancers),
		before(s.MissingSnapshots(gcp.EarlySnapshotKind), gcp.ClusterKind),
		s.MissingSnapshots(gcp.FinalSnapshotKind),
		cluster,
	}, proved, []activities.Kind{s.Snapshots(), s.Inside.OperatorResources(), s.Inside.ManagedClusters(), gcp.Permissions()})
}
