package aws

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// AutoScalingGroupKind is a self-managed node group, or the group behind a managed one.
const AutoScalingGroupKind = "auto-scaling-group"

const (
	factInstances = "instances"
	// DescribeAutoScalingGroups takes no more names than this by default.
	maxGroupNames = 50
)

// AutoScalingGroups is the kind for Auto Scaling groups.
func (s *Scope) AutoScalingGroups() activities.Kind {
	return activities.Kind{
		Name: AutoScalingGroupKind, Activity: "DeleteAutoScalingGroup", Typical: 90 * time.Second, Rescan: true,
		// A retry only rejoins the wait for the instances.
		Policy: activities.Retry(time.Second, 30*time.Second, 20),
		// Bare metal takes 20 minutes to stop.
		Patience: 45 * time.Minute,
		Needs:    s.needs("", "autoscaling:DeleteAutoScalingGroup"),
		Find:     s.findAutoScalingGroups, Observe: s.observeAutoScalingGroups, Delete: s.deleteAutoScalingGroup,
	}
}

func (s *Scope) describeGroups(ctx context.Context, in *autoscaling.DescribeAutoScalingGroupsInput) ([]astypes.AutoScalingGroup, error) {
	return all(ctx, autoscaling.NewDescribeAutoScalingGroupsPaginator(s.autoscaling, in),
		func(page *autoscaling.DescribeAutoScalingGroupsOutput) []astypes.AutoScalingGroup {
			return page.AutoScalingGroups
		})
}

func (s *Scope) groupsNamed(ctx context.Context, names ...string) ([]astypes.AutoScalingGroup, error) {
	return each(ctx, slices.Collect(slices.Chunk(nonEmpty(names), maxGroupNames)), func(ctx context.Context, names []string) ([]astypes.AutoScalingGroup, error) {
		return s.describeGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: names})
	})
}

func (s *Scope) findAutoScalingGroups(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	managedBy := map[string]*pb.Resource{}
	for _, nodeGroup := range scan.Owned(NodeGroupKind) {
		for name := range strings.SplitSeq(activities.Fact(nodeGroup, factAutoScalingGroups), "\n") {
			managedBy[name] = nodeGroup
		}
	}
	// All are read: another's group may use the cluster's network or template, even with no instance running.
	groups, err := shared(ctx, s, "auto scaling groups", func(ctx context.Context) ([]astypes.AutoScalingGroup, error) {
		return s.describeGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{MaxRecords: new(int32(100))})
	})
	if err != nil || len(groups) == 0 {
		return nil, err
	}
	subnets, err := anyOf(ctx, s.describeSubnets, by("vpc-id", s.vpc()))
	if err != nil {
		return nil, err
	}
	ours := mapped(subnets, func(subnet ec2types.Subnet) string { return str(subnet.SubnetId) })
	return each(ctx, groups, func(ctx context.Context, group astypes.AutoScalingGroup) ([]*pb.Resource, error) {
		vpc := "not the cluster's"
		if slices.ContainsFunc(strings.Split(str(group.VPCZoneIdentifier), ","), func(id string) bool { return slices.Contains(ours, id) }) {
			vpc = s.vpc()
		}
		r, err := s.judgeGroup(ctx, scan, group, vpc, managedBy[str(group.AutoScalingGroupName)])
		return []*pb.Resource{r}, err
	})
}

func groupTags(group astypes.AutoScalingGroup) tags {
	return tagsOf(group.Tags, func(t astypes.TagDescription) (*string, *string) { return t.Key, t.Value })
}

func launchTemplateOf(group astypes.AutoScalingGroup) string {
	template := group.LaunchTemplate
	if mixed := group.MixedInstancesPolicy; mixed != nil && mixed.LaunchTemplate != nil {
		template = mixed.LaunchTemplate.LaunchTemplateSpecification
	}
	if template == nil {
		return ""
	}
	return str(template.LaunchTemplateId)
}

func (s *Scope) judgeGroup(ctx context.Context, scan *activities.Scan, group astypes.AutoScalingGroup, vpc string, manager *pb.Resource) (*pb.Resource, error) {
	name := str(group.AutoScalingGroupName)
	r := activities.NewResource(AutoScalingGroupKind, str(group.AutoScalingGroupARN), name)
	r.Claim.Alias, r.CreatedAt = name, timestamp(group.CreatedTime)
	hold(r, VPCKind, vpc)
	hold(r, LaunchTemplateKind, launchTemplateOf(group))
	r.Claim.Holds = append(r.Claim.Holds, memberKey(memberID{launchTemplateType, launchTemplateOf(group)}))
	r.Claim.Facts[factInstances] = strings.Join(nonEmpty(mapped(group.Instances, func(i astypes.Instance) string { return str(i.InstanceId) })), " ")
	if group.Status != nil {
		r.Claim.Facts[factLeaving] = "true"
	}
	t := thing{
		tags:   groupTags(group),
		member: memberID{autoScalingGroupType, name}, running: len(group.Instances) > 0,
		vpc: vpc, description: "not one of the cluster's node groups",
		// People make a group beside its cluster, so it may be a little older.
		created: new(sdk.ToTime(group.CreatedTime).Add(creationSlack)),
		asked:   r.GetId() == s.pin(pinScalingGroup),
	}
	if manager != nil {
		r.Evidence, r.Parent = serviceSays("EKS lists it in the node group"), manager.GetKey()
		return r, s.judge(ctx, scan, r, t)
	}
	if nodeGroup := t.tags["eks:nodegroup-name"]; nodeGroup != "" && !plan.Owned(scan.Recorded(r.GetKey())) {
		r.Description, r.Claim.Bystander = "EKS runs it for node group "+nodeGroup, true
		return r, nil
	}
	// A group in the user's own stack still holds the cluster's nodes, so the user must choose.
	container := t.tags[stackIDTag]
	delete(t.tags, stackIDTag)
	if err := s.judge(ctx, scan, r, t); err != nil {
		return nil, err
	}
	r.Claim.Separable, r.Claim.Target = true, !s.wholeCluster() && plan.Owned(r)
	kept := slices.Contains(s.options.GetKeep(), container) || slices.Contains(s.options.GetKeep(), stackName(container))
	if container != "" && r.GetEvidence().GetBasis() == pb.Basis_BASIS_MARK && r.GetClaim().GetBlocker() == nil && !kept {
		r.Claim.Blocker = containerBlocker(stackName(container), "the nodes of "+plan.Label(r))
	}
	return r, nil
}

func (s *Scope) observeAutoScalingGroups(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
	groups, err := s.groupsNamed(ctx, mapped(resources, (*pb.Resource).GetName)...)
	sightings := activities.Sightings{}
	for _, group := range groups {
		seen := sighted(groupTags(group))
		// Only a group that is being deleted has a status.
		if group.Status != nil {
			seen.Busy = "its instances to terminate"
		}
		sightings[plan.Key(AutoScalingGroupKind, str(group.AutoScalingGroupARN))] = seen
	}
	return sightings, err
}

// lookUpGroup returns nil if r is gone. A later group of its name has another ARN.
func (s *Scope) lookUpGroup(ctx context.Context, r *pb.Resource) (*astypes.AutoScalingGroup, error) {
	groups, err := s.groupsNamed(ctx, r.GetName())
	if len(groups) == 0 || str(groups[0].AutoScalingGroupARN) != r.GetId() {
		return nil, err
	}
	return &groups[0], nil
}

func (s *Scope) deleteAutoScalingGroup(ctx context.Context, r *pb.Resource) error {
	if group, err := s.lookUpGroup(ctx, r); group == nil {
		return err
	}
	// Its nodes are drained, so there is nothing left for lifecycle hooks to wait for.
	_, err := s.autoscaling.DeleteAutoScalingGroup(ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &r.Name, ForceDelete: new(true)})
	return err
}

func (s *Scope) autoScalingGroupProtection() protection {
	return protection{
		action: "autoscaling:UpdateAutoScalingGroup",
		read: func(ctx context.Context, r *pb.Resource) (setting, error) {
			group, err := s.lookUpGroup(ctx, r)
			if group == nil || group.DeletionProtection == astypes.DeletionProtectionNone {
				return setting{}, err
			}
			return setting{name: "deletion protection", value: string(group.DeletionProtection)}, nil
		},
		write: func(ctx context.Context, r *pb.Resource, value string) error {
			if group, err := s.lookUpGroup(ctx, r); group == nil {
				return err
			}
			_, err := s.autoscaling.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{
				AutoScalingGroupName: &r.Name, DeletionProtection: cmp.Or(astypes.DeletionProtection(value), astypes.DeletionProtectionNone),
			})
			return err
		},
	}
}
