package eks

import (
	"slices"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/aws"
	"github.com/decom-project/decom/activities/kube"
)

var (
	nodes     = []string{aws.NodeGroupKind, aws.AutoScalingGroupKind, aws.InstanceKind}
	balancers = []string{aws.LoadBalancerKind, aws.ClassicLoadBalancerKind}
	// routes carry traffic to the last, though nothing says that it uses them.
	routes = []string{
		aws.NATGatewayKind, aws.InternetGatewayKind, aws.RouteTableKind, aws.VPCEndpointKind, aws.VPCPeeringKind, aws.NetworkACLKind,
		aws.EgressOnlyGatewayKind, aws.VPNGatewayKind,
	}
	// network is what a stranger may be using, and is held up while strangers cannot be seen.
	network = append([]string{aws.VPCKind, aws.SubnetKind, aws.SecurityGroupKind}, routes...)
	// podsNeed is what pods use until they have stopped.
	podsNeed  = slices.Concat(balancers, []string{aws.StackKind, aws.OIDCProviderKind, aws.DNSRecordKind})
	nodesNeed = append([]string{aws.ControlPlaneKind, aws.VolumeKind, aws.LaunchTemplateKind, aws.InstanceProfileKind, aws.KeyPairKind, aws.LogGroupKind}, routes...)
	// signsOfLife show whether some other cluster has the name of one that has gone.
	signsOfLife = []string{aws.InstanceKind, aws.AutoScalingGroupKind, aws.ClassicLoadBalancerKind, aws.TargetGroupKind}
	// remade is what a controller would make again.
	remade = slices.Concat(balancers, []string{aws.InstanceKind, aws.TargetGroupKind, aws.DNSRecordKind, kube.DrainKind})
)

// entry is one kind's place in a deletion. Most of the order is not here, but
// follows from what each resource holds.
type entry struct {
	kind activities.Kind
	// before are the kinds that wait for this one, whatever it holds.
	before []string
	// mayHold are the kinds that also wait while this one cannot be read.
	mayHold []string
	// vital kinds cannot be skipped, and nothing goes while they cannot be read.
	vital bool
	// ofNodeGroup kinds are read when only one node group goes, too.
	ofNodeGroup bool
}

// ofEKS are the kinds that a cluster on plain instances does not have.
var ofEKS = []string{aws.ControlPlaneKind, aws.NodeGroupKind, aws.FargateProfileKind, aws.CapabilityKind, aws.OIDCProviderKind, aws.LogGroupKind}

// Catalogue describes every kind. They are bound to no cluster, so their functions must not be called.
func Catalogue() []activities.Kind { return kindsOf(aws.NewScope(nil, nil, nil), true) }

// kindsOf lists the kinds of a cluster or of one node group. Preparations of one
// resource run in the order of this list.
func kindsOf(s *aws.Scope, wholeCluster bool) []activities.Kind {
	entries := []entry{
		{kind: s.Inside.Controllers(s.Anchor), before: remade},
		{kind: s.Inside.Drains(s.NodesToDrain), before: podsNeed, mayHold: nodes, ofNodeGroup: true},
		{kind: s.VolumeTies(), mayHold: nodes, ofNodeGroup: true},
		{kind: s.Protections(), ofNodeGroup: true},
		{kind: s.Inside.SourceObjects(s.Balancers)},
		{kind: s.FinalSnapshots()},
		{kind: s.SecurityGroupRules(), mayHold: []string{aws.SecurityGroupKind}, ofNodeGroup: true},
		{kind: s.RoleAttachments(), mayHold: []string{aws.RoleKind}, ofNodeGroup: true},

		{kind: s.ControlPlane(), before: []string{aws.LogGroupKind}, vital: true, ofNodeGroup: true},
		{kind: s.Stacks(), vital: true, ofNodeGroup: true},
		{kind: s.StackMembers(), mayHold: []string{aws.StackKind}, ofNodeGroup: true},
		{kind: s.NodeGroups(), before: nodesNeed, mayHold: append([]string{aws.StackKind}, nodes...), ofNodeGroup: true},
		{kind: s.AutoScalingGroups(), before: nodesNeed, mayHold: nodes, ofNodeGroup: true},
		{kind: s.Instances(), before: nodesNeed, mayHold: slices.Concat(nodes, network, []string{aws.RoleKind}), ofNodeGroup: true},
		{kind: s.FargateProfiles(), before: append([]string{aws.ControlPlaneKind}, routes...)},
		{kind: s.Capabilities(), before: append([]string{aws.ControlPlaneKind}, balancers...)},
		{kind: s.OIDCProviders(), before: []string{aws.ControlPlaneKind}},
		{kind: s.LaunchTemplates()},
		{kind: s.KeyPairs()},
		{kind: s.Roles(), mayHold: []string{aws.StackKind}, ofNodeGroup: true},
		{kind: s.InstanceProfiles()},

		{kind: s.LoadBalancers(), before: routes, mayHold: []string{aws.TargetGroupKind}},
		{kind: s.ClassicLoadBalancers(), before: routes},
		{kind: s.TargetGroups()},
		{kind: s.DNSRecords(), mayHold: balancers},
		{kind: s.NetworkInterfaces(), before: []string{aws.InternetGatewayKind}, mayHold: network, ofNodeGroup: true},
		{kind: s.SecurityGroups(), mayHold: []string{aws.StackKind, aws.VPCKind}, ofNodeGroup: true},

		{kind: s.VPCs(), mayHold: append([]string{aws.StackKind}, network...)},
		{kind: s.Subnets(), mayHold: []string{aws.VPCKind}},
		{kind: s.RouteTables(), mayHold: []string{aws.VPCKind}},
		{kind: s.NetworkACLs(), mayHold: []string{aws.VPCKind}},
		{kind: s.InternetGateways(), mayHold: []string{aws.VPCKind}},
		{kind: s.NATGateways(), before: []string{aws.InternetGatewayKind}, mayHold: network},
		{kind: s.ElasticIPs(), mayHold: []string{aws.VPCKind}},
		{kind: s.EgressOnlyGateways(), mayHold: network},
		{kind: s.VPNGateways(), mayHold: network},
		{kind: s.VPCEndpoints(), mayHold: network},
		{kind: s.VPCPeerings(), mayHold: network},

		{kind: s.Volumes(), ofNodeGroup: true},
		{kind: s.Snapshots()},
		{kind: s.LogGroups()},
		{kind: s.Inside.OperatorResources()},
		{kind: s.Inside.ManagedClusters()},
		{kind: s.OtherClusters(), mayHold: []string{aws.RoleKind}, ofNodeGroup: true},
		{kind: s.Permissions(), ofNodeGroup: true},
	}
	var kinds []activities.Kind
	for _, e := range entries {
		if (wholeCluster || e.ofNodeGroup) && (!s.SelfManaged() || !slices.Contains(ofEKS, e.kind.Name)) {
			// When one group is the target, skipping its kind would report it deleted.
			e.vital = e.vital || !wholeCluster && slices.Contains([]string{aws.NodeGroupKind, aws.AutoScalingGroupKind}, e.kind.Name)
			e.kind.Before, e.kind.MayHold, e.kind.Vital = e.before, append(e.kind.MayHold, e.mayHold...), e.vital
			if s.Absent() && slices.Contains(signsOfLife, e.kind.Name) {
				e.kind.Gate, e.kind.Stake = true, activities.HarmsANamesake
			}
			kinds = append(kinds, s.ForManager(e.kind))
		}
	}
	return kinds
}
