package aws

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// FargateProfileKind is an EKS Fargate profile.
const FargateProfileKind = "fargate-profile"

// FargateProfiles is the kind for Fargate profiles. EKS deletes one at a time.
func (s *Scope) FargateProfiles() activities.Kind {
	return activities.Kind{
		Name: FargateProfileKind, Activity: "DeleteFargateProfile", Typical: 128 * time.Second, Serial: true,
		// One step waits for all the profiles in turn, through several workers if it must.
		Policy: activities.Retry(time.Second, 30*time.Second, 20),
		// A cluster may have ten, and one has been seen to take 20 minutes.
		Patience: 3 * time.Hour,
		Needs:    s.needs("", "eks:DeleteFargateProfile"),
		Find:     s.findFargateProfiles, Observe: observeEach(s.observeFargateProfile), Delete: s.deleteFargateProfile,
	}
}

func (s *Scope) listFargateProfiles(ctx context.Context, cluster string) ([]string, error) {
	names, err := all(ctx, eks.NewListFargateProfilesPaginator(s.eks, &eks.ListFargateProfilesInput{ClusterName: &cluster}),
		func(page *eks.ListFargateProfilesOutput) []string { return page.FargateProfileNames })
	return names, unlessGone(err)
}

// describeFargateProfile returns the profile that has the name, if one has.
func (s *Scope) describeFargateProfile(ctx context.Context, cluster, name string) ([]ekstypes.FargateProfile, error) {
	out, err := s.eks.DescribeFargateProfile(ctx, &eks.DescribeFargateProfileInput{ClusterName: &cluster, FargateProfileName: &name})
	if err != nil || out.FargateProfile == nil {
		return nil, unlessGone(err)
	}
	return []ekstypes.FargateProfile{*out.FargateProfile}, nil
}

func (s *Scope) describeFargateProfiles(ctx context.Context, cluster string) ([]ekstypes.FargateProfile, error) {
	names, err := s.listFargateProfiles(ctx, cluster)
	if err != nil {
		return nil, err
	}
	return each(ctx, names, func(ctx context.Context, name string) ([]ekstypes.FargateProfile, error) {
		return s.describeFargateProfile(ctx, cluster, name)
	})
}

func (s *Scope) findFargateProfiles(ctx context.Context, _ *activities.Scan) ([]*pb.Resource, error) {
	named, err := s.namedCluster(ctx)
	if named.ours == nil {
		return nil, err
	}
	profiles, err := s.describeFargateProfiles(ctx, s.cluster)
	return mapped(profiles, func(profile ekstypes.FargateProfile) *pb.Resource {
		return s.partOfCluster(FargateProfileKind, profile.FargateProfileArn, str(profile.FargateProfileName), profile.CreatedAt, profile.PodExecutionRoleArn, profile.Tags)
	}), err
}

func (s *Scope) observeFargateProfile(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
	profiles, err := s.describeFargateProfile(ctx, s.cluster, r.GetName())
	if len(profiles) == 0 || !isIncarnation(r, profiles[0].FargateProfileArn, profiles[0].CreatedAt) {
		return nil, err
	}
	switch profiles[0].Status {
	case ekstypes.FargateProfileStatusDeleting:
		return &activities.Sighting{Busy: "EKS to stop its pods"}, nil
	case ekstypes.FargateProfileStatusDeleteFailed:
		return &activities.Sighting{Failure: "EKS gave up on deleting it", Protected: activities.Protected(profiles[0].Tags)}, nil
	default:
		return new(sighted(profiles[0].Tags)), nil
	}
}

func (s *Scope) deleteFargateProfile(ctx context.Context, r *pb.Resource) error {
	if exists, err := s.awaitCluster(ctx); !exists || err != nil {
		return err
	}
	profiles, err := s.describeFargateProfiles(ctx, s.cluster)
	exists := false
	for _, profile := range profiles {
		if profile.Status == ekstypes.FargateProfileStatusDeleting || profile.Status == ekstypes.FargateProfileStatusCreating {
			return activities.Waiting("Fargate profile %s, which is %s", str(profile.FargateProfileName), profile.Status)
		}
		exists = exists || isIncarnation(r, profile.FargateProfileArn, profile.CreatedAt)
	}
	if !exists {
		return err
	}
	_, err = s.eks.DeleteFargateProfile(ctx, &eks.DeleteFargateProfileInput{ClusterName: &s.cluster, FargateProfileName: &r.Name})
	return err
}
