package aws

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// InstanceProfileKind is an instance profile outside any stack, such as Karpenter's.
const InstanceProfileKind = "instance-profile"

const (
	instanceProfileType = "AWS::IAM::InstanceProfile"
	regionTag           = "topology.kubernetes.io/region"
)

// InstanceProfiles is the kind for instance profiles.
func (s *Scope) InstanceProfiles() activities.Kind {
	return activities.Kind{
		Name: InstanceProfileKind, Activity: "DeleteInstanceProfile", Typical: 2 * time.Second,
		// IAM is eventually consistent, so a retry gives it a moment.
		Policy: activities.Retry(2*time.Second, 10*time.Second, 10),
		// It waits only for throttling.
		Patience: 15 * time.Minute,
		Needs:    s.needs("", "iam:RemoveRoleFromInstanceProfile", "iam:DeleteInstanceProfile"),
		Find:     s.findProfiles,
		Observe: observeEach(func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
			profile, err := s.lookUpProfile(ctx, r)
			if profile == nil {
				return nil, err
			}
			return new(sighted(iamTags(profile.Tags))), nil
		}),
		Delete: s.deleteProfile,
	}
}

// lookUpProfile returns nil if r is gone, even if another profile has its name.
func (s *Scope) lookUpProfile(ctx context.Context, r *pb.Resource) (*iamtypes.InstanceProfile, error) {
	out, err := s.iam.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &r.Name})
	if err != nil || out.InstanceProfile == nil || str(out.InstanceProfile.InstanceProfileId) != activities.Fact(r, factUniqueID) {
		return nil, unlessGone(err)
	}
	return out.InstanceProfile, nil
}

func (s *Scope) listProfiles(ctx context.Context) ([]iamtypes.InstanceProfile, error) {
	return shared(ctx, s, "instance profiles", func(ctx context.Context) ([]iamtypes.InstanceProfile, error) {
		return all(ctx, iam.NewListInstanceProfilesPaginator(s.iam, &iam.ListInstanceProfilesInput{MaxItems: new(int32(1000))}),
			func(page *iam.ListInstanceProfilesOutput) []iamtypes.InstanceProfile { return page.InstanceProfiles })
	})
}

func (s *Scope) findProfiles(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	set, err := s.stacks(ctx, scan)
	if err != nil {
		return nil, err
	}
	profiles, err := s.listProfiles(ctx)
	if err != nil {
		return nil, err
	}
	// Tags take a call for each profile, so the name picks which to read. It proves nothing.
	profiles = slices.DeleteFunc(profiles, func(p iamtypes.InstanceProfile) bool {
		// A stack's is read only for the protect tag.
		if set.members[memberID{instanceProfileType, str(p.InstanceProfileName)}].live() {
			return scan.Started()
		}
		return !strings.Contains(str(p.Arn), s.cluster) && !plan.Included(s.options, str(p.Arn), str(p.InstanceProfileName))
	})
	return each(ctx, profiles, func(ctx context.Context, listed iamtypes.InstanceProfile) ([]*pb.Resource, error) {
		r := activities.NewResource(InstanceProfileKind, str(listed.Arn), str(listed.InstanceProfileName))
		r.Key, r.Claim.Alias = plan.Key(InstanceProfileKind, str(listed.InstanceProfileId)), r.GetName()
		r.Claim.Facts = map[string]string{factUniqueID: str(listed.InstanceProfileId), factProfiles: r.GetId()}
		profile, err := s.lookUpProfile(ctx, r)
		if profile == nil {
			return nil, err
		}
		t := thing{tags: iamTags(profile.Tags), created: profile.CreateDate}
		if id := (memberID{instanceProfileType, r.GetName()}); set.members[id].live() {
			scan.GoesWith(memberKey(id), plan.Label(r), t.tags)
			return nil, nil
		}
		// IAM is account-wide, and a cluster of this name in another region has the same mark.
		t.unmarkable = t.tags[regionTag] != s.Region
		if own, _ := s.marks(t.tags); own != "" && t.tags[regionTag] == "" {
			t.notable, t.description = true, "tagged "+own+", but with no region, and IAM is account-wide"
		}
		err = s.judge(ctx, scan, r, t)
		// Another's profile does not keep a role: it only stops being in it.
		if r.GetEvidence() != nil {
			hold(r, RoleKind, mapped(profile.Roles, func(role iamtypes.Role) string { return str(role.RoleName) })...)
		}
		return []*pb.Resource{r}, err
	})
}

func (s *Scope) deleteProfile(ctx context.Context, r *pb.Resource) error {
	profile, err := s.lookUpProfile(ctx, r)
	if profile == nil {
		return err
	}
	// IAM would let it go from under a running instance.
	users, err := anyOf(ctx, s.describeInstances, by("iam-instance-profile.arn", r.GetId()))
	if err != nil {
		return err
	}
	if len(users) > 0 {
		return activities.HeldBy(str(users[0].InstanceId), "it is in use by %s", str(users[0].InstanceId))
	}
	for _, role := range profile.Roles {
		_, err := s.iam.RemoveRoleFromInstanceProfile(ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: &r.Name, RoleName: role.RoleName})
		if unlessGone(err) != nil {
			return err
		}
	}
	_, err = s.iam.DeleteInstanceProfile(ctx, &iam.DeleteInstanceProfileInput{InstanceProfileName: &r.Name})
	return err
}
