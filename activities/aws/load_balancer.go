package aws

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/price"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// LoadBalancerKind is an application or network load balancer.
const LoadBalancerKind = "load-balancer"

const deletionProtectionAttribute = "deletion_protection.enabled"

// LoadBalancers is the kind for application and network load balancers. The
// scan that follows each finds the interfaces that it leaves for a while.
func (s *Scope) LoadBalancers() activities.Kind {
	return activities.Kind{
		Name: LoadBalancerKind, Activity: "DeleteLoadBalancer", Typical: 30 * time.Second, Rescan: true,
		// It is deleted by ARN, at once, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// It waits only for throttling.
		Patience: 15 * time.Minute,
		Needs:    s.needs("", "elasticloadbalancing:DeleteLoadBalancer"),
		Find:     s.findLoadBalancers,
		Observe: observeEach(func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
			_, err := s.elbv2.DescribeLoadBalancers(ctx, &elbv2.DescribeLoadBalancersInput{LoadBalancerArns: []string{r.GetId()}})
			return &activities.Sighting{}, err
		}),
		Delete: func(ctx context.Context, r *pb.Resource) error {
			if err := checkUnprotected(ctx, r, s.describeV2Tags); err != nil {
				return err
			}
			_, err := s.elbv2.DeleteLoadBalancer(ctx, &elbv2.DeleteLoadBalancerInput{LoadBalancerArn: &r.Id})
			return err
		},
	}
}

func (s *Scope) describeV2Tags(ctx context.Context, arns []string) (map[string]tags, error) {
	out, err := s.elbv2.DescribeTags(ctx, &elbv2.DescribeTagsInput{ResourceArns: arns})
	if err != nil {
		return nil, err
	}
	read := map[string]tags{}
	for _, described := range out.TagDescriptions {
		read[str(described.ResourceArn)] = tagsOf(described.Tags, func(t elbv2types.Tag) (*string, *string) { return t.Key, t.Value })
	}
	return read, nil
}

func (s *Scope) describeLoadBalancers(ctx context.Context) ([]elbv2types.LoadBalancer, error) {
	return shared(ctx, s, "load balancers", func(ctx context.Context) ([]elbv2types.LoadBalancer, error) {
		return all(ctx, elbv2.NewDescribeLoadBalancersPaginator(s.elbv2, nil),
			func(page *elbv2.DescribeLoadBalancersOutput) []elbv2types.LoadBalancer { return page.LoadBalancers })
	})
}

func (s *Scope) findLoadBalancers(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	balancers, err := s.describeLoadBalancers(ctx)
	if err != nil {
		return nil, err
	}
	balancers = slices.DeleteFunc(balancers, func(b elbv2types.LoadBalancer) bool {
		return !s.worthTags(scan, plan.Key(LoadBalancerKind, str(b.LoadBalancerArn)), str(b.VpcId))
	})
	tagged, err := readTags(ctx, mapped(balancers, func(b elbv2types.LoadBalancer) string { return str(b.LoadBalancerArn) }), s.describeV2Tags)
	if err != nil {
		return nil, err
	}
	// If these cannot be read, their own kind says so and none of them is deleted.
	targetGroups, _ := s.targetGroupListing(ctx)
	return each(ctx, balancers, func(ctx context.Context, balancer elbv2types.LoadBalancer) ([]*pb.Resource, error) {
		r := activities.NewResource(LoadBalancerKind, str(balancer.LoadBalancerArn), str(balancer.LoadBalancerName))
		r.MonthlyUsd = price.LoadBalancer
		_, path, _ := strings.Cut(r.GetId(), ":loadbalancer/")
		r.Claim.Facts[factInterfaces] = "ELB " + path
		hold(r, SecurityGroupKind, balancer.SecurityGroups...)
		hold(r, SubnetKind, mapped(balancer.AvailabilityZones, func(zone elbv2types.AvailabilityZone) string { return str(zone.SubnetId) })...)
		for _, group := range targetGroups {
			if slices.Contains(group.LoadBalancerArns, r.GetId()) {
				hold(r, TargetGroupKind, str(group.TargetGroupArn))
			}
		}
		t := thing{tags: tagged[r.GetId()], vpc: str(balancer.VpcId), created: cmp.Or(balancer.CreatedTime, &time.Time{})}
		if t.tags[autoModeTag] == s.cluster {
			// Auto Mode's controller is in the control plane, which deletes its balancers.
			r.Parent = s.ControlPlaneKey()
		}
		return []*pb.Resource{r}, s.judgeBalancer(ctx, scan, r, t, str(balancer.DNSName))
	})
}

func (s *Scope) loadBalancerProtection() protection {
	return protection{
		action: "elasticloadbalancing:ModifyLoadBalancerAttributes",
		read: func(ctx context.Context, r *pb.Resource) (setting, error) {
			out, err := s.elbv2.DescribeLoadBalancerAttributes(ctx, &elbv2.DescribeLoadBalancerAttributesInput{LoadBalancerArn: &r.Id})
			if err != nil || !slices.ContainsFunc(out.Attributes, func(a elbv2types.LoadBalancerAttribute) bool {
				return str(a.Key) == deletionProtectionAttribute && str(a.Value) == "true"
			}) {
				return setting{}, err
			}
			return setting{name: "deletion protection", value: "true"}, nil
		},
		write: func(ctx context.Context, r *pb.Resource, value string) error {
			_, err := s.elbv2.ModifyLoadBalancerAttributes(ctx, &elbv2.ModifyLoadBalancerAttributesInput{
				LoadBalancerArn: &r.Id,
				Attributes:      []elbv2types.LoadBalancerAttribute{{Key: new(deletionProtectionAttribute), Value: new(cmp.Or(value, "false"))}},
			})
			return err
		},
	}
}
