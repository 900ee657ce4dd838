package aws

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// OtherClusterKind is another EKS cluster in the region.
const OtherClusterKind = "other-cluster"

// In a region with more clusters than this, deletions share one survey of them.
const mostReadAlone = 8

// OtherClusters is the kind for clusters that use this one's roles or network.
// IAM deletes a role that is in use without complaint, so only this look finds them.
func (s *Scope) OtherClusters() activities.Kind {
	return activities.Kind{Name: OtherClusterKind, Find: s.findOtherClusters, Observe: activities.AssumePresent}
}

func (s *Scope) findOtherClusters(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	owned := scan.Owned(RoleKind, VPCKind)
	if len(owned) == 0 {
		return nil, nil
	}
	// Reading them all takes several calls each, so a rescan asks only about those that were in the way.
	afresh := !scan.Started() || scan.Resuming() || scan.Thorough() ||
		slices.ContainsFunc(owned, func(r *pb.Resource) bool { return !plan.Owned(scan.Recorded(r.GetKey())) })
	names := mapped(scan.RecordedOf(OtherClusterKind), (*pb.Resource).GetName)
	if afresh {
		var err error
		if names, err = s.listClusters(ctx); err != nil {
			return nil, err
		}
	}
	if s.wholeCluster() && afresh && len(names) > mostReadAlone {
		return s.surveyOtherClusters(ctx)
	}
	if s.wholeCluster() {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == s.cluster })
	}
	return each(ctx, names, s.readOtherCluster)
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
	return []*pb.Resource{r}, err
}
