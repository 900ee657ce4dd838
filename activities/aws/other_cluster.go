package aws

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// OtherClusterKind is another EKS cluster in the region.
const OtherClusterKind = "other-cluster"

// With more clusters than this to read, deletions share one survey of them.
const mostReadAlone = 7

// OtherClusters is the kind for clusters that use this one's roles or network.
// IAM deletes a role that is in use without complaint, so only this look finds them.
func (s *Scope) OtherClusters() activities.Kind {
	return activities.Kind{Name: OtherClusterKind, Stake: "a role goes that another cluster uses", Find: s.findOtherClusters, Observe: activities.AssumePresent}
}

// clusterMemory has what each of a region's clusters used when it was last read, by name.
type clusterMemory struct {
	mu   sync.Mutex
	read map[string]*pb.Resource
}

func (m *clusterMemory) remember(cluster *pb.Resource) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.read == nil {
		m.read = map[string]*pb.Resource{}
	}
	m.read[cluster.GetName()] = proto.CloneOf(cluster)
}

// recall forgets the clusters that are no longer listed, since another may take the name.
func (m *clusterMemory) recall(listed []string) map[string]*pb.Resource {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.read, func(name string, _ *pb.Resource) bool { return !slices.Contains(listed, name) })
	return maps.Clone(m.read)
}

func (s *Scope) findOtherClusters(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	listed, err := s.listClusters(ctx)
	owned := scan.Owned(RoleKind, VPCKind)
	if len(owned) == 0 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// Each takes several calls, so an interim scan reads only the new ones and those that were in the way.
	known := s.neighbours.recall(listed)
	if !scan.Interim() || slices.ContainsFunc(owned, func(r *pb.Resource) bool { return !plan.Owned(scan.Recorded(r.GetKey())) }) {
		known = nil
	}
	var recalled []*pb.Resource
	unread := mapped(scan.RecordedOf(OtherClusterKind), (*pb.Resource).GetName)
	for _, name := range listed {
		switch {
		case s.wholeCluster() && name == s.cluster || slices.Contains(unread, name):
		case known[name] != nil && name != s.cluster:
			recalled = append(recalled, proto.CloneOf(known[name]))
		default:
			unread = append(unread, name)
		}
	}
	if s.wholeCluster() && len(unread) > mostReadAlone {
		return s.surveyOtherClusters(ctx)
	}
	read, err := each(ctx, unread, s.readOtherCluster)
	return append(recalled, read...), err
}

// surveyOtherClusters reads all, this one too, so that one survey serves every deletion that begins with it.
func (s *Scope) surveyOtherClusters(ctx context.Context) ([]*pb.Resource, error) {
	clusters, err := shared(ctx, s, "what clusters use", func(ctx context.Context) ([]*pb.Resource, error) {
		// This scope's own listing may be older than another scan that gets the answer.
		names, err := readSince(ctx, &s.shared, "clusters", time.Now(), s.readClusterNames)
		if err != nil {
			return nil, err
		}
		return each(ctx, names, s.readOtherCluster)
	})
	return mapped(slices.DeleteFunc(clusters, func(r *pb.Resource) bool { return r.GetName() == s.cluster }), proto.CloneOf), err
}

func (s *Scope) readOtherCluster(ctx context.Context, name string) ([]*pb.Resource, error) {
	cluster, err := s.describeCluster(ctx, name)
	if cluster == nil {
		return nil, err
	}
	r := activities.NewResource(OtherClusterKind, name, name)
	r.Description, r.Claim.Bystander = "an EKS cluster that stays", true
	holdNetworkOf(r, cluster)
	groups, err := s.listNodeGroups(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, groupName := range groups {
		if name == s.cluster && groupName == s.nodeGroup {
			continue
		}
		group, err := s.describeNodeGroup(ctx, name, groupName)
		if err != nil {
			return nil, err
		}
		if group != nil {
			hold(r, RoleKind, lastSegment(str(group.NodeRole)))
			holdLaunchTemplate(r, group)
		}
	}
	profiles, err := s.describeFargateProfiles(ctx, name)
	for _, profile := range profiles {
		hold(r, RoleKind, lastSegment(str(profile.PodExecutionRoleArn)))
	}
	// A node group's cluster was read without that group, which is no answer for another deletion.
	if err == nil && (s.wholeCluster() || name != s.cluster) {
		s.neighbours.remember(r)
	}
	return []*pb.Resource{r}, err
}
