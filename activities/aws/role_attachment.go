package aws

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// RoleAttachmentKind is a policy or an instance profile on an owned role.
const RoleAttachmentKind = "role-attachment"

const (
	managedPolicy   = "policy"
	inlinePolicy    = "inline policy"
	instanceProfile = "instance profile"

	factRole     = "role"
	factAttached = "attached"
)

type attachment struct{ kind, id string }

var eksProfile = regexp.MustCompile(`^eks-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

func (a attachment) madeByEKS() bool {
	return a.kind == instanceProfile && eksProfile.MatchString(a.id)
}

// RoleAttachments is the kind for what was put on a role from outside its
// stack, which stops the role's deletion. Only the link goes: a managed policy
// or a profile stays.
func (s *Scope) RoleAttachments() activities.Kind {
	return activities.Kind{
		Name: RoleAttachmentKind, Activity: "DetachFromRole", Typical: time.Second,
		Doing: "detaching",
		// IAM is eventually consistent, so a retry gives it a moment.
		Policy: activities.Retry(2*time.Second, 10*time.Second, 10),
		// It waits only for throttling.
		Patience: 15 * time.Minute,
		Find:     s.findAttachments,
		Observe: observeEach(func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
			role, err := s.getRole(ctx, activities.Fact(r, factRole))
			if role == nil || str(role.RoleId) != activities.Fact(r, factUniqueID) {
				return nil, err
			}
			profiles, err := s.profilesWith(ctx, str(role.RoleName))
			if err != nil {
				return nil, err
			}
			if policies, err := s.policiesOf(ctx, str(role.RoleName)); err != nil || !slices.Contains(withProfiles(policies, profiles), attachmentOf(r)) {
				return nil, unlessGone(err)
			}
			return &activities.Sighting{}, nil
		}),
		Delete: s.detach,
	}
}

func attachmentOf(r *pb.Resource) attachment {
	return attachment{activities.Fact(r, factType), activities.Fact(r, factAttached)}
}

func (s *Scope) policiesOf(ctx context.Context, role string) ([]attachment, error) {
	managed, err := all(ctx, iam.NewListAttachedRolePoliciesPaginator(s.iam, &iam.ListAttachedRolePoliciesInput{RoleName: &role}),
		func(page *iam.ListAttachedRolePoliciesOutput) []attachment {
			return mapped(page.AttachedPolicies, func(p iamtypes.AttachedPolicy) attachment { return attachment{managedPolicy, str(p.PolicyArn)} })
		})
	if err != nil {
		return nil, err
	}
	inline, err := all(ctx, iam.NewListRolePoliciesPaginator(s.iam, &iam.ListRolePoliciesInput{RoleName: &role}),
		func(page *iam.ListRolePoliciesOutput) []attachment {
			return mapped(page.PolicyNames, func(name string) attachment { return attachment{inlinePolicy, name} })
		})
	return slices.Concat(managed, inline), err
}

func withProfiles(policies []attachment, profileARNs []string) []attachment {
	return slices.Concat(policies, mapped(profileARNs, func(arn string) attachment { return attachment{instanceProfile, lastSegment(arn)} }))
}

func (s *Scope) findAttachments(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	set, err := s.stacks(ctx, scan)
	if err != nil {
		return nil, err
	}
	named, err := s.namedCluster(ctx)
	if err != nil {
		return nil, err
	}
	// These go by themselves, and take the role out as they do.
	goingProfiles := append(set.ids("AWS::IAM::InstanceProfile"), mapped(scan.Owned(InstanceProfileKind), (*pb.Resource).GetName)...)
	nodeGroups := scan.Owned(NodeGroupKind)

	return each(ctx, scan.Owned(RoleKind), func(ctx context.Context, role *pb.Resource) ([]*pb.Resource, error) {
		policies, err := s.scannedPolicies(ctx, role.GetName())
		if err != nil {
			return nil, unlessGone(err)
		}
		attached := withProfiles(policies, strings.Fields(activities.Fact(role, factProfiles)))
		m := set.members[memberID{roleType, role.GetName()}]
		stack := set.withID(m.stack)
		// EKS puts a node role in one profile for each managed group. One more than
		// this cluster accounts for is the only trace of a group in another region.
		users := slices.DeleteFunc(slices.Clone(nodeGroups), func(g *pb.Resource) bool { return !slices.Contains(g.GetClaim().GetHolds(), role.GetKey()) })
		surplus := len(slices.DeleteFunc(slices.Clone(attached), func(a attachment) bool { return !a.madeByEKS() })) > len(users)
		var found []*pb.Resource
		for _, a := range attached {
			switch {
			case a.madeByEKS() && !surplus:
				continue
			case stack == nil || m.retained || m.status == cfntypes.ResourceStatusDeleteFailed:
				// No stack will take anything off this role.
			case a.kind == instanceProfile && slices.Contains(goingProfiles, a.id):
				continue
			case a.kind != instanceProfile && (stack.template.mayName(lastSegment(a.id)) || set.members[memberID{"AWS::IAM::ManagedPolicy", a.id}].live()):
				continue
			}
			r := activities.NewResource(RoleAttachmentKind, role.GetName()+":"+a.id, a.kind+" "+lastSegment(a.id))
			r.Evidence, r.Claim.Prepares = serves("it is on role %s, which goes", role.GetName()), role.GetKey()
			r.Claim.Facts = map[string]string{factRole: role.GetName(), factUniqueID: activities.Fact(role, factUniqueID), factType: a.kind, factAttached: a.id}
			if a.madeByEKS() && !plan.Included(s.options, role.GetId()) {
				r.Claim.Blocker = &pb.Blocker{
					Message: "role " + role.GetId() + " is in an instance profile that EKS made for a node group which is not going, perhaps in another region",
					Remedy:  "move that group to another role, or if there is none, add --include " + role.GetId() + "; or keep the role",
					Flags:   []string{"--keep", role.GetId()},
				}
			} else if a.kind == instanceProfile {
				scan.Unchecked("whether instances in other regions use role %s through profile %s", role.GetName(), a.id)
			}
			// EKS needs its role's policies to clean up after itself.
			if named.ours != nil && lastSegment(str(named.ours.RoleArn)) == role.GetName() {
				r.Claim.After = []string{s.ControlPlaneKey()}
			}
			found = append(found, r)
		}
		return found, nil
	})
}

func (s *Scope) detach(ctx context.Context, r *pb.Resource) (err error) {
	role, a := activities.Fact(r, factRole), attachmentOf(r)
	switch a.kind {
	case managedPolicy:
		_, err = s.iam.DetachRolePolicy(ctx, &iam.DetachRolePolicyInput{RoleName: &role, PolicyArn: &a.id})
	case inlinePolicy:
		_, err = s.iam.DeleteRolePolicy(ctx, &iam.DeleteRolePolicyInput{RoleName: &role, PolicyName: &a.id})
	case instanceProfile:
		_, err = s.iam.RemoveRoleFromInstanceProfile(ctx, &iam.RemoveRoleFromInstanceProfileInput{RoleName: &role, InstanceProfileName: &a.id})
	}
	return err
}
