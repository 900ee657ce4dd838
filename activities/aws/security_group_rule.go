package aws

import (
	"context"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// SecurityGroupRuleKind is a rule in one group that names another.
const SecurityGroupRuleKind = "security-group-rule"

const (
	factGroup     = "group"
	factDirection = "direction"
)

// SecurityGroupRules is the kind for rules that name an owned group, in
// anyone's group. Such a rule allows nothing once that group is gone, and
// stops it from going.
func (s *Scope) SecurityGroupRules() activities.Kind {
	return activities.Kind{
		Name: SecurityGroupRuleKind, Activity: "RevokeSecurityGroupRule", Typical: time.Second,
		Doing: "revoking",
		// Revoking by id is instant and cannot hit another rule, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// It waits only for throttling.
		Patience: 15 * time.Minute,
		Needs: func(r *pb.Resource) ([]string, string) {
			return []string{"ec2:RevokeSecurityGroup" + activities.Fact(r, factDirection)}, s.ec2ARN("security-group", activities.Fact(r, factGroup))
		},
		Find: s.findRules, Observe: s.observeRules, Delete: s.revokeRule,
	}
}

func (s *Scope) describeRules(ctx context.Context, filters []ec2types.Filter) ([]ec2types.SecurityGroupRule, error) {
	return all(ctx, ec2.NewDescribeSecurityGroupRulesPaginator(s.ec2, &ec2.DescribeSecurityGroupRulesInput{Filters: filters, MaxResults: new(int32(ec2PageSize))}),
		func(page *ec2.DescribeSecurityGroupRulesOutput) []ec2types.SecurityGroupRule {
			return page.SecurityGroupRules
		})
}

func (s *Scope) findRules(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	set, err := s.stacks(ctx, scan)
	if err != nil {
		return nil, err
	}
	owned := ids(scan.Owned(SecurityGroupKind))
	referrers, err := s.groupsNaming(ctx, owned...)
	if err != nil {
		return nil, err
	}
	rules, err := anyOf(ctx, s.describeRules, by("group-id", referrers...))
	var found []*pb.Resource
	for _, rule := range rules {
		if rule.ReferencedGroupInfo == nil {
			continue
		}
		in, named := str(rule.GroupId), str(rule.ReferencedGroupInfo.GroupId)
		if in == named || !slices.Contains(owned, named) {
			continue
		}
		direction := "Ingress"
		if sdk.ToBool(rule.IsEgress) {
			direction = "Egress"
		}
		r := activities.NewResource(SecurityGroupRuleKind, str(rule.SecurityGroupRuleId), "")
		r.Evidence = serves("an %s rule in %s that names %s", strings.ToLower(direction), in, named)
		r.Claim.Prepares, r.Claim.Separable = plan.Key(SecurityGroupKind, named), true
		scan.GoesWith(r.GetClaim().GetPrepares(), plan.Label(r), ec2Tags(rule.Tags))
		if slices.Contains(owned, in) {
			r.Description, r.Claim.Routine = "revoked: each is in one of the cluster's groups, and names another", true
		}
		r.Claim.Facts = map[string]string{factGroup: in, factDirection: direction}
		if !set.adopt(r, memberID{securityGroupType + direction, r.GetId()}) && set.goesFirst(in, named) {
			r.Parent = plan.Key(SecurityGroupKind, in)
		}
		found = append(found, r)
	}
	return found, err
}

// goesFirst reports whether one group is a node group's and the other the
// cluster stack's. The first goes earlier in any case, and takes its rules along.
func (set *stackSet) goesFirst(group, other string) bool {
	hasControlPlane := func(group string) (listed, has bool) {
		m, listed := set.members[memberID{securityGroupType, group}]
		return listed, listed && slices.ContainsFunc(set.ids(controlPlaneType), func(name string) bool {
			return set.members[memberID{controlPlaneType, name}].stack == m.stack
		})
	}
	listed, withCluster := hasControlPlane(group)
	_, otherWithCluster := hasControlPlane(other)
	return listed && !withCluster && otherWithCluster
}

func (s *Scope) observeRules(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
	rules, err := anyOf(ctx, s.describeRules, by("group-id", mapped(resources, func(r *pb.Resource) string { return activities.Fact(r, factGroup) })...))
	return present(SecurityGroupRuleKind, rules, func(v ec2types.SecurityGroupRule) (*string, []ec2types.Tag) { return v.SecurityGroupRuleId, v.Tags }), err
}

func (s *Scope) revokeRule(ctx context.Context, r *pb.Resource) (err error) {
	group, rules := activities.Fact(r, factGroup), []string{r.GetId()}
	if activities.Fact(r, factDirection) == "Egress" {
		_, err = s.ec2.RevokeSecurityGroupEgress(ctx, &ec2.RevokeSecurityGroupEgressInput{GroupId: &group, SecurityGroupRuleIds: rules})
	} else {
		_, err = s.ec2.RevokeSecurityGroupIngress(ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: &group, SecurityGroupRuleIds: rules})
	}
	return err
}
