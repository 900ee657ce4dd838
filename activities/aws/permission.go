package aws

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// PermissionKind has no resources. It is a kind so that its check can be
// skipped: IAM's simulator does not know every policy that applies.
const PermissionKind = "permission"

const factServiceRole = "service-role"

// Permissions is the kind that stands for CheckPermissions.
func (s *Scope) Permissions() activities.Kind {
	return activities.Kind{
		Name: PermissionKind, Gate: true, Stake: activities.StopsHalfway,
		Find: func(context.Context, *activities.Scan) ([]*pb.Resource, error) { return nil, nil },
	}
}

func (s *Scope) ec2ARN(arnType, id string) string {
	return fmt.Sprintf("arn:%s:ec2:%s:%s:%s/%s", s.Partition, s.Region, s.ID, arnType, id)
}

// needs is Needs for a kind whose ids are ARNs, or are EC2's with this type in their ARNs.
func (s *Scope) needs(arnType string, actions ...string) func(*pb.Resource) ([]string, string) {
	return func(r *pb.Resource) ([]string, string) {
		switch {
		case arn.IsARN(r.GetId()):
			return actions, r.GetId()
		case arnType == LogGroupKind:
			return actions, s.logGroupARN(r.GetId())
		}
		return actions, s.ec2ARN(arnType, r.GetId())
	}
}

type need struct{ action, resource string }

// CheckPermissions asks IAM whether the deletes are allowed, so that a missing
// permission does not show with the cluster half gone. Only a clear no blocks.
func (s *Scope) CheckPermissions(ctx context.Context, scan *activities.Scan, kinds []activities.Kind, resources []*pb.Resource) []*pb.Blocker {
	if slices.Contains(s.options.GetSkipKinds(), PermissionKind) {
		return nil
	}
	principal, err := s.principal(ctx)
	var lacking []string
	if err == nil {
		lacking, err = s.lacking(ctx, principal, needsOf(kinds, resources))
	}
	if err != nil {
		scan.Unchecked("permission to delete, before starting: %s", Classify(err).Message)
	}
	if len(lacking) == 0 {
		return nil
	}
	return []*pb.Blocker{{
		Message:         "the credentials lack the permission " + strings.Join(nonEmpty(lacking), ", "),
		Remedy:          "allow that, or if IAM's simulator is wrong about it, add --skip-kind " + PermissionKind,
		StopsEverything: true, Cause: pb.Cause_CAUSE_NOT_PERMITTED,
	}}
}

// needsOf tries each action on one resource. A stack with no role of its own
// deletes its members as the caller, so those count too.
func needsOf(kinds []activities.Kind, resources []*pb.Resource) []need {
	asCaller := map[string]bool{}
	for _, r := range resources {
		asCaller[r.GetKey()] = r.GetKind() == StackKind && activities.Fact(r, factServiceRole) == ""
	}
	var needs []need
	for _, kind := range kinds {
		for _, r := range resources {
			if r.GetKind() != kind.Name || kind.Needs == nil || !plan.Remains(r) || r.GetFate() == pb.Fate_FATE_WITH_PARENT && !asCaller[r.GetParent()] {
				continue
			}
			actions, resource := kind.Needs(r)
			for _, action := range actions {
				if !slices.ContainsFunc(needs, func(n need) bool { return n.action == action }) {
					needs = append(needs, need{action, resource})
				}
			}
		}
	}
	return needs
}

// principal is the caller's user or role. A session's ARN lacks its role's path.
func (s *Scope) principal(ctx context.Context) (string, error) {
	_, session, assumed := strings.Cut(s.Caller, ":assumed-role/")
	if !assumed {
		return s.Caller, nil
	}
	name, _, _ := strings.Cut(session, "/")
	role, err := s.getRole(ctx, name)
	if role == nil {
		return fmt.Sprintf("arn:%s:iam::%s:role/%s", s.Partition, s.ID, name), err
	}
	return str(role.Arn), nil
}
