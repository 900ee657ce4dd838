package scenario

import (
	"cmp"
	"fmt"
	"path"
	"time"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

// Resource is one thing beside the clusters. Its label says whose it is:
// shop/leak belongs to the cluster labelled shop, whatever its tags claim.
type Resource struct {
	Placement
	Kind string `json:"kind"`
	// Name is the last part of its label unless set.
	Name string `json:"name"`
	// Count makes that many, labelled LABEL/1 and so on, and numbered in their names. Of is numbered too.
	Count int `json:"count"`
	// Network is the label of a network or a cluster; Groups are security groups' labels.
	Network   string            `json:"network"`
	Groups    []string          `json:"groups"`
	Tags      map[string]string `json:"tags"`
	Protected bool              `json:"protected"`
	Hidden    bool              `json:"hidden"`

	// These are an instance's. One that was stopped and started shows a new launch time.
	Spot          bool `json:"spot"`
	StopProtected bool `json:"stopProtected"`
	Restarted     bool `json:"restarted"`

	// BorderGroup puts an address in a Local Zone.
	BorderGroup string `json:"borderGroup"`
	// Requester and Description make an interface a service's.
	Requester   string `json:"requester"`
	Description string `json:"description"`
	// Of is the label of a rule's group, a policy's or profile's role, or a target group's balancer.
	Of string `json:"of"`
	// Peer is the label of the group that a rule names, or the network that accepts a peering.
	Peer   string `json:"peer"`
	Egress bool   `json:"egress"`

	// Backends is the label of the instances behind a classic balancer or a target group.
	Backends string `json:"backends"`
	// Publication places records, which point at the balancer Of.
	Publication

	// Holds maps a stack's logical ids to the labels of things built elsewhere.
	Holds   map[string]string `json:"holds"`
	Members map[string]Member `json:"members"`
	Imports []string          `json:"imports"`
}

func (b *Builder) addResource(label string, spec Resource) {
	b.place(spec.Placement, day)
	spec.Name = cmp.Or(spec.Name, path.Base(label))
	if spec.Count > 0 {
		one := spec
		for n := 1; n <= spec.Count; n++ {
			one.Name, one.Count = fmt.Sprint(spec.Name, "-", n), 0
			if spec.Of != "" {
				one.Of = fmt.Sprint(spec.Of, "/", n)
			}
			b.addResource(fmt.Sprint(label, "/", n), one)
		}
		return
	}
	r := b.addKind(label, spec, b.groups(spec.Groups))
	if r == nil {
		return
	}
	tagged(r, spec.Tags).Info().Hidden = spec.Hidden
	if spec.Protected {
		if protectable := lookup[cloud.Protectable](b, label); protectable != nil {
			protectable.Protect(true)
			cloud.AcceptSettings(protectable)
		}
	}
}

// groups leaves out a label that names no group, after reporting it.
func (b *Builder) groups(labels []string) (groups []*cloud.SecurityGroup) {
	for _, label := range labels {
		if g := lookup[*cloud.SecurityGroup](b, label); g != nil {
			groups = append(groups, g)
		}
	}
	return groups
}

// addKind returns the resource that takes the tags. It is nil for records, and after a mistake.
func (b *Builder) addKind(label string, spec Resource, groups []*cloud.SecurityGroup) cloud.Resource {
	switch spec.Kind {
	case "network":
		b.networks[label] = b.addNetwork(b.byHand(label, spec.Name), spec.Tags)
		return b.networks[label].vpc
	case "stack":
		return b.addForeignStack(label, spec)
	case "rule":
		group, peer := lookup[*cloud.SecurityGroup](b, spec.Of), lookup[*cloud.SecurityGroup](b, spec.Peer)
		if group == nil || peer == nil {
			return nil
		}
		return b.addRule(label, group, peer, spec.Egress, cloud.Ports{Protocol: "tcp", From: 5432, To: 5432})
	case "policy", "inlinePolicy", "instanceProfile":
		return b.addRoleExtra(label, spec)
	case "role":
		return add(b, &cloud.Role{Meta: b.iam(label, "Role", "role", spec.Name), TrustPolicy: trustService("ec2")})
	case "launchTemplate":
		return b.addLaunchTemplate(label, spec.Name)
	case "keyPair":
		key := add(b, &cloud.KeyPair{Meta: b.ec2(label, "KeyPair", "key", nil)})
		key.Name = spec.Name
		return key
	case "address":
		address := b.addAddress(label, len(b.labels)+1<<15)
		address.BorderGroup = spec.BorderGroup
		return address
	case "volume":
		return b.addVolume(label)
	case "logGroup":
		return b.addLogGroup(label, spec.Name)
	case "zone":
		return b.addZone(label, spec.Name)
	case "records":
		b.addRecords(label, spec.Name, "ingress/"+appNamespace+"/"+spec.Name, spec.Publication, lookup[*cloud.LoadBalancer](b, spec.Of))
		return nil
	}
	return b.addInNetwork(label, spec, groups)
}

func (b *Builder) addInNetwork(label string, spec Resource, groups []*cloud.SecurityGroup) cloud.Resource {
	if spec.Network == "" {
		b.failf("%s: kind %q is unknown, or needs a network", label, spec.Kind)
		return nil
	}
	n := b.network(spec.Network)
	switch spec.Kind {
	case "securityGroup":
		return b.addGroup(label, spec.Name, cmp.Or(spec.Description, spec.Name), n.vpc)
	case "instance":
		i := b.addInstance(label, n.private[0], groups)
		if spec.Restarted {
			i.Restarted = cmp.Or(b.world.Built, time.Now())
		}
		i.StopProtected, i.Spot = spec.StopProtected, spec.Spot
		cloud.AcceptSettings(i)
		return i
	case "autoScalingGroup":
		template := b.addLaunchTemplate(label+"-template", spec.Name)
		g := tagged(b.addScaling(label, spec.Name, n, template, launchSpec{groups: groups}), spec.Tags)
		scaleUp(g, usualNodes)
		return g
	case "interface":
		i := b.addInterface(label, n.private[0], spec.Description, groups...)
		i.Requester = spec.Requester
		if i.Requester == "amazon-rds" {
			i.Database = spec.Name
		}
		return i
	case "cniInterface":
		return b.addCNIInterface(label, "i-0"+b.world.Hex(label+"/dead-node", 16), n.private[0], groups)
	case "peering":
		return add(b, &cloud.Peering{Meta: b.ec2(label, "VPCPeeringConnection", "pcx", n.vpc), Accepter: b.network(spec.Peer).vpc})
	case "endpoint":
		return b.addEndpoint(label, spec.Name, n, groups...)
	case "guardDuty":
		mark := tags{"GuardDutyManaged": "true"}
		group := b.addGroup(label+"/group", "GuardDutyManagedSecurityGroup-"+n.vpc.ID, "Associated with VPC-"+n.vpc.ID, n.vpc)
		return tagged(b.addEndpoint(label, "guardduty-data", n, tagged(group, mark)), mark)
	case "egressOnlyGateway":
		return add(b, &cloud.EgressOnlyGateway{Meta: b.ec2(label, "EgressOnlyInternetGateway", "eigw", n.vpc)})
	case "vpnGateway":
		return add(b, &cloud.VPNGateway{Meta: b.ec2(label, "VPNGateway", "vgw", n.vpc)})
	case "networkAcl":
		n.private[0].ACL = add(b, &cloud.NetworkACL{Meta: b.ec2(label, "NetworkAcl", "acl", n.vpc)})
		return n.private[0].ACL
	case "classicBalancer", "networkBalancer", "applicationBalancer":
		return b.addBalancer(label, spec, n, groups)
	case "targetGroup":
		g := b.addTargetGroup(label, spec.Name, n, nil, spec.Backends)
		if spec.Of != "" {
			g.Balancer = lookup[*cloud.LoadBalancer](b, spec.Of)
		}
		return g
	}
	b.failf("%s: kind %q is unknown", label, spec.Kind)
	return nil
}

func (b *Builder) addForeignStack(label string, spec Resource) cloud.Resource {
	s := b.addStack(label, spec.Name, spec.Tags)
	s.Imports = spec.Imports
	for _, logicalID := range sortedKeys(spec.Holds) {
		if held := lookup[cloud.Resource](b, spec.Holds[logicalID]); held != nil {
			s.adopt(logicalID, held)
		}
	}
	s.addMembers(spec.Members)
	s.finish("")
	return s.Stack
}

func (b *Builder) addRoleExtra(label string, spec Resource) cloud.Resource {
	if spec.Kind == "instanceProfile" && spec.Of == "" {
		return b.addEmptyProfile(label, spec.Name)
	}
	role := lookup[*cloud.Role](b, spec.Of)
	switch {
	case role == nil:
		return nil
	case spec.Kind == "instanceProfile":
		return b.addProfile(label, spec.Name, role)
	case spec.Kind == "inlinePolicy":
		return b.attach(label, role, cloud.InlinePolicy, spec.Name)
	}
	a := b.attach(label, role, cloud.ManagedPolicy, spec.Name)
	a.PolicyARN = role.Scope.ARN("iam", "policy/"+spec.Name)
	return a
}
