package aws

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/price"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// InstanceKind is an EC2 instance.
const InstanceKind = "instance"

// Instances is the kind for the cluster's nodes, and for others' instances that use what it owns.
func (s *Scope) Instances() activities.Kind {
	return activities.Kind{
		Name: InstanceKind, Activity: "TerminateInstance", Typical: time.Minute, Rescan: true, Numerous: true,
		// Terminating twice is harmless, so a retry can be quick.
		Policy: activities.Retry(time.Second, 15*time.Second, 15),
		// Bare metal takes 20 minutes to stop.
		Patience: 45 * time.Minute,
		Needs:    s.needs("instance", "ec2:TerminateInstances"),
		Find:     s.findInstances, Observe: s.observeInstances,
		// EC2 also limits the instances that end each second. At half of its calls, this many make half of those.
		Batch: 4, DeleteMany: s.terminateInstances, Delete: singly(s.terminateInstances),
	}
}

func (s *Scope) terminateInstances(ctx context.Context, resources []*pb.Resource) error {
	_, err := s.ec2.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: ids(resources)})
	return err
}

// describeInstances leaves out terminated ones, which stay listed for an hour.
func (s *Scope) describeInstances(ctx context.Context, filters []ec2types.Filter) ([]ec2types.Instance, error) {
	in := &ec2.DescribeInstancesInput{Filters: filters, MaxResults: new(int32(ec2PageSize)), IncludeManagedResources: new(true)}
	instances, err := all(ctx, ec2.NewDescribeInstancesPaginator(s.ec2, in), func(page *ec2.DescribeInstancesOutput) []ec2types.Instance {
		return slices.Concat(mapped(page.Reservations, func(r ec2types.Reservation) []ec2types.Instance { return r.Instances })...)
	})
	return slices.DeleteFunc(instances, func(i ec2types.Instance) bool { return stateOf(i) == ec2types.InstanceStateNameTerminated }), err
}

func stateOf(instance ec2types.Instance) ec2types.InstanceStateName {
	if instance.State == nil {
		return ""
	}
	return instance.State.Name
}

func atWork(instance ec2types.Instance) bool {
	return stateOf(instance) == ec2types.InstanceStateNameRunning || stateOf(instance) == ec2types.InstanceStateNamePending
}

// firstLaunch is when an instance was made. Its launch time moves on each time that it is stopped and started.
func firstLaunch(instance ec2types.Instance) *time.Time {
	first := instance.LaunchTime
	for _, eni := range instance.NetworkInterfaces {
		if a := eni.Attachment; a != nil && a.AttachTime != nil && (first == nil || a.AttachTime.Before(*first)) {
			first = a.AttachTime
		}
	}
	return first
}

func (s *Scope) findInstances(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	usedThrough := map[string][]string{} // by profile: the owned roles and profiles that an instance uses with it
	for _, owned := range scan.Owned(RoleKind, InstanceProfileKind) {
		for profile := range strings.FieldsSeq(activities.Fact(owned, factProfiles)) {
			usedThrough[profile] = append(usedThrough[profile], owned.GetKey())
		}
	}
	nodes, err := s.Inside.Instances(ctx, scan)
	if err != nil {
		return nil, err
	}
	groups := map[string]*pb.Resource{} // by name, and by the id of each instance
	// Where Auto Scaling cannot be read, the node group still names its groups, and their nodes are still drained.
	for _, nodeGroup := range scan.Owned(NodeGroupKind) {
		for _, name := range nonEmpty(strings.Split(activities.Fact(nodeGroup, factAutoScalingGroups), "\n")) {
			groups[name] = nodeGroup
		}
	}
	for _, group := range scan.Of(AutoScalingGroupKind) {
		groups[group.GetName()] = group
		for id := range strings.FieldsSeq(activities.Fact(group, factInstances)) {
			groups[id] = group
		}
	}
	record, err := s.record(ctx)
	if err != nil {
		return nil, err
	}
	instances, err := anyOf(ctx, s.describeInstances, append(s.byMarks(),
		by("instance-id", record.ids(InstanceKind)...), by("vpc-id", s.vpcs(scan)...), by("iam-instance-profile.arn", slices.Collect(maps.Keys(usedThrough))...))...)
	if err != nil {
		return nil, err
	}
	found := make([]*pb.Resource, len(instances))
	for i, instance := range instances {
		if found[i], err = s.judgeInstance(ctx, scan, instance, groups); err != nil {
			return nil, err
		}
		if profile := instance.IamInstanceProfile; profile != nil {
			found[i].Claim.Holds = append(found[i].Claim.Holds, usedThrough[str(profile.Arn)]...)
		}
		s.noteUnprovenNode(scan, found[i], nodes)
	}
	return found, nil
}

// noteUnprovenNode lists an instance that has joined the cluster and will outlive it.
func (s *Scope) noteUnprovenNode(scan *activities.Scan, r *pb.Resource, nodes map[string]bool) {
	const factNode = "node"
	if s.wholeCluster() && r.GetEvidence() == nil && (nodes[r.GetId()] || activities.Fact(scan.Recorded(r.GetKey()), factNode) != "") {
		r.Description = join(r.GetDescription(), "a node of the cluster, but no tag or group says that the cluster owns it")
		r.Claim.Facts[factNode], r.Claim.Bystander = "true", false
	}
}

func (s *Scope) judgeInstance(ctx context.Context, scan *activities.Scan, instance ec2types.Instance, groups map[string]*pb.Resource) (*pb.Resource, error) {
	r := activities.NewResource(InstanceKind, str(instance.InstanceId), "")
	if atWork(instance) {
		r.MonthlyUsd = price.Instance(string(instance.InstanceType))
	}
	securityGroups := instance.SecurityGroups
	for _, attached := range instance.NetworkInterfaces {
		securityGroups = append(slices.Clip(securityGroups), attached.Groups...)
	}
	hold(r, VPCKind, str(instance.VpcId))
	hold(r, SecurityGroupKind, groupIDs(securityGroups)...)
	hold(r, SubnetKind, str(instance.SubnetId))
	r.Claim.Facts[factFragileVolumes] = strings.Join(fragileVolumes(instance), " ")
	if stateOf(instance) == ec2types.InstanceStateNameShuttingDown {
		r.Claim.Facts[factLeaving] = "true"
	}
	if instance.InstanceLifecycle == ec2types.InstanceLifecycleTypeSpot {
		r.Claim.Facts[factSpot] = "true"
	}
	t := thing{
		tags: ec2Tags(instance.Tags), vpc: str(instance.VpcId), created: firstLaunch(instance),
		running: atWork(instance),
	}
	t.description = "unnamed"
	if name := t.tags["Name"]; name != "" {
		t.description = "named " + strconv.Quote(name)
	}

	groupName := t.tags[groupNameTag]
	switch group := cmp.Or(groups[r.GetId()], groups[groupName]); {
	case group.GetEvidence() != nil:
		r.Evidence, r.Parent = serviceSays("in the Auto Scaling group"), group.GetKey()
		r.Claim.Unanchored = !plan.Owned(group)
	case (group != nil || groupName != "") && !plan.Owned(scan.Recorded(r.GetKey())):
		// Its group would replace it, so it is no more the cluster's than the group is.
		r.Description, r.Claim.Bystander = join(t.description, "in Auto Scaling group "+cmp.Or(group.GetName(), groupName)), true
		return r, nil
	case managedByEKS(instance.Operator):
		// Only EKS can terminate an Auto Mode node.
		r.Parent = s.ControlPlaneKey()
	case scan.Late(r.GetKey()):
		// A controller that could not be stopped is replacing its nodes. It ends with those that it runs on.
		r.Claim.After = mapped(scan.Owned(NodeGroupKind, AutoScalingGroupKind, FargateProfileKind), (*pb.Resource).GetKey)
	}
	return r, s.judge(ctx, scan, r, t)
}

func groupIDs(groups []ec2types.GroupIdentifier) []string {
	return mapped(groups, func(group ec2types.GroupIdentifier) string { return str(group.GroupId) })
}

func (s *Scope) observeInstances(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
	instances, err := anyOf(ctx, s.describeInstances, by("instance-id", ids(resources)...))
	sightings := activities.Sightings{}
	for _, instance := range instances {
		seen := sighted(ec2Tags(instance.Tags))
		if stateOf(instance) == ec2types.InstanceStateNameShuttingDown {
			seen.Busy = "it to shut down"
		}
		sightings[plan.Key(InstanceKind, str(instance.InstanceId))] = seen
	}
	return sightings, err
}
