package scenario

import (
	"fmt"
	"strings"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

const anywhere = "0.0.0.0/0"

var https = cloud.Ports{Protocol: "tcp", From: 443, To: 443}

type network struct {
	vpc             *cloud.VPC
	acl             *cloud.NetworkACL
	public, private []*cloud.Subnet
}

// network returns the network that a block made, or the one a cluster is in.
func (b *Builder) network(label string) *network {
	b.ensure(label)
	if b.networks[label] == nil {
		b.failf("%q is neither a network nor a cluster", label)
		// A placeholder lets building go on, to report further mistakes.
		b.networks[label] = b.addNetwork(b.byHand(label+"/placeholder", label), nil)
	}
	return b.networks[label]
}

// addVPC builds a network without subnets, and attaches an internet gateway.
func (b *Builder) addVPC(s *stack, networkTags tags) (*network, *cloud.GatewayAttachment) {
	vpc := member(s, add(b, &cloud.VPC{Meta: b.ec2(s.at("VPC"), "VPC", "vpc", nil), CIDR: "192.168.0.0/16"}))
	tagged(vpc, networkTags, tags{"Name": s.name + "/VPC"})
	b.addGroup(s.at("VPC/default-group"), "default", "default VPC security group", vpc).Parent = vpc
	add(b, &cloud.RouteTable{Meta: b.ec2(s.at("VPC/main-table"), "RouteTable", "rtb", vpc), Main: true}).Parent = vpc

	gateway := member(s, add(b, &cloud.InternetGateway{Meta: b.ec2(s.at("InternetGateway"), "InternetGateway", "igw", nil)}))
	attachment := member(s, add(b, &cloud.GatewayAttachment{
		Meta: b.meta(s.at("VPCGatewayAttachment"), "AWS::EC2::VPCGatewayAttachment", "IGW|"+vpc.ID), Gateway: gateway,
	}), vpc, gateway)
	attachment.VPC = vpc

	n := &network{vpc: vpc, acl: add(b, &cloud.NetworkACL{Meta: b.ec2(s.at("VPC/default-acl"), "NetworkAcl", "acl", vpc), Default: true})}
	n.acl.Parent = vpc
	return n, attachment
}

// addNetwork builds eksctl's usual network: two zones and a single NAT gateway.
func (b *Builder) addNetwork(s *stack, networkTags tags) *network {
	n, attachment := b.addVPC(s, networkTags)
	vpc, gateway := n.vpc, attachment.Gateway
	table := b.addRouteTable(s, vpc, "PublicRouteTable", "PublicSubnetRoute", gateway, attachment)
	for _, zone := range []string{"a", "b"} {
		n.public = append(n.public, tagged(b.addSubnet(s, n, table, "Public", zone), networkTags, tags{"kubernetes.io/role/elb": "1"}))
	}
	address := member(s, b.addAddress(s.at("NATIP"), vpc.Serial))
	nat := member(s, add(b, &cloud.NATGateway{
		Meta: b.ec2(s.at("NATGateway"), "NatGateway", "nat", vpc), Subnet: n.public[0], Address: address,
	}), address, n.public[0])
	natInterface := b.addServiceInterface(nat, n.public[0], "amazon-aws", "Interface for NAT Gateway "+nat.ID)
	natInterface.Kind, natInterface.Public = "nat_gateway", true

	for _, zone := range []string{"a", "b"} {
		table := b.addRouteTable(s, vpc, "PrivateRouteTable"+b.zoneID(zone), "NATPrivateSubnetRoute"+b.zoneID(zone), nat, nat)
		n.private = append(n.private, tagged(b.addSubnet(s, n, table, "Private", zone), networkTags, tags{"kubernetes.io/role/internal-elb": "1"}))
	}
	return n
}

// zoneID is a zone as it appears in logical ids, such as USWEST2A.
func (b *Builder) zoneID(zone string) string {
	return strings.ToUpper(strings.ReplaceAll(b.scope.Region+zone, "-", ""))
}

func (b *Builder) addRouteTable(s *stack, vpc *cloud.VPC, tableID, routeID string, target, needs cloud.Resource) *cloud.RouteTable {
	table := member(s, add(b, &cloud.RouteTable{Meta: b.ec2(s.at(tableID), "RouteTable", "rtb", vpc)}), vpc)
	member(s, add(b, &cloud.Route{
		Meta: b.meta(s.at(routeID), "AWS::EC2::Route", table.ID+"|"+anywhere), Table: table, Target: target,
	}), table, needs).Parent = table
	return table
}

func (b *Builder) addSubnet(s *stack, n *network, table *cloud.RouteTable, topology, zone string) *cloud.Subnet {
	suffix := topology + b.zoneID(zone)
	subnet := member(s, add(b, &cloud.Subnet{
		Meta: b.ec2(s.at("Subnet"+suffix), "Subnet", "subnet", n.vpc), Zone: b.scope.Region + zone,
		CIDR: fmt.Sprintf("192.168.%d.0/19", 32*(len(n.public)+len(n.private))), Public: topology == "Public", ACL: n.acl,
	}), n.vpc)
	member(s, add(b, &cloud.Association{
		Meta: b.ec2(s.at("RouteTableAssociation"+suffix), "SubnetRouteTableAssociation", "rtbassoc", nil), Table: table, Subnet: subnet,
	}), table, subnet).Parent = subnet
	return subnet
}

// addEndpoint adds an interface endpoint if there are groups, or else a gateway endpoint.
func (b *Builder) addEndpoint(label, service string, n *network, groups ...*cloud.SecurityGroup) *cloud.Endpoint {
	e := add(b, &cloud.Endpoint{
		Meta: b.ec2(label, "VPCEndpoint", "vpce", n.vpc), Service: "com.amazonaws." + b.scope.Region + "." + service, Groups: groups,
	})
	if len(groups) > 0 {
		for _, subnet := range n.private {
			b.addServiceInterface(e, subnet, "amazon-aws", "VPC Endpoint Interface "+e.ID, groups...).Kind = "vpc_endpoint"
		}
	}
	return e
}

func (b *Builder) addInterface(label string, subnet *cloud.Subnet, description string, groups ...*cloud.SecurityGroup) *cloud.Interface {
	return add(b, &cloud.Interface{
		Meta:   b.ec2(label, "NetworkInterface", "eni", subnet.VPC),
		Subnet: subnet, Groups: groups, Description: description, Kind: "interface",
	})
}

// addServiceInterface adds an interface that a service keeps for one of its resources.
func (b *Builder) addServiceInterface(parent cloud.Resource, subnet *cloud.Subnet, requester, description string, groups ...*cloud.SecurityGroup) *cloud.Interface {
	i := b.addInterface(parent.Info().Label+"/interface-"+subnet.Zone, subnet, description, groups...)
	i.Parent, i.Requester = parent, requester
	return i
}

// addCNIInterface adds an interface as the VPC CNI makes one when it has not been told its cluster's name.
func (b *Builder) addCNIInterface(label, instanceID string, subnet *cloud.Subnet, groups []*cloud.SecurityGroup) *cloud.Interface {
	return tagged(b.addInterface(label, subnet, "aws-K8S-"+instanceID, groups...), tags{"node.k8s.amazonaws.com/instance_id": instanceID})
}

func (b *Builder) addGroup(label, name, description string, vpc *cloud.VPC) *cloud.SecurityGroup {
	g := add(b, &cloud.SecurityGroup{Meta: b.ec2(label, "SecurityGroup", "sg", vpc), Description: description})
	g.Name = name
	b.addRule(label+"/egress", g, nil, true, cloud.AllTraffic)
	return g
}

// addRule allows traffic with a peer group, or with anywhere if the peer is nil.
func (b *Builder) addRule(label string, group, peer *cloud.SecurityGroup, egress bool, ports cloud.Ports) *cloud.Rule {
	kind := "SecurityGroupIngress"
	if egress {
		kind = "SecurityGroupEgress"
	}
	rule := add(b, &cloud.Rule{Meta: b.ec2(label, kind, "sgr", nil), Group: group, Peer: peer, Egress: egress, Ports: ports})
	group.Rules = append(group.Rules, rule)
	rule.Parent = group
	if peer == nil {
		rule.CIDR = anywhere
	}
	return rule
}

func (s *stack) addGroup(logicalID, description string, vpc *cloud.VPC) *cloud.SecurityGroup {
	g := s.b.addGroup(s.at(logicalID), s.nameFor(logicalID), description, vpc)
	return tagged(member(s, g, vpc), tags{"Name": s.name + "/" + logicalID})
}

func (s *stack) addRule(logicalID string, group, peer *cloud.SecurityGroup, egress bool, ports cloud.Ports) {
	member(s, s.b.addRule(s.at(logicalID), group, peer, egress, ports), group, peer)
}

func subnetIDs(subnets []*cloud.Subnet) string {
	var ids []string
	for _, subnet := range subnets {
		ids = append(ids, subnet.ID)
	}
	return strings.Join(ids, ",")
}

func (b *Builder) addAddress(label string, number int) *cloud.Address {
	m := b.ec2(label, "EIP", "eipalloc", nil)
	publicIP := fmt.Sprint("198.18.", number/256%256, ".", number%256)
	m.APIID, m.ID, m.Name = m.ID, publicIP, publicIP
	return add(b, &cloud.Address{Meta: m})
}
