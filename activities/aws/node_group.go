package aws

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// NodeGroupKind is an EKS managed node group.
const NodeGroupKind = "node-group"

const (
	factCreated           = "created"
	factAutoScalingGroups = "auto-scaling-groups"
	factSSHGroup          = "ssh-group"
	// factLeaving is set on a stack, a node or a group of nodes whose deletion is under way.
	factLeaving = "leaving"
	// factSparesPods is set on a group whose deletion takes nothing from its pods before its nodes end.
	factSparesPods = "spares-pods"

	// EKS gives each node five minutes to drain. A grace period must fit well within that.
	graceThatEKSWaitsOut = 2 * time.Minute
)

// NodeGroups is the kind for managed node groups.
func (s *Scope) NodeGroups() activities.Kind {
	return activities.Kind{
		Name: NodeGroupKind, Activity: "DeleteNodeGroup", Typical: 257 * time.Second, Rescan: true,
		// The longest wait of a deletion, so several workers may come and go during it.
		Policy: activities.Retry(time.Second, 30*time.Second, 20),
		// A rolling update must end first, and bare metal takes 20 minutes to stop.
		Patience: 90 * time.Minute,
		Needs:    s.needs("", "eks:DeleteNodegroup"),
		Find:     s.findNodeGroups, Observe: observeEach(s.observeNodeGroup), Delete: s.deleteNodeGroup,
	}
}

func (s *Scope) listNodeGroups(ctx context.Context, cluster string) ([]string, error) {
	names, err := all(ctx, eks.NewListNodegroupsPaginator(s.eks, &eks.ListNodegroupsInput{ClusterName: &cluster}),
		func(page *eks.ListNodegroupsOutput) []string { return page.Nodegroups })
	return names, unlessGone(err)
}

// describeNodeGroup returns whichever group has the name, or nil.
func (s *Scope) describeNodeGroup(ctx context.Context, cluster, name string) (*ekstypes.Nodegroup, error) {
	out, err := s.eks.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &cluster, NodegroupName: &name})
	if err != nil {
		return nil, unlessGone(err)
	}
	return out.Nodegroup, nil
}

func (s *Scope) findNodeGroups(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	named, err := s.namedCluster(ctx)
	if named.ours == nil {
		return nil, err
	}
	set, err := s.stacks(ctx, scan)
	if err != nil {
		return nil, err
	}
	names := []string{s.nodeGroup}
	if s.wholeCluster() {
		if names, err = s.listNodeGroups(ctx, s.cluster); err != nil {
			return nil, err
		}
	}
	return each(ctx, names, func(ctx context.Context, name string) ([]*pb.Resource, error) {
		group, err := s.describeNodeGroup(ctx, s.cluster, name)
		if group == nil {
			return nil, err
		}
		id := memberID{nodeGroupType, s.cluster + "/" + name}
		if !s.isPinned(group) {
			r := activities.NewResource(NodeGroupKind, str(group.NodegroupArn)+"@"+stamp(group.CreatedAt), "")
			r.Description = "a new node group that took the name after this deletion began"
			hold(r, StackKind, set.members[id].stack)
			return []*pb.Resource{r}, nil
		}
		r := s.partOfCluster(NodeGroupKind, group.NodegroupArn, name, group.CreatedAt, group.NodeRole, group.Tags)
		r.Claim.Target, r.Claim.Separable = !s.wholeCluster(), true
		holdLaunchTemplate(r, group)
		facts := r.GetClaim().GetFacts()
		if group.Status == ekstypes.NodegroupStatusDeleting {
			facts[factLeaving] = "true"
		}
		if parts := group.Resources; parts != nil {
			facts[factSSHGroup] = str(parts.RemoteAccessSecurityGroup)
			facts[factAutoScalingGroups] = strings.Join(mapped(parts.AutoScalingGroups, func(g ekstypes.AutoScalingGroup) string { return str(g.Name) }), "\n")
		}
		if set.adopt(r, id); s.Manager == nil && set.withID(set.members[id].stack).holdsOnlyNodes() {
			facts[factSparesPods] = "true"
		}
		return []*pb.Resource{r}, nil
	})
}

// holdsOnlyNodes is true of no stack at all. CloudFormation keeps the group's role and template
// to the last, but would at once delete another member, such as a policy that pods use.
func (stack *stack) holdsOnlyNodes() bool {
	if stack == nil {
		return true
	}
	var kinds []string
	for _, m := range stack.members {
		if !m.live() {
			continue
		}
		if slices.Contains(kinds, m.kind) || !slices.Contains([]string{nodeGroupType, roleType, launchTemplateType}, m.kind) {
			return false
		}
		kinds = append(kinds, m.kind)
	}
	return true
}

func holdLaunchTemplate(r *pb.Resource, group *ekstypes.Nodegroup) {
	if group.LaunchTemplate != nil {
		hold(r, LaunchTemplateKind, str(group.LaunchTemplate.Id))
	}
}

// isPinned is true of every group of the cluster, unless just one was asked for.
func (s *Scope) isPinned(group *ekstypes.Nodegroup) bool {
	return s.wholeCluster() || stamp(group.CreatedAt) == s.pin(pinNodeGroup)
}

// lookUpNodeGroup returns nil if r is gone, even if another group has its name.
func (s *Scope) lookUpNodeGroup(ctx context.Context, r *pb.Resource) (*ekstypes.Nodegroup, error) {
	group, err := s.describeNodeGroup(ctx, s.cluster, r.GetName())
	if group == nil || !isIncarnation(r, group.NodegroupArn, group.CreatedAt) {
		return nil, err
	}
	return group, nil
}

func (s *Scope) observeNodeGroup(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
	group, err := s.lookUpNodeGroup(ctx, r)
	if group == nil {
		return nil, err
	}
	sighting := &activities.Sighting{Busy: nodeGroupBusy(group), Protected: activities.Protected(group.Tags)}
	if group.Status == ekstypes.NodegroupStatusDeleteFailed {
		sighting.Failure = "EKS gave up"
		if group.Health != nil {
			for _, issue := range group.Health.Issues {
				sighting.Failure = join(sighting.Failure, string(issue.Code)+": "+str(issue.Message), strings.Join(issue.ResourceIds, ", "))
			}
		}
	}
	return sighting, nil
}

func nodeGroupBusy(group *ekstypes.Nodegroup) string {
	switch group.Status {
	case ekstypes.NodegroupStatusDeleting:
		return "EKS to terminate its nodes"
	case ekstypes.NodegroupStatusCreating:
		return "its creation to end"
	case ekstypes.NodegroupStatusUpdating:
		return "its update to end"
	default:
		return ""
	}
}

// checkNodeGroupIsSettled is for a stack that is about to delete the group by name.
func (s *Scope) checkNodeGroupIsSettled(ctx context.Context, name string) error {
	group, err := s.describeNodeGroup(ctx, s.cluster, name)
	switch {
	case group == nil:
		return err
	case !s.isPinned(group):
		return activities.HeldBy(name, "a new node group has taken the name %s, and the stack would delete it", name)
	case group.Status == ekstypes.NodegroupStatusUpdating:
		return activities.Waiting("the update of node group %s to end", name)
	}
	return nil
}

func (s *Scope) deleteNodeGroup(ctx context.Context, r *pb.Resource) error {
	if exists, err := s.awaitCluster(ctx); !exists || err != nil {
		return err
	}
	// EKS deletes by name alone, so the last read is of the incarnation.
	if group, err := s.lookUpNodeGroup(ctx, r); group == nil {
		return err
	}
	_, err := s.eks.DeleteNodegroup(ctx, &eks.DeleteNodegroupInput{ClusterName: &s.cluster, NodegroupName: &r.Name})
	return err
}
