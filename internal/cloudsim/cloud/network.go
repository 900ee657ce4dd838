package cloud

import "slices"

// VPC is a network.
type VPC struct {
	Meta
	CIDR string
}

func (v *VPC) delete(w *World) error {
	// What has a parent goes with it: the default group, the main route table.
	held := exists(w, func(r Resource) bool { return r.Info().VPC == v && r.Info().Parent == nil }) ||
		exists(w, func(p *Peering) bool { return p.Accepter == v })
	return w.removeUnlessHeld(v, "vpc", held)
}

func (w *World) removeUnlessHeld(r Resource, noun string, held bool) error {
	if held {
		return refuse(dependencyViolation, "The %s '%s' has dependencies and cannot be deleted.", noun, r.Info().ID)
	}
	w.remove(r)
	return nil
}

// Subnet is a part of a VPC in one zone.
type Subnet struct {
	Meta
	Zone, CIDR string
	Public     bool
	ACL        *NetworkACL
}

func (s *Subnet) delete(w *World) error {
	return w.removeUnlessHeld(s, "subnet", exists(w, func(i *Interface) bool { return i.Subnet == s }))
}

// NetworkACL filters the traffic of the subnets that name it.
type NetworkACL struct {
	Meta
	Default bool
}

// SubnetsOf returns the subnets associated with a network ACL.
func (w *World) SubnetsOf(acl *NetworkACL) []*Subnet {
	return Where(w, func(s *Subnet) bool { return s.ACL == acl })
}

func (acl *NetworkACL) delete(w *World) error {
	if acl.Default {
		return refuse("InvalidParameterValue", "cannot delete default network ACL %s", acl.ID)
	}
	return w.removeUnlessHeld(acl, "networkAcl", len(w.SubnetsOf(acl)) > 0)
}

// Interface is an elastic network interface.
type Interface struct {
	Meta
	Subnet      *Subnet
	Groups      []*SecurityGroup
	Description string
	// Kind is EC2's interface type, such as nat_gateway.
	Kind string
	// Requester is the service that manages it, if one does.
	Requester string
	// Database is the RDS instance that it belongs to, if it does.
	Database    string
	Instance    *Instance
	DeviceIndex int
	Public      bool
}

// Attached reports whether the interface is in use.
func (i *Interface) Attached() bool { return i.Instance != nil || i.Requester != "" }

func (i *Interface) delete(w *World) error {
	if !i.Attached() {
		w.remove(i)
		return nil
	}
	code := "InvalidNetworkInterface.InUse"
	if w.Quirks.InterfaceInUseIsInvalidParameter {
		code = "InvalidParameterValue"
	}
	return refuse(code, "Network interface '%s' is currently in use.", i.ID)
}

// InterfacesOf returns the interfaces that go with a resource.
func (w *World) InterfacesOf(parent Resource) []*Interface {
	return Where(w, func(i *Interface) bool { return i.Parent == parent })
}

// SecurityGroup is a set of rules.
type SecurityGroup struct {
	Meta
	Description string
	// Rules include those that have been revoked.
	Rules []*Rule
}

func (g *SecurityGroup) delete(w *World) error {
	if g.Name == "default" {
		return refuse("CannotDelete", "the specified group: %q name: \"default\" cannot be deleted by a user", g.ID)
	}
	held := exists(w, func(i *Interface) bool { return slices.Contains(i.Groups, g) }) ||
		exists(w, func(r *Rule) bool { return r.Peer == g && r.Group != g })
	if held {
		return refuse(dependencyViolation, "resource %s has a dependent object", g.ID)
	}
	w.remove(g)
	return nil
}

// Rule allows traffic between a group and a peer group or an address range.
type Rule struct {
	Meta
	Group, Peer *SecurityGroup
	CIDR        string
	Egress      bool
	Description string
	Ports
}

// Ports is a protocol and a range of ports.
type Ports struct {
	Protocol string
	From, To int
}

// AllTraffic is every protocol and port.
var AllTraffic = Ports{"-1", -1, -1}

// RulesOf returns the group's rules in one direction.
func (g *SecurityGroup) RulesOf(egress bool) []*Rule {
	return slices.DeleteFunc(slices.Clone(g.Rules), func(r *Rule) bool { return r.Gone || r.Egress != egress })
}
