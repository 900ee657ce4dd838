package cloud

// RouteTable is a VPC's main route table or one that subnets are associated with.
type RouteTable struct {
	Meta
	Main bool
}

func (t *RouteTable) delete(w *World) error {
	return w.removeUnlessHeld(t, "routeTable", t.Main || exists(w, func(a *Association) bool { return a.Table == t }))
}

// Route sends a table's outbound traffic to a gateway.
type Route struct {
	Meta
	Table  *RouteTable
	Target Resource
}

// Association ties a subnet to a route table.
type Association struct {
	Meta
	Table  *RouteTable
	Subnet *Subnet
}

// InternetGateway connects the VPC that it is attached to.
type InternetGateway struct{ Meta }

// AttachmentsOfGateway returns the gateway's attachment, if it has one.
func (w *World) AttachmentsOfGateway(g *InternetGateway) []*GatewayAttachment {
	return Where(w, func(a *GatewayAttachment) bool { return a.Gateway == g })
}

func (g *InternetGateway) delete(w *World) error {
	return w.removeUnlessHeld(g, "internetGateway", len(w.AttachmentsOfGateway(g)) > 0)
}

// EgressOnlyGateway gives a VPC's IPv6 addresses a way out.
type EgressOnlyGateway struct{ Meta }

// VPNGateway is a virtual private gateway that is attached to a VPC.
type VPNGateway struct{ Meta }

// GatewayAttachment ties an internet gateway to a VPC.
type GatewayAttachment struct {
	Meta
	Gateway *InternetGateway
}

func (a *GatewayAttachment) delete(w *World) error {
	if exists(w, func(i *Interface) bool { return i.VPC == a.VPC && i.Public }) {
		return refuse(dependencyViolation,
			"Network %s has some mapped public address(es). Please unmap those public address(es) before detaching the gateway.", a.VPC.ID)
	}
	w.remove(a)
	return nil
}

// NATGateway gives private subnets a way out.
type NATGateway struct {
	Meta
	Subnet  *Subnet
	Address *Address
}

func (n *NATGateway) delete(w *World) error {
	w.removeAfter(natGatewayTime, n)
	return nil
}

// Address is an Elastic IP. Its ID is the address, and its APIID the allocation.
type Address struct {
	Meta
	// BorderGroup is a Local Zone's, or empty for the region's own.
	BorderGroup string
}

// HoldersOf returns the NAT gateway that holds an address, if one does.
func (w *World) HoldersOf(a *Address) []*NATGateway {
	return Where(w, func(n *NATGateway) bool { return n.Address == a })
}

func (a *Address) delete(w *World) error {
	if len(w.HoldersOf(a)) > 0 {
		return refuse("InvalidIPAddress.InUse", "Address %s is in use.", a.ID)
	}
	w.remove(a)
	return nil
}

// Endpoint is a VPC endpoint: of the interface type if it has groups, else a gateway.
type Endpoint struct {
	Meta
	Service string
	Groups  []*SecurityGroup
}

func (e *Endpoint) delete(w *World) error {
	if len(e.Groups) == 0 {
		w.remove(e)
	} else {
		w.removeAfter(endpointTime, e)
	}
	return nil
}

// Peering connects its VPC to another.
type Peering struct {
	Meta
	Accepter *VPC
}
