package gcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// NodeKind is a node's instance. GKE deletes it with the cluster.
const NodeKind = "gke-node"

const factNodeTag = "node-tag"

// Nodes is the kind for nodes. They are read for their network tag, and to see that they have gone.
func (s *Scope) Nodes() activities.Kind {
	kind := activities.Kind{Name: NodeKind, Numerous: true, Find: s.findNodes, Observe: s.observeItems(instances)}
	// With only a name to go by, a running node is the sign that some cluster still has it.
	if !s.anchored() {
		kind.Gate, kind.Stake = true, activities.HarmsANamesake
	}
	return kind
}

// labelledInstances are the nodes of every cluster of this name in the project.
func (s *Scope) labelledInstances(ctx context.Context) ([]*Item, error) {
	return s.instances.Get(func() ([]*Item, error) {
		return s.list(ctx, s.cluster.Project, instances, fmt.Sprintf("labels.%s = %q", NameLabel, s.cluster.Name))
	})
}

func (s *Scope) findNodes(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	named, err := s.namedCluster(ctx)
	if err != nil {
		return nil, err
	}
	items, err := s.labelledInstances(ctx)
	var found []*pb.Resource
	for _, item := range items {
		r := newResource(scan, NodeKind, item.Link, item.ID)
		appraise(r, item)
		r.Parent = s.ClusterKey()
		if i := slices.IndexFunc(item.Tags, func(tag string) bool { return ParseNodeTag(tag) != NodeTag{} }); i >= 0 {
			r.Claim.Facts[factNodeTag] = item.Tags[i]
		}
		switch pool := poolOf(named.ours, item); {
		case pool != "" && (LabelledID(item) == "" || LabelledID(item) == s.pin(pinClusterID)):
			r.Evidence = Evidence(pb.Basis_BASIS_SERVICE, "in node pool %s", pool)
		case provedBefore(scan, r) != nil:
			r.Evidence = provedBefore(scan, r)
		case s.anchored() && LabelledID(item) == s.pin(pinClusterID):
			r.Evidence = Evidence(pb.Basis_BASIS_MARK, "labelled with the cluster's id")
		case !s.anchored() && named.namesake == nil && item.Status == "RUNNING" && item.Labels[LocationLabel] == s.cluster.Location():
			r.Description = "it runs, labelled with the cluster's name"
			r.Claim.Blocker = &pb.Blocker{
				Holder:  r.GetId(),
				Message: fmt.Sprintf("there is no GKE cluster %s, yet its node %s is running, so some cluster of that name may be alive", s.cluster.Name, r.GetId()),
				Remedy:  "delete that instance yourself, or if it is no sign of life, keep it",
				Flags:   []string{"--keep", r.GetId()}, StopsEverything: true, Cause: pb.Cause_CAUSE_MAY_BE_ALIVE,
			}
		default:
			continue
		}
		s.honourProtectLabel(r, item.Labels)
		found = append(found, r)
	}
	return found, err
}

// poolOf is the node pool whose instance group has an instance. A group's instances are named after it.
func poolOf(cluster *container.Cluster, item *Item) string {
	if cluster == nil {
		return ""
	}
	for _, pool := range cluster.NodePools {
		for _, group := range parseLinks(pool.InstanceGroupUrls) {
			if group.Scope == item.Link.Scope && strings.HasPrefix(item.Link.Name, strings.TrimSuffix(group.Name, "-grp")+"-") {
				return pool.Name
			}
		}
	}
	return ""
}

// everNodes are the cluster's nodes, gone or not.
func everNodes(scan *activities.Scan) map[Link]*pb.Resource {
	nodes := map[Link]*pb.Resource{}
	for _, r := range scan.EverOwned(NodeKind) {
		nodes[linkOf(r)] = r
	}
	return nodes
}
