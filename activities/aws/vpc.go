package aws

import (
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// VPCKind is a VPC.
const VPCKind = "vpc"

var vpcID = regexp.MustCompile(`^vpc-[0-9a-f]+$`)

// VPCs is the kind for the cluster's network. It is owned only through a stack,
// a manager or the user's word: people tag long-lived networks "owned" too.
func (s *Scope) VPCs() activities.Kind {
	return activities.Kind{
		Name: VPCKind, Activity: "DeleteVPC", Typical: 2 * time.Second,
		// The delete is instant, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// Its parts are steps of their own, so it waits only for throttling.
		Patience: 15 * time.Minute,
		Needs:    s.needs("vpc", "ec2:DeleteVpc"),
		Find:     s.findVPCs,
		Observe: func(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
			vpcs, err := anyOf(ctx, s.describeVPCs, by("vpc-id", ids(resources)...))
			return present(VPCKind, vpcs, func(v ec2types.Vpc) (*string, []ec2types.Tag) { return v.VpcId, v.Tags }), err
		},
		Delete: func(ctx context.Context, r *pb.Resource) error {
			if err := s.checkVPCIsEmpty(ctx, r.GetId()); err != nil {
				return err
			}
			_, err := s.ec2.DeleteVpc(ctx, &ec2.DeleteVpcInput{VpcId: &r.Id})
			return err
		},
	}
}

// vpcs are the ids of the cluster's network and of any other that would go with it.
func (s *Scope) vpcs(scan *activities.Scan) []string {
	return append(ids(scan.Owned(VPCKind)), s.vpc())
}

func (s *Scope) describeVPCs(ctx context.Context, filters []ec2types.Filter) ([]ec2types.Vpc, error) {
	return all(ctx, ec2.NewDescribeVpcsPaginator(s.ec2, &ec2.DescribeVpcsInput{Filters: filters}),
		func(page *ec2.DescribeVpcsOutput) []ec2types.Vpc { return page.Vpcs })
}

func (s *Scope) findVPCs(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	set, err := s.stacks(ctx, scan)
	if err != nil {
		return nil, err
	}
	wanted := append(set.ids(vpcType), s.vpc())
	// With the cluster gone, only the user can say which network was its.
	if s.vpc() == "" {
		wanted = append(wanted, slices.DeleteFunc(slices.Clone(s.options.GetInclude()), func(id string) bool { return !vpcID.MatchString(id) })...)
	}
	vpcs, err := anyOf(ctx, s.describeVPCs, by("vpc-id", wanted...))
	if err != nil {
		return nil, err
	}
	return judgeEach(ctx, s, scan, vpcs, func(vpc ec2types.Vpc) (*pb.Resource, thing) {
		return activities.NewResource(VPCKind, str(vpc.VpcId), ""), thing{
			tags: ec2Tags(vpc.Tags), member: memberID{vpcType, str(vpc.VpcId)}, unmarkable: true, notable: true,
			description: "the cluster's network, but it was not made for the cluster",
		}
	})
}
