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

// RoleKind is an IAM role.
const RoleKind = "iam-role"

const (
	// factProfiles has the ARNs of the instance profiles through which instances use a resource.
	factProfiles = "profiles"
	// factUniqueID tells an IAM resource from a later one with its name and ARN.
	factUniqueID = "unique-id"
)

// Roles is the kind for roles. IAM is account-wide, so a tag with a cluster's
// name could be any region's: a role is owned only through a stack, a manager's record or the user's word.
func (s *Scope) Roles() activities.Kind {
	observe := func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
		role, err := s.getRole(ctx, r.GetName())
		if role == nil || str(role.RoleId) != activities.Fact(r, factUniqueID) {
			return nil, err
		}
		return new(sighted(iamTags(role.Tags))), nil
	}
	return activities.Kind{
		Name: RoleKind, Activity: "DeleteRole", Typical: 2 * time.Second,
		// IAM is eventually consistent, so a retry gives it a moment.
		Policy: activities.Retry(2*time.Second, 10*time.Second, 10),
		// It waits only for throttling.
		Patience: 15 * time.Minute,
		Needs:    s.needs("", "iam:DeleteRole"),
		Find:     s.findRoles, Observe: observeEach(observe),
		Delete: func(ctx context.Context, r *pb.Resource) error {
			// IAM deletes by name alone, so the last read is of the incarnation.
			if seen, err := observe(ctx, r); seen == nil {
				return err
			}
			_, err := s.iam.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: &r.Name})
			return err
		},
	}
}

// lastSegment takes the name out of an IAM ARN. Roles are keyed by name, as stacks list them.
func lastSegment(arn string) string { return arn[strings.LastIndex(arn, "/")+1:] }

func iamTags(list []iamtypes.Tag) tags {
	return tagsOf(list, func(t iamtypes.Tag) (*string, *string) { return t.Key, t.Value })
}

func (s *Scope) getRole(ctx context.Context, name string) (*iamtypes.Role, error) {
	out, err := s.iam.GetRole(ctx, &iam.GetRoleInput{RoleName: &name})
	if err != nil {
		return nil, unlessGone(err)
	}
	return out.Role, nil
}

// profilesWith returns the ARNs of the instance profiles that have a role.
func (s *Scope) profilesWith(ctx context.Context, role string) ([]string, error) {
	profiles, err := all(ctx, iam.NewListInstanceProfilesForRolePaginator(s.iam, &iam.ListInstanceProfilesForRoleInput{RoleName: &role}),
		func(page *iam.ListInstanceProfilesForRoleOutput) []string {
			return mapped(page.InstanceProfiles, func(p iamtypes.InstanceProfile) string { return str(p.Arn) })
		})
	return profiles, unlessGone(err)
}

// rolesInProvidersCluster has those that its parts use or used. An object that was removed by force no longer names its role.
func (s *Scope) rolesInProvidersCluster(scan *activities.Scan) (names []string) {
	if s.provider() == "" {
		return nil
	}
	for _, part := range scan.EverOwned(ControlPlaneKind, NodeGroupKind, FargateProfileKind) {
		for _, key := range part.GetClaim().GetHolds() {
			if name, isRole := strings.CutPrefix(key, RoleKind+"/"); isRole {
				names = append(names, name)
			}
		}
	}
	return names
}

func (s *Scope) findRoles(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	set, err := s.stacks(ctx, scan)
	if err != nil {
		return nil, err
	}
	record, err := s.record(ctx)
	if err != nil {
		return nil, err
	}
	names := append(set.ids(roleType), record.ids(RoleKind)...)
	for _, id := range s.options.GetInclude() {
		if strings.HasPrefix(id, "arn:"+s.Partition+":iam::"+s.ID+":role/") {
			names = append(names, lastSegment(id))
		}
	}
	unnamed := slices.DeleteFunc(s.rolesInProvidersCluster(scan), func(name string) bool { return slices.Contains(names, name) })
	return each(ctx, nonEmpty(append(names, unnamed...)), func(ctx context.Context, name string) ([]*pb.Resource, error) {
		role, err := s.scannedRole(ctx, name)
		if role == nil {
			return nil, err
		}
		r := activities.NewResource(RoleKind, str(role.Arn), name)
		r.Key = plan.Key(RoleKind, name)
		if recorded := scan.Recorded(r.GetKey()); recorded != nil && activities.Fact(recorded, factUniqueID) != str(role.RoleId) {
			return nil, nil
		}
		if slices.Contains(unnamed, name) && !plan.Owned(scan.Recorded(r.GetKey())) {
			if !s.ownedInEitherName(iamTags(role.Tags)) {
				return nil, nil
			}
			askFirst(scan, r, "role %s has the manager's tag and the cluster uses it, but no object in the manager's record names it", r.GetId())
		}
		profiles, err := s.scannedProfiles(ctx, name)
		if err != nil {
			return nil, err
		}
		r.Claim.Facts[factUniqueID] = str(role.RoleId)
		r.Claim.Facts[factProfiles] = strings.Join(profiles, " ")
		return []*pb.Resource{r}, s.judge(ctx, scan, r, thing{tags: iamTags(role.Tags), member: memberID{roleType, name}, unmarkable: true})
	})
}
