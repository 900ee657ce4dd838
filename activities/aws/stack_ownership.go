package aws

import (
	"context"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// eksctl creates a cluster's stack some minutes before its control plane. What
// is older than this belongs to an earlier cluster of the name.
const creationSlack = time.Hour

var (
	eksctlClusterTags   = []string{"alpha.eksctl.io/cluster-name", "eksctl.cluster.k8s.io/v1alpha1/cluster-name"}
	eksctlNodeGroupTags = []string{"alpha.eksctl.io/nodegroup-name", "eksctl.io/v1alpha2/nodegroup-name"}
)

// stackSet is the stacks that bear on the cluster, and the members of those that it owns.
type stackSet struct {
	stacks  []*stack
	members map[memberID]member
}

type stack struct {
	cfntypes.Stack
	resource *pb.Resource
	members  []member
	template template
}

func stackTags(stack cfntypes.Stack) tags {
	return tagsOf(stack.Tags, func(t cfntypes.Tag) (*string, *string) { return t.Key, t.Value })
}

// stackName takes the name out of a stack's id.
func stackName(id string) string {
	_, path, _ := strings.Cut(id, ":stack/")
	name, _, _ := strings.Cut(path, "/")
	return name
}

func output(stack cfntypes.Stack, key string) string {
	for _, o := range stack.Outputs {
		if str(o.OutputKey) == key {
			return str(o.OutputValue)
		}
	}
	return ""
}

func tagWithValue(t tags, keys []string, value string) string {
	for _, key := range keys {
		if t[key] == value {
			return key + "=" + value
		}
	}
	return ""
}

// eksctlMark goes by tag. Names are ambiguous: eksctl-prod-cluster-cluster begins like prod's stacks.
func (s *Scope) eksctlMark(stack cfntypes.Stack) string {
	if s.SelfManaged() {
		return ""
	}
	mark := tagWithValue(stackTags(stack), eksctlClusterTags, s.cluster)
	if s.wholeCluster() || mark == "" {
		return mark
	}
	return tagWithValue(stackTags(stack), eksctlNodeGroupTags, s.nodeGroup)
}

// madeByEksctl also wants eksctl's name, because people copy tags onto stacks of their own.
func (s *Scope) madeByEksctl(stack cfntypes.Stack) bool {
	return tagWithValue(stackTags(stack), eksctlClusterTags, s.cluster) != "" && stack.ParentId == nil &&
		strings.HasPrefix(str(stack.StackName), "eksctl-")
}

func (s *Scope) clusterStackName() string { return "eksctl-" + s.cluster + "-cluster" }

func (s *Scope) isClusterStack(stack cfntypes.Stack) bool {
	return s.madeByEksctl(stack) && str(stack.StackName) == s.clusterStackName()
}

func (s *Scope) stackListing(ctx context.Context) ([]cfntypes.Stack, error) {
	return s.listing.Get(func() ([]cfntypes.Stack, error) {
		return shared(ctx, s, "stacks", s.listStacks)
	})
}

func (s *Scope) listStacks(ctx context.Context) ([]cfntypes.Stack, error) {
	listing, err := all(ctx, cloudformation.NewDescribeStacksPaginator(s.cloudformation, nil),
		func(page *cloudformation.DescribeStacksOutput) []cfntypes.Stack { return page.Stacks })
	if err != nil {
		return nil, err
	}
	listing = slices.DeleteFunc(listing, func(stack cfntypes.Stack) bool { return stack.StackStatus == cfntypes.StackStatusDeleteComplete })
	s.memory.note(listing)
	return listing, nil
}

func newStack(described cfntypes.Stack) *stack {
	r := activities.NewResource(StackKind, str(described.StackId), str(described.StackName))
	r.Claim.Alias, r.CreatedAt = r.GetName(), timestamp(described.CreationTime)
	if described.StackStatus == cfntypes.StackStatusDeleteInProgress {
		r.Claim.Facts[factLeaving] = "true"
	}
	return &stack{Stack: described, resource: r}
}

// stacks decides which stacks are the cluster's.
func (s *Scope) stacks(ctx context.Context, scan *activities.Scan) (*stackSet, error) {
	return s.stackSet.Get(func() (*stackSet, error) {
		if pinned, left := s.shared.pinned.take(s.identity.GetTarget()); left && scan.First() {
			_, _ = s.listing.Get(func() ([]cfntypes.Stack, error) { return pinned, nil })
		}
		listing, err := s.stackListing(ctx)
		if err != nil {
			return nil, err
		}
		named, err := s.namedCluster(ctx)
		if err != nil {
			return nil, err
		}
		record, err := s.record(ctx)
		if err != nil {
			return nil, err
		}
		set := &stackSet{members: map[memberID]member{}}
		for _, described := range listing {
			if _, ofRancher := s.rancherMark(record, described); ofRancher || s.eksctlMark(described) != "" || plan.Included(s.options, str(described.StackId), str(described.StackName)) {
				set.stacks = append(set.stacks, newStack(described))
			}
		}
		// A stack that has gone is still asked what it left behind.
		asked := set.stacks
		for _, id := range nonEmpty(mapped(scan.Unfinished(), func(r *pb.Resource) string { return activities.Fact(r, factStack) })) {
			if recorded := scan.Recorded(plan.Key(StackKind, id)); recorded != nil && set.withID(id) == nil {
				asked = append(slices.Clip(asked), &stack{resource: recorded})
			}
		}
		if _, err := each(ctx, asked, func(ctx context.Context, stack *stack) ([]struct{}, error) {
			return nil, s.fillMembers(ctx, scan, stack)
		}); err != nil {
			return nil, err
		}
		for _, listed := range set.stacks {
			if made, ofRancher := s.rancherMark(record, listed.Stack); ofRancher {
				s.judgeRancherStack(scan, listed, made, named)
			}
			s.judgeStack(scan, listed, set.stacks, named)
		}
		for _, stack := range asked {
			for _, m := range stack.members {
				if plan.Owned(stack.resource) && m.live() {
					set.members[m.memberID] = m
				}
			}
		}
		return set, nil
	})
}

func (s *Scope) fillMembers(ctx context.Context, scan *activities.Scan, stack *stack) (err error) {
	if stack.StackId == nil {
		stack.members, err = s.leftBehindBy(ctx, stack.resource.GetId())
	} else {
		stack.members, stack.template, err = s.contentsOf(ctx, scan, stack.Stack)
		s.readAhead(ctx, stack)
	}
	return err
}

func (s *Scope) judgeStack(scan *activities.Scan, stack *stack, marked []*stack, named namedCluster) {
	r, mark := stack.resource, s.eksctlMark(stack.Stack)
	doubt := func(why string) { r.Description = "tagged " + mark + ", but " + why }
	pinned := slices.Contains(strings.Fields(s.pin(pinStacks)), r.GetId())
	recorded := scan.Recorded(r.GetKey())
	switch {
	case mark == "":
	case !s.madeByEksctl(stack.Stack):
		doubt("eksctl did not make it")
	case plan.Owned(recorded) && recorded.GetEvidence().GetBasis() == pb.Basis_BASIS_MARK:
		r.Evidence = recorded.GetEvidence()
	case !pinned && (named.ours == nil || !s.wholeCluster()):
		doubt("made after this deletion began, for another of that name")
	case s.ofEarlierCluster(stack, marked, named.ours):
		doubt("made for an earlier cluster of that name")
	default:
		r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_MARK, Detail: "made by eksctl, tagged " + mark}
	}
	plan.Vouch(r, s.options)
	r.Claim.Facts[factServiceRole] = str(stack.RoleARN)
	if !slices.ContainsFunc(stack.members, func(m member) bool { return m.retained || !strings.HasPrefix(m.kind, "AWS::IAM::") }) {
		r.Claim.Facts[factOnlyIAM] = "true"
	}
	if s.options.GetLeftovers() && s.Absent() && stack.StackStatus == cfntypes.StackStatusCreateInProgress && plan.Owned(r) {
		s.suspectLiveNamesake(r, "being created")
	}
	s.honourProtectTag(r, stackTags(stack.Stack))
}

// ofEarlierCluster looks for a sign that a stack with the cluster's tag was made for another incarnation.
func (s *Scope) ofEarlierCluster(stack *stack, marked []*stack, cluster *ekstypes.Cluster) bool {
	for _, m := range stack.members {
		switch {
		case !m.live():
		case m.kind == controlPlaneType && m.id == s.cluster && cluster != nil:
			return !stack.made(cluster, m)
		case m.kind == vpcType && s.vpc() != "" && m.id != s.vpc() && s.isClusterStack(stack.Stack):
			return true
		}
	}
	if slices.ContainsFunc(stack.members, func(m member) bool { return m.kind == vpcType && m.id == s.vpc() }) {
		return false
	}
	began := s.since()
	for _, other := range marked {
		if other != stack && s.isClusterStack(other.Stack) && !s.isClusterStack(stack.Stack) &&
			sdk.ToTime(other.CreationTime).Before(began) && !s.ofEarlierCluster(other, marked, cluster) {
			began = sdk.ToTime(other.CreationTime)
		}
	}
	return sdk.ToTime(stack.CreationTime).Before(began.Add(-creationSlack))
}

// made tells whether the cluster is the one that member m stands for. A stack
// knows a cluster only by name, so the cluster may be a later one.
func (stack *stack) made(cluster *ekstypes.Cluster, m member) bool {
	if id := cluster.Tags[stackIDTag]; id != "" {
		return id == stack.resource.GetId()
	}
	if ours, theirs := output(stack.Stack, "ClusterSecurityGroupId"), str(networkOf(cluster).ClusterSecurityGroupId); ours != "" && theirs != "" {
		return ours == theirs
	}
	return !sdk.ToTime(cluster.CreatedAt).After(m.updated.Add(creationSlack))
}

// adopt makes r a part of the owned stack that lists it, and reports whether one does.
func (set *stackSet) adopt(r *pb.Resource, id memberID) bool {
	m, listed := set.members[id]
	switch {
	case !listed:
	case m.retained && r.GetEvidence() != nil:
		// The stack will leave it, but it is the cluster's on other evidence, and goes on its own.
	case m.retained:
		r.Claim.Facts[factStack], r.Description = m.stack, "stack "+stackName(m.stack)+" retains it"
	default:
		r.Parent, r.Claim.Facts[factStack] = plan.Key(StackKind, m.stack), m.stack
		if r.GetEvidence() == nil {
			r.Evidence = serviceSays("a member of the stack")
		}
	}
	return listed
}

// ids are the physical ids of the owned stacks' members of one type.
func (set *stackSet) ids(kind string) []string {
	var ids []string
	for id := range set.members {
		if id.kind == kind {
			ids = append(ids, id.id)
		}
	}
	return nonEmpty(ids)
}

// withID returns nil for a stack that no longer exists.
func (set *stackSet) withID(id string) *stack {
	for _, stack := range set.stacks {
		if stack.resource.GetId() == id {
			return stack
		}
	}
	return nil
}
