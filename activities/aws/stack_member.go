package aws

import (
	"context"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// StackMemberKind is a member of an owned stack that has no kind of its own.
const StackMemberKind = "stack-member"

// The CloudFormation types that have kinds of their own.
const (
	autoScalingGroupType = "AWS::AutoScaling::AutoScalingGroup"
	controlPlaneType     = "AWS::EKS::Cluster"
	nodeGroupType        = "AWS::EKS::Nodegroup"
	roleType             = "AWS::IAM::Role"
	securityGroupType    = "AWS::EC2::SecurityGroup"
	vpcType              = "AWS::EC2::VPC"
)

var typesWithKinds = []string{
	autoScalingGroupType, controlPlaneType, nodeGroupType, roleType, securityGroupType, vpcType,
	subnetType, routeTableType, internetGatewayType, natGatewayType, elasticIPType, vpcEndpointType, egressOnlyGatewayType,
}

const (
	factStack = "stack"
	factType  = "type"
)

// statelessTypes are the types in eksctl's templates, none of which holds
// anyone's data. A member of any other type might.
var statelessTypes = strings.Fields(`
	AWS::AutoScaling::AutoScalingGroup AWS::AutoScaling::LaunchConfiguration AWS::AutoScaling::LifecycleHook
	AWS::EC2::EIP AWS::EC2::EgressOnlyInternetGateway AWS::EC2::InternetGateway AWS::EC2::LaunchTemplate
	AWS::EC2::NatGateway AWS::EC2::PlacementGroup AWS::EC2::Route AWS::EC2::RouteTable AWS::EC2::SecurityGroup
	AWS::EC2::SecurityGroupEgress AWS::EC2::SecurityGroupIngress AWS::EC2::Subnet AWS::EC2::SubnetCidrBlock
	AWS::EC2::SubnetRouteTableAssociation AWS::EC2::TransitGatewayAttachment AWS::EC2::VPC AWS::EC2::VPCCidrBlock
	AWS::EC2::VPCEndpoint AWS::EC2::VPCGatewayAttachment
	AWS::EKS::AccessEntry AWS::EKS::Addon AWS::EKS::Capability AWS::EKS::FargateProfile AWS::EKS::PodIdentityAssociation
	AWS::Events::Rule AWS::IAM::InstanceProfile AWS::IAM::ManagedPolicy AWS::IAM::Policy AWS::IAM::Role AWS::SQS::QueuePolicy
	AWS::RolesAnywhere::Profile AWS::RolesAnywhere::TrustAnchor`)

type memberID struct{ kind, id string }

type member struct {
	memberID
	stack   string
	logical string
	// retained members outlive their stack.
	retained bool
	status   cfntypes.ResourceStatus
	reason   string
	updated  time.Time
}

// live is needed because a stack goes on listing what it has deleted, and what it never made.
func (m member) live() bool { return m.id != "" && m.status != cfntypes.ResourceStatusDeleteComplete }

func (m member) inEKS() bool {
	return strings.HasPrefix(m.kind, "AWS::EKS::") || strings.HasPrefix(m.kind, "Custom::")
}

func memberKey(id memberID) string { return plan.Key(StackMemberKind, id.kind+"/"+id.id) }

func (s *Scope) mayHoldData(m memberID) bool {
	switch m.kind {
	case controlPlaneType:
		return m.id != s.cluster
	case nodeGroupType:
		return !strings.HasPrefix(m.id, s.cluster+"/")
	case "AWS::SQS::Queue":
		// Karpenter's queue of interruption notices is named after the cluster.
		return !strings.HasSuffix(m.id, "/"+s.cluster)
	}
	return !slices.Contains(statelessTypes, m.kind) && !s.standsFor(memberID{controlPlaneType, s.cluster}, m)
}

// StackMembers is the kind for the rest of what the owned stacks hold. They go
// only with their stack.
func (s *Scope) StackMembers() activities.Kind {
	return activities.Kind{Name: StackMemberKind, Find: s.findMembers, Observe: s.observeMembers}
}

func (s *Scope) listMembers(ctx context.Context, stackID string) ([]member, error) {
	summaries, err := all(ctx, cloudformation.NewListStackResourcesPaginator(s.cloudformation, &cloudformation.ListStackResourcesInput{StackName: &stackID}),
		func(page *cloudformation.ListStackResourcesOutput) []cfntypes.StackResourceSummary {
			return page.StackResourceSummaries
		})
	return mapped(summaries, func(m cfntypes.StackResourceSummary) member {
		return member{
			memberID: memberID{str(m.ResourceType), str(m.PhysicalResourceId)}, stack: stackID, logical: str(m.LogicalResourceId),
			retained: m.ResourceStatus == cfntypes.ResourceStatusDeleteSkipped,
			status:   m.ResourceStatus, reason: str(m.ResourceStatusReason), updated: sdk.ToTime(m.LastUpdatedTimestamp),
		}
	}), unlessGone(err)
}

// leftBehindBy returns the members that a deleted stack skipped, whether by its
// template or because someone forced it. Events come newest first, so this reads
// no further back than the deletion.
func (s *Scope) leftBehindBy(ctx context.Context, stackID string) ([]member, error) {
	var left []member
	for pages := cloudformation.NewDescribeStackEventsPaginator(s.cloudformation, &cloudformation.DescribeStackEventsInput{StackName: &stackID}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, unlessGone(err)
		}
		for _, event := range page.StackEvents {
			if !strings.HasPrefix(string(event.ResourceStatus), "DELETE_") {
				return left, nil
			}
			if event.ResourceStatus == cfntypes.ResourceStatusDeleteSkipped {
				left = append(left, member{memberID: memberID{str(event.ResourceType), str(event.PhysicalResourceId)}, stack: stackID, retained: true})
			}
		}
	}
	return left, nil
}

func (s *Scope) findMembers(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	set, err := s.stacks(ctx, scan)
	if err != nil {
		return nil, err
	}
	rules := ids(scan.Of(SecurityGroupRuleKind))
	var found []*pb.Resource
	for id := range set.members {
		if slices.Contains(typesWithKinds, id.kind) && !s.mayHoldData(id) || slices.Contains(rules, id.id) {
			continue
		}
		// A stack that stays goes on listing a rule that has gone, which until then had a kind of its own.
		if strings.HasPrefix(id.kind, securityGroupType) && scan.Late(memberKey(id)) {
			continue
		}
		r := activities.NewResource(StackMemberKind, id.id, "")
		r.Key, r.Description, r.Claim.Data = memberKey(id), id.kind, s.mayHoldData(id)
		set.adopt(r, id)
		found = append(found, r)
	}
	return found, nil
}

// observeMembers takes a stack's word for its members.
func (s *Scope) observeMembers(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
	stackIDs := nonEmpty(mapped(resources, func(r *pb.Resource) string { return activities.Fact(r, factStack) }))
	members, err := each(ctx, stackIDs, func(ctx context.Context, id string) ([]member, error) {
		if stack, err := s.describeStack(ctx, id); stack == nil {
			return nil, err
		}
		return s.listMembers(ctx, id)
	})
	sightings := activities.Sightings{}
	for _, m := range members {
		if m.live() {
			sightings[memberKey(m.memberID)] = activities.Sighting{}
		}
	}
	return sightings, err
}
