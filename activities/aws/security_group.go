package aws

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// SecurityGroupKind is a VPC security group.
const SecurityGroupKind = "security-group"

// SecurityGroups is the kind for security groups.
func (s *Scope) SecurityGroups() activities.Kind {
	return activities.Kind{
		Name: SecurityGroupKind, Activity: "DeleteSecurityGroup", Typical: 2 * time.Second,
		// The delete is instant, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// Its holders are steps of their own, so it waits only for throttling.
		Patience: 15 * time.Minute,
		Needs:    s.needs("security-group", "ec2:DeleteSecurityGroup"),
		Find:     s.findSecurityGroups, Observe: s.observeSecurityGroups, Delete: s.deleteSecurityGroup,
	}
}

func (s *Scope) describeSecurityGroups(ctx context.Context, filters []ec2types.Filter) ([]ec2types.SecurityGroup, error) {
	return all(ctx, ec2.NewDescribeSecurityGroupsPaginator(s.ec2, &ec2.DescribeSecurityGroupsInput{Filters: filters, MaxResults: new(int32(ec2PageSize))}),
		func(page *ec2.DescribeSecurityGroupsOutput) []ec2types.SecurityGroup { return page.SecurityGroups })
}

func (s *Scope) findSecurityGroups(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	set, err := s.stacks(ctx, scan)
	if err != nil {
		return nil, err
	}
	named, err := s.namedCluster(ctx)
	if err != nil {
		return nil, err
	}
	groups, err := anyOf(ctx, s.describeSecurityGroups, append(s.byMarks(lbControllerTag, autoModeTag),
		by("vpc-id", s.vpcs(scan)...), by("group-id", set.ids(securityGroupType)...))...)
	if err != nil {
		return nil, err
	}
	sshGroupOf := map[string]*pb.Resource{}
	for _, nodeGroup := range scan.Owned(NodeGroupKind) {
		sshGroupOf[activities.Fact(nodeGroup, factSSHGroup)] = nodeGroup
	}
	clusterGroup := cmp.Or(str(networkOf(named.ours).ClusterSecurityGroupId), s.pin(pinSecurityGroup))
	users := scan.Of(InstanceKind, LoadBalancerKind, ClassicLoadBalancerKind)
	vpcs := scan.Owned(VPCKind)

	return each(ctx, groups, func(ctx context.Context, group ec2types.SecurityGroup) ([]*pb.Resource, error) {
		// The default group cannot be deleted, and goes with its VPC.
		if str(group.GroupName) == "default" {
			scan.GoesWith(plan.Key(VPCKind, str(group.VpcId)), SecurityGroupKind+" "+str(group.GroupId), ec2Tags(group.Tags))
			return nil, nil
		}
		id := str(group.GroupId)
		r := activities.NewResource(SecurityGroupKind, id, "")
		hold(r, VPCKind, str(group.VpcId))
		t := thing{tags: ec2Tags(group.Tags), vpc: str(group.VpcId), member: memberID{securityGroupType, id}, description: "named " + str(group.GroupName)}
		_, rival := s.marks(t.tags)
		switch {
		case id == clusterGroup && s.wholeCluster():
			// EKS deletes the cluster even if this group is held, and leaves the group.
			r.Evidence, r.Parent, r.Claim.Loose = serviceSays("EKS lists it as the cluster's own group"), s.ControlPlaneKey(), true
		case sshGroupOf[id] != nil:
			r.Evidence, r.Parent = serviceSays("EKS lists it in the node group"), sshGroupOf[id].GetKey()
		case clusterGroup != "" && t.tags[eksClusterTag] == s.cluster && rival == "":
			// EKS makes one such group for each incarnation.
			t.created = &time.Time{}
		case strings.HasPrefix(str(group.GroupName), "GuardDutyManagedSecurityGroup-"):
			claimForGuardDuty(r, t, vpcs)
		}
		return []*pb.Resource{r}, s.judgeByUsers(ctx, scan, r, t, users)
	})
}

func (s *Scope) observeSecurityGroups(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
	groups, err := anyOf(ctx, s.describeSecurityGroups, by("group-id", ids(resources)...))
	return present(SecurityGroupKind, groups, func(v ec2types.SecurityGroup) (*string, []ec2types.Tag) { return v.GroupId, v.Tags }), err
}

// deleteSecurityGroup looks for holders itself, because EC2's refusal does not name them.
func (s *Scope) deleteSecurityGroup(ctx context.Context, r *pb.Resource) error {
	interfaces, err := anyOf(ctx, s.describeInterfaces, by("group-id", r.GetId()))
	if err != nil {
		return err
	}
	if len(interfaces) > 0 {
		id := str(interfaces[0].NetworkInterfaceId)
		return activities.HeldBy(id, "it is in use by %s (%s)", id, describeInterface(interfaces[0]))
	}
	referrers, err := s.groupsNaming(ctx, r.GetId())
	if err != nil {
		return err
	}
	if referrers = slices.DeleteFunc(referrers, func(id string) bool { return id == r.GetId() }); len(referrers) > 0 {
		return activities.HeldBy("the rule in "+referrers[0], "a rule in %s names it", referrers[0])
	}
	_, err = s.ec2.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &r.Id})
	return err
}

// groupsNaming returns the ids of the groups with a rule that names one of these.
func (s *Scope) groupsNaming(ctx context.Context, ids ...string) ([]string, error) {
	groups, err := anyOf(ctx, s.describeSecurityGroups, by("ip-permission.group-id", ids...), by("egress.ip-permission.group-id", ids...))
	return nonEmpty(mapped(groups, func(group ec2types.SecurityGroup) string { return str(group.GroupId) })), err
}
