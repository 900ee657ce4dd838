package aws

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/price"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// ClassicLoadBalancerKind is a classic load balancer.
const ClassicLoadBalancerKind = "classic-load-balancer"

// ClassicLoadBalancers is the kind for the balancers that Kubernetes itself makes for Services.
func (s *Scope) ClassicLoadBalancers() activities.Kind {
	observe := func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
		out, err := s.elb.DescribeLoadBalancers(ctx, &elb.DescribeLoadBalancersInput{LoadBalancerNames: []string{r.GetId()}})
		if err != nil || !slices.ContainsFunc(out.LoadBalancerDescriptions, func(b elbtypes.LoadBalancerDescription) bool { return classicKey(b) == r.GetKey() }) {
			return nil, err
		}
		return &activities.Sighting{}, nil
	}
	return activities.Kind{
		Name: ClassicLoadBalancerKind, Activity: "DeleteClassicLoadBalancer", Typical: 30 * time.Second, Rescan: true,
		// The delete is instant and each attempt checks the incarnation, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// It waits only for throttling.
		Patience: 15 * time.Minute,
		Needs: func(r *pb.Resource) ([]string, string) {
			return []string{"elasticloadbalancing:DeleteLoadBalancer"},
				fmt.Sprintf("arn:%s:elasticloadbalancing:%s:%s:loadbalancer/%s", s.Partition, s.Region, s.ID, r.GetId())
		},
		Find: s.findClassicLoadBalancers, Observe: observeEach(observe),
		Delete: func(ctx context.Context, r *pb.Resource) error {
			if err := checkUnprotected(ctx, r, s.describeClassicTags); err != nil {
				return err
			}
			// It is deleted by name alone, so the last read is of the incarnation.
			if seen, err := observe(ctx, r); seen == nil {
				return err
			}
			_, err := s.elb.DeleteLoadBalancer(ctx, &elb.DeleteLoadBalancerInput{LoadBalancerName: &r.Id})
			return err
		},
	}
}

// classicKey has the creation time, because a balancer that is made again has the same name.
func classicKey(balancer elbtypes.LoadBalancerDescription) string {
	return plan.Key(ClassicLoadBalancerKind, str(balancer.LoadBalancerName)+"@"+stamp(balancer.CreatedTime))
}

func (s *Scope) describeClassicTags(ctx context.Context, names []string) (map[string]tags, error) {
	out, err := s.elb.DescribeTags(ctx, &elb.DescribeTagsInput{LoadBalancerNames: names})
	if err != nil {
		return nil, err
	}
	read := map[string]tags{}
	for _, described := range out.TagDescriptions {
		read[str(described.LoadBalancerName)] = tagsOf(described.Tags, func(t elbtypes.Tag) (*string, *string) { return t.Key, t.Value })
	}
	return read, nil
}

func (s *Scope) describeClassicLoadBalancers(ctx context.Context) ([]elbtypes.LoadBalancerDescription, error) {
	return shared(ctx, s, "classic load balancers", func(ctx context.Context) ([]elbtypes.LoadBalancerDescription, error) {
		return all(ctx, elb.NewDescribeLoadBalancersPaginator(s.elb, nil),
			func(page *elb.DescribeLoadBalancersOutput) []elbtypes.LoadBalancerDescription {
				return page.LoadBalancerDescriptions
			})
	})
}

func (s *Scope) findClassicLoadBalancers(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	balancers, err := s.describeClassicLoadBalancers(ctx)
	if err != nil {
		return nil, err
	}
	balancers = slices.DeleteFunc(balancers, func(b elbtypes.LoadBalancerDescription) bool { return !s.worthTags(scan, classicKey(b), str(b.VPCId)) })
	tagged, err := readTags(ctx, mapped(balancers, func(b elbtypes.LoadBalancerDescription) string { return str(b.LoadBalancerName) }), s.describeClassicTags)
	if err != nil {
		return nil, err
	}
	return each(ctx, balancers, func(ctx context.Context, balancer elbtypes.LoadBalancerDescription) ([]*pb.Resource, error) {
		r := activities.NewResource(ClassicLoadBalancerKind, str(balancer.LoadBalancerName), "")
		r.Key, r.Claim.Facts[factInterfaces] = classicKey(balancer), "ELB "+r.GetId()
		r.MonthlyUsd = price.ClassicLoadBalancer
		hold(r, SecurityGroupKind, balancer.SecurityGroups...)
		hold(r, SubnetKind, balancer.Subnets...)
		t := thing{tags: tagged[r.GetId()], vpc: str(balancer.VPCId), created: cmp.Or(balancer.CreatedTime, &time.Time{})}
		if s.mayServeNamesake(t.tags) && len(balancer.Instances) > 0 {
			out, err := s.elb.DescribeInstanceHealth(ctx, &elb.DescribeInstanceHealthInput{LoadBalancerName: &r.Id})
			if err != nil {
				return nil, unlessGone(err)
			}
			t.running = slices.ContainsFunc(out.InstanceStates, func(state elbtypes.InstanceState) bool { return str(state.State) == "InService" })
		}
		return []*pb.Resource{r}, s.judgeBalancer(ctx, scan, r, t, str(balancer.DNSName))
	})
}
