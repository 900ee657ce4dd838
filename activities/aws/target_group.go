package aws

import (
	"context"
	"slices"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// TargetGroupKind is a load balancer's target group.
const TargetGroupKind = "target-group"

// TargetGroups is the kind for target groups, which outlive their balancers.
func (s *Scope) TargetGroups() activities.Kind {
	return activities.Kind{
		Name: TargetGroupKind, Activity: "DeleteTargetGroup", Typical: 2 * time.Second,
		// It is deleted by ARN, at once, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// A deleted balancer lets go of it within a minute or two.
		Patience: 10 * time.Minute,
		Needs:    s.needs("", "elasticloadbalancing:DeleteTargetGroup"),
		Find:     s.findTargetGroups,
		Observe: observeEach(func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
			out, err := s.elbv2.DescribeTargetGroups(ctx, &elbv2.DescribeTargetGroupsInput{TargetGroupArns: []string{r.GetId()}})
			if err != nil || len(out.TargetGroups) == 0 {
				return nil, err
			}
			if users := out.TargetGroups[0].LoadBalancerArns; len(users) > 0 {
				return &activities.Sighting{Busy: users[0] + " to let go of it"}, nil
			}
			return &activities.Sighting{}, nil
		}),
		Delete: func(ctx context.Context, r *pb.Resource) error {
			if err := checkUnprotected(ctx, r, s.describeV2Tags); err != nil {
				return err
			}
			_, err := s.elbv2.DeleteTargetGroup(ctx, &elbv2.DeleteTargetGroupInput{TargetGroupArn: &r.Id})
			return err
		},
	}
}

func (s *Scope) targetGroupListing(ctx context.Context) ([]elbv2types.TargetGroup, error) {
	return s.targetGroups.Get(func() ([]elbv2types.TargetGroup, error) {
		return shared(ctx, s, "target groups", func(ctx context.Context) ([]elbv2types.TargetGroup, error) {
			return all(ctx, elbv2.NewDescribeTargetGroupsPaginator(s.elbv2, nil),
				func(page *elbv2.DescribeTargetGroupsOutput) []elbv2types.TargetGroup { return page.TargetGroups })
		})
	})
}

// servesStranger is true of a group that no tag could make the cluster's: it is
// in another VPC, behind a balancer that has nothing to do with the cluster.
func (s *Scope) servesStranger(scan *activities.Scan, group elbv2types.TargetGroup, strangers map[string]bool) bool {
	r := activities.NewResource(TargetGroupKind, str(group.TargetGroupArn), str(group.TargetGroupName))
	named := plan.Included(s.options, r.GetId()) || plan.NamedToKeep(s.options, r) || scan.Recorded(r.GetKey()) != nil
	elsewhere := s.vpc() != "" && str(group.VpcId) != "" && !slices.Contains(s.vpcs(scan), str(group.VpcId))
	return !named && elsewhere && len(group.LoadBalancerArns) == 1 && strangers[group.LoadBalancerArns[0]]
}

func (s *Scope) findTargetGroups(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	groups, err := s.targetGroupListing(ctx)
	if err != nil {
		return nil, err
	}
	balancers := scan.Of(LoadBalancerKind)
	strangers := map[string]bool{}
	for _, balancer := range balancers {
		strangers[balancer.GetId()] = balancer.GetClaim().GetBystander()
	}
	groups = slices.DeleteFunc(slices.Clone(groups), func(g elbv2types.TargetGroup) bool {
		return !s.worthTags(scan, plan.Key(TargetGroupKind, str(g.TargetGroupArn)), str(g.VpcId)) || s.servesStranger(scan, g, strangers)
	})
	tagged, err := readTags(ctx, mapped(groups, func(g elbv2types.TargetGroup) string { return str(g.TargetGroupArn) }), s.describeV2Tags)
	if err != nil {
		return nil, err
	}
	return each(ctx, groups, func(ctx context.Context, group elbv2types.TargetGroup) ([]*pb.Resource, error) {
		r := activities.NewResource(TargetGroupKind, str(group.TargetGroupArn), str(group.TargetGroupName))
		t := thing{tags: tagged[r.GetId()], vpc: str(group.VpcId)}
		if s.mayServeNamesake(t.tags) {
			out, err := s.elbv2.DescribeTargetHealth(ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: &r.Id})
			if err != nil {
				return nil, unlessGone(err)
			}
			t.running = slices.ContainsFunc(out.TargetHealthDescriptions, func(target elbv2types.TargetHealthDescription) bool {
				return target.TargetHealth != nil && target.TargetHealth.State == elbv2types.TargetHealthStateEnumHealthy
			})
		}
		return []*pb.Resource{r}, s.judgeByUsers(ctx, scan, r, t, balancers)
	})
}
