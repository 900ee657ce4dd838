package aws

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	rdstypes "github.com/aws/aws-sdk-go-v2/service/rds/types"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// The keys of an identity's pins. They are stored in histories and receipts.
const (
	pinVPC           = "vpc"
	pinIssuer        = "oidc-issuer"
	pinSecurityGroup = "security-group"
	pinStacks        = "stacks"
	pinNodeGroup     = "node-group"
	pinScalingGroup  = "auto-scaling-group"
	// When the cluster, or else its stack, was created. Nothing older was made by its controllers.
	pinSince = "since"
	// Set if the control plane was already gone when the deletion began.
	pinAbsent = "absent"
	// Set if an earlier deletion saw the target.
	pinSeenBefore = "seen-before"
	// For a manager's cluster: its Record as JSON, and that Record's Provider and SelfManaged.
	pinRecord      = "record"
	pinProvider    = "provider"
	pinSelfManaged = "self-managed"
)

// Scope is one incarnation of a cluster in its account. The kinds are its
// methods. It lives for one scan or one step; its cached reads serve only Find.
type Scope struct {
	*Account
	cluster string
	// nodeGroup, if set, narrows the scope to that group.
	nodeGroup string
	identity  *pb.Identity
	options   *pb.Options
	opened    time.Time
	// Inside is the cluster as its Kubernetes API shows it.
	Inside *kube.Cluster
	// Manager is nil for a cluster that is deleted directly.
	Manager *Manager

	named         activities.Once[namedCluster]
	listing       activities.Once[[]cfntypes.Stack]
	clusters      activities.Once[[]string]
	targetGroups  activities.Once[[]elbv2types.TargetGroup]
	databases     activities.Once[[]rdstypes.DBInstance]
	nodeElsewhere activities.Once[string]
	managerRecord activities.Once[*Record]
	rival         activities.Once[string]
	stackSet      activities.Once[*stackSet]
	settings      activities.OnceEach[setting]
	roles         activities.OnceEach[*iamtypes.Role]
	roleProfiles  activities.OnceEach[[]string]
	rolePolicies  activities.OnceEach[[]attachment]
	// By a stack's id, observed has it as a step last saw it, and refusedIn the status in which its deletion was refused.
	observed, refusedIn sync.Map
}

// NewScope binds an account to an identity.
func NewScope(account *Account, identity *pb.Identity, options *pb.Options) *Scope {
	eks := identity.GetTarget().GetEks()
	s := &Scope{Account: account, cluster: eks.GetName(), nodeGroup: eks.GetNodeGroup(), identity: identity, options: options, opened: time.Now()}
	s.Inside = kube.NewCluster(s.kubeConfig, options, s.wholeCluster())
	return s
}

func (s *Scope) pin(key string) string { return s.identity.GetPins()[key] }

// Absent reports whether the cluster had already gone when the deletion began.
func (s *Scope) Absent() bool { return s.pin(pinAbsent) != "" }

func (s *Scope) vpc() string { return s.pin(pinVPC) }

func (s *Scope) wholeCluster() bool { return s.nodeGroup == "" }

func (s *Scope) since() time.Time {
	since, _ := time.Parse(time.RFC3339Nano, s.pin(pinSince)) // unpinned is the zero time, older than everything
	return since
}

// stamp tells two incarnations of one name apart.
func stamp(created *time.Time) string { return sdk.ToTime(created).UTC().Format(time.RFC3339Nano) }

// Pin records the incarnation of target that exists now. If its control plane
// is gone, its stack or an earlier deletion's identity stands in.
func Pin(ctx context.Context, account *Account, target *pb.Target, earlier *pb.Identity) (*pb.Identity, error) {
	identity := &pb.Identity{Target: target, Pins: map[string]string{}}
	s := NewScope(account, identity, nil)
	go s.stackListing(ctx) //nolint:errcheck // the error is cached with the listing
	cluster, err := s.describeCluster(ctx, s.cluster)
	if err != nil {
		return nil, err
	}
	listing, err := s.stackListing(ctx)
	if err != nil {
		return nil, err
	}
	stacks := slices.DeleteFunc(slices.Clone(listing), func(stack cfntypes.Stack) bool { return !s.madeByEksctl(stack) })

	clusterStack := slices.IndexFunc(stacks, s.isClusterStack)
	switch {
	case cluster != nil:
		err = s.pinCluster(ctx, cluster)
	case earlier != nil && (clusterStack < 0 || strings.Contains(earlier.GetPins()[pinStacks], str(stacks[clusterStack].StackId))):
		proto.Merge(identity, earlier)
	case clusterStack >= 0:
		err = s.pinClusterStack(ctx, stacks[clusterStack])
	}
	pins := identity.GetPins()
	pins[pinStacks] = strings.Join(mapped(stacks, func(stack cfntypes.Stack) string { return str(stack.StackId) }), " ")
	if cluster == nil {
		pins[pinAbsent] = "true"
	}
	if earlier != nil {
		pins[pinSeenBefore] = "true"
	}
	for key, value := range pins {
		if value == "" {
			delete(pins, key)
		}
	}
	account.shared.pinned.leave(target, listing)
	return identity, err
}

func (s *Scope) pinCluster(ctx context.Context, cluster *ekstypes.Cluster) error {
	if cluster.ConnectorConfig != nil {
		return &activities.Error{Class: activities.Fatal, Message: fmt.Sprintf(
			"%s is not an EKS cluster but an outside one that is registered with EKS; use aws eks deregister-cluster", s.cluster)}
	}
	s.identity.CreatedAt = timestamppb.New(sdk.ToTime(cluster.CreatedAt))
	pins := s.identity.GetPins()
	pins[pinSince], pins[pinIssuer] = stamp(cluster.CreatedAt), issuerOf(cluster)
	pins[pinVPC], pins[pinSecurityGroup] = str(networkOf(cluster).VpcId), str(networkOf(cluster).ClusterSecurityGroupId)
	// Until a cluster is fully made, EKS may give only what it was asked for.
	if pins[pinVPC] == "" {
		subnets, err := anyOf(ctx, s.describeSubnets, by("subnet-id", networkOf(cluster).SubnetIds...))
		if err != nil {
			return err
		}
		if len(subnets) > 0 {
			pins[pinVPC] = str(subnets[0].VpcId)
		}
	}
	if s.wholeCluster() {
		return nil
	}
	group, err := s.describeNodeGroup(ctx, s.cluster, s.nodeGroup)
	if err != nil {
		return err
	}
	if group != nil {
		pins[pinNodeGroup] = stamp(group.CreatedAt)
		return nil
	}
	selfManaged, err := s.groupsNamed(ctx, s.nodeGroup)
	if len(selfManaged) > 0 {
		pins[pinScalingGroup] = str(selfManaged[0].AutoScalingGroupARN)
	}
	return err
}

func (s *Scope) pinClusterStack(ctx context.Context, stack cfntypes.Stack) error {
	pins := s.identity.GetPins()
	pins[pinSince] = stamp(stack.CreationTime)
	pins[pinVPC], pins[pinSecurityGroup] = output(stack, "VPC"), output(stack, "ClusterSecurityGroupId")
	// A stack that failed has no outputs.
	members, err := s.listMembers(ctx, str(stack.StackId))
	for _, m := range members {
		if m.kind == vpcType {
			pins[pinVPC] = m.id
		}
	}
	return err
}

// namedCluster is whichever cluster has the name now. At most one field is set.
type namedCluster struct {
	ours     *ekstypes.Cluster
	namesake *ekstypes.Cluster
}

// leaving says that EKS is deleting the cluster, which nothing can stop.
func (c namedCluster) leaving() bool {
	return c.ours != nil && c.ours.Status == ekstypes.ClusterStatusDeleting
}

// lookUpCluster asks afresh.
func (s *Scope) lookUpCluster(ctx context.Context) (namedCluster, error) {
	if s.SelfManaged() {
		return namedCluster{}, nil
	}
	cluster, err := s.describeCluster(ctx, s.cluster)
	switch {
	case cluster == nil:
		return namedCluster{}, err
	case s.identity.GetCreatedAt() != nil && s.identity.GetCreatedAt().AsTime().Equal(sdk.ToTime(cluster.CreatedAt)):
		return namedCluster{ours: cluster}, nil
	case s.identity.GetCreatedAt() == nil && slices.Contains(strings.Fields(s.pin(pinStacks)), cluster.Tags[stackIDTag]):
		// The pinned stack was still being created, and has made its control plane since.
		return namedCluster{ours: cluster}, nil
	}
	return namedCluster{namesake: cluster}, nil
}

func (s *Scope) namedCluster(ctx context.Context) (namedCluster, error) {
	return s.named.Get(func() (namedCluster, error) { return s.lookUpCluster(ctx) })
}
