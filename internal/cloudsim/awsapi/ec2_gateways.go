package awsapi

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

var internetGateways = ec2Kind[*cloud.InternetGateway]{
	set: "internetGatewaySet", idParam: "InternetGatewayId", idFilter: "internet-gateway-id", notFoundCode: "InvalidInternetGatewayID.NotFound",
	filters: filters[*cloud.InternetGateway]{
		"attachment.vpc-id": func(w *cloud.World, g *cloud.InternetGateway) []string { return each(w.AttachmentsOfGateway(g), vpcOf) },
	},
	encode: func(w *cloud.World, g *cloud.InternetGateway) document {
		return join(text("internetGatewayId", g.ID), text("ownerId", g.Account), tagItems(g.Tags),
			items("attachmentSet", w.AttachmentsOfGateway(g), func(a *cloud.GatewayAttachment) document {
				return text("vpcId", a.VPC.ID) + text("state", available)
			}))
	},
}

func detachInternetGateway(r *request) (document, error) {
	g, err := internetGateways.one(r)
	if err != nil {
		return "", err
	}
	for _, a := range r.world.AttachmentsOfGateway(g) {
		if a.VPC.ID == r.get("VpcId") {
			return boolean("return", true), r.world.Delete(a)
		}
	}
	return "", cloud.Invalid("Gateway.NotAttached", "resource %s is not attached to network %s", g.ID, r.get("VpcId"))
}

// EC2 filters these by their tags alone.
var egressOnlyGateways = ec2Kind[*cloud.EgressOnlyGateway]{
	set: "egressOnlyInternetGatewaySet", idParam: "EgressOnlyInternetGatewayId", notFoundCode: "InvalidGatewayID.NotFound",
	pageSizes: [2]int{5, 255},
	encode: func(_ *cloud.World, g *cloud.EgressOnlyGateway) document {
		return join(text("egressOnlyInternetGatewayId", g.ID), tagItems(g.Tags),
			element("attachmentSet", element("item", text("vpcId", g.VPC.ID), text("state", "attached"))))
	},
}

var vpnGateways = ec2Kind[*cloud.VPNGateway]{
	set: "vpnGatewaySet", idParam: "VpnGatewayId", idFilter: "vpn-gateway-id", notFoundCode: "InvalidVpnGatewayID.NotFound",
	filters: filters[*cloud.VPNGateway]{"attachment.vpc-id": field(func(g *cloud.VPNGateway) string { return g.VPC.ID })},
	encode: func(_ *cloud.World, g *cloud.VPNGateway) document {
		return join(text("vpnGatewayId", g.ID), text("state", "available"), tagItems(g.Tags),
			element("attachments", element("item", text("vpcId", g.VPC.ID), text("state", "attached"))))
	},
}

var addresses = ec2Kind[*cloud.Address]{
	set: "addressesSet", idParam: "AllocationId", idFilter: "allocation-id", notFoundCode: "InvalidAllocationID.NotFound",
	nameParam: "PublicIp", nameNotFoundCode: "InvalidAddress.NotFound",
	filters: filters[*cloud.Address]{
		"public-ip":            field(nameOf[*cloud.Address]),
		"network-interface-id": func(w *cloud.World, a *cloud.Address) []string { return each(interfacesAt(w, a), idOf) },
	},
	encode: func(w *cloud.World, a *cloud.Address) document {
		fields := join(text("allocationId", a.APIID), text("publicIp", a.ID), text("domain", "vpc"), tagItems(a.Tags),
			text("networkBorderGroup", cmp.Or(a.BorderGroup, a.Region)))
		for _, i := range interfacesAt(w, a) {
			fields += text("networkInterfaceId", i.ID) + text("associationId", strings.Replace(i.ID, "eni", "eipassoc", 1))
		}
		return fields
	},
}

func releaseAddress(r *request) (document, error) {
	if a, err := addresses.one(r); err == nil && cmp.Or(r.get("NetworkBorderGroup"), a.Region) != cmp.Or(a.BorderGroup, a.Region) {
		return "", cloud.Invalid("InvalidAddress.NotFound", "Address '%s' not found.", a.ID)
	}
	return addresses.delete(r)
}

func interfacesAt(w *cloud.World, a *cloud.Address) []*cloud.Interface {
	if holders := w.HoldersOf(a); len(holders) > 0 {
		return w.InterfacesOf(holders[0])
	}
	return nil
}

var associations = ec2Kind[*cloud.Association]{idParam: "AssociationId", notFoundCode: "InvalidAssociationID.NotFound"}

var networkACLs = ec2Kind[*cloud.NetworkACL]{
	set: "networkAclSet", idParam: "NetworkAclId", idFilter: "network-acl-id", notFoundCode: "InvalidNetworkAclID.NotFound",
	filters: filters[*cloud.NetworkACL]{
		"vpc-id":                field(vpcOf[*cloud.NetworkACL]),
		"default":               field(func(acl *cloud.NetworkACL) string { return strconv.FormatBool(acl.Default) }),
		"association.subnet-id": func(w *cloud.World, acl *cloud.NetworkACL) []string { return each(w.SubnetsOf(acl), idOf) },
	},
	encode: func(w *cloud.World, acl *cloud.NetworkACL) document {
		return join(text("networkAclId", acl.ID), text("vpcId", acl.VPC.ID), text("ownerId", acl.Account), boolean("default", acl.Default),
			tagItems(acl.Tags), items("associationSet", w.SubnetsOf(acl), func(s *cloud.Subnet) document {
				return join(text("networkAclAssociationId", strings.Replace(s.ID, "subnet", "aclassoc", 1)),
					text("networkAclId", acl.ID), text("subnetId", s.ID))
			}))
	},
}

// deleteEndpoints succeeds as a call, and lists what it could not delete.
func deleteEndpoints(r *request) (document, error) {
	var unsuccessful []document
	for _, id := range r.list("VpcEndpointId") {
		found, err := endpoints.byIDs(r, id)
		if err == nil {
			err = r.world.Delete(found[0])
		}
		if err != nil {
			e := cloud.AsError(err)
			unsuccessful = append(unsuccessful,
				element("item", text("resourceId", id), element("error", text("code", e.Code), text("message", e.Message))))
		}
	}
	return element("unsuccessful", unsuccessful...), nil
}
