package awsapi

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

var instances = ec2Kind[*cloud.Instance]{
	set: "reservationSet", idParam: "InstanceId", idFilter: "instance-id", notFoundCode: "InvalidInstanceID.NotFound",
	listedWhenGone: true,
	filters: filters[*cloud.Instance]{
		"instance-state-name":      field(func(i *cloud.Instance) string { return stateOf(i).name }),
		"vpc-id":                   whileAlive(func(i *cloud.Instance) []string { return []string{i.VPC.ID} }),
		"subnet-id":                whileAlive(func(i *cloud.Instance) []string { return []string{i.Subnet.ID} }),
		"instance.group-id":        whileAlive(func(i *cloud.Instance) []string { return each(i.Groups, idOf) }),
		"iam-instance-profile.arn": whileAlive(profileARNs),
	},
	encode: encodeReservation,
}

// whileAlive is for what a terminated instance no longer shows.
func whileAlive(values func(*cloud.Instance) []string) func(*cloud.World, *cloud.Instance) []string {
	return func(_ *cloud.World, i *cloud.Instance) []string {
		if i.Gone {
			return nil
		}
		return values(i)
	}
}

func profileARNs(i *cloud.Instance) []string {
	if i.Profile == nil {
		return nil
	}
	return []string{i.Profile.ARN}
}

type instanceState struct {
	code int
	name string
}

func stateOf(i *cloud.Instance) instanceState {
	switch {
	case i.Gone:
		return instanceState{48, "terminated"}
	case i.Deleting:
		return instanceState{32, "shutting-down"}
	}
	return instanceState{16, "running"}
}

func (s instanceState) encode(name string) document {
	return element(name, number("code", s.code), text("name", s.name))
}

func encodeReservation(w *cloud.World, i *cloud.Instance) document {
	instance := join(text("instanceId", i.ID), text("instanceType", "m5.large"), stateOf(i).encode("instanceState"),
		timestamp("launchTime", cmp.Or(i.Restarted, i.Created)), element("placement", text("availabilityZone", i.Subnet.Zone)),
		when(i.Spot, text("instanceLifecycle", "spot")), when(i.KeyName != "", text("keyName", i.KeyName)), tagItems(i.Tags), operator(i.Hidden))
	if !i.Gone {
		instance += join(text("vpcId", i.VPC.ID), text("subnetId", i.Subnet.ID), text("privateDnsName", i.Name), groupSet(i.Groups),
			text("rootDeviceName", cloud.RootDevice), text("rootDeviceType", "ebs"), blockDevices(w, i),
			items("networkInterfaceSet", w.InterfacesOf(i), interfaceFields),
			when(i.Profile != nil, element("iamInstanceProfile", text("arn", strings.Join(profileARNs(i), "")))))
	}
	return join(text("reservationId", "r"+strings.TrimPrefix(i.ID, "i")), text("ownerId", i.Account),
		element("instancesSet", element("item", instance)))
}

func operator(hidden bool) document {
	return element("operator", boolean("managed", hidden), boolean("hiddenByDefault", hidden), when(hidden, text("principal", "eks.amazonaws.com")))
}

func groupSet(groups []*cloud.SecurityGroup) document {
	return items("groupSet", groups, func(g *cloud.SecurityGroup) document { return text("groupId", g.ID) + text("groupName", g.Name) })
}

func protectionsOf(i *cloud.Instance) map[string]*bool {
	return map[string]*bool{"disableApiTermination": &i.Protected, "disableApiStop": &i.StopProtected}
}

func describeInstanceAttribute(r *request) (document, error) {
	i, err := instances.one(r)
	if err != nil {
		return "", err
	}
	attribute := r.get("Attribute")
	on := protectionsOf(i)[attribute]
	if on == nil {
		return "", cloud.Unknown(invalidValue, "the attribute '%s'", attribute)
	}
	return text("instanceId", i.ID) + element(attribute, boolean("value", *on)), nil
}

func modifyInstanceAttribute(r *request) (document, error) {
	i, err := instances.one(r)
	if err != nil {
		return "", err
	}
	values := map[string]string{"disableApiTermination": r.get("DisableApiTermination.Value"), "disableApiStop": r.get("DisableApiStop.Value")}
	values[r.get("Attribute")] = r.get("Value")
	maps.DeleteFunc(values, func(attribute, value string) bool { return value == "" || protectionsOf(i)[attribute] == nil })
	switch {
	case len(values) > 1:
		return "", cloud.Invalid("InvalidParameterCombination", "Fields for multiple attribute types specified")
	case len(values) == 0 && !r.hasPrefix("BlockDeviceMapping."):
		return "", cloud.Unknown(invalidValue, "any attribute but the block devices and the two protections")
	}
	for attribute, value := range values {
		*protectionsOf(i)[attribute] = value == "true"
	}
	return boolean("return", true), modifyBlockDevices(r, i)
}

// A protected instance fails the call and spares only its own zone.
func terminateInstances(r *request) (document, error) {
	found, err := instances.byIDs(r, r.list("InstanceId")...)
	if err != nil {
		return "", err
	}
	var changes []document
	for _, i := range found {
		spared := slices.ContainsFunc(found, func(other *cloud.Instance) bool {
			return other.Protection() != "" && other.Subnet.Zone == i.Subnet.Zone
		})
		if spared && i.Protection() == "" {
			continue
		}
		previous := stateOf(i)
		err = errors.Join(err, r.world.Delete(i))
		changes = append(changes, element("item", text("instanceId", i.ID), previous.encode("previousState"), stateOf(i).encode("currentState")))
	}
	return element("instancesSet", changes...), err
}

var interfaces = ec2Kind[*cloud.Interface]{
	set: "networkInterfaceSet", idParam: "NetworkInterfaceId", idFilter: "network-interface-id",
	notFoundCode: "InvalidNetworkInterfaceID.NotFound",
	filters: filters[*cloud.Interface]{
		"vpc-id":                 field(vpcOf[*cloud.Interface]),
		"subnet-id":              field(func(i *cloud.Interface) string { return i.Subnet.ID }),
		"description":            field(func(i *cloud.Interface) string { return i.Description }),
		"interface-type":         field(func(i *cloud.Interface) string { return i.Kind }),
		"status":                 field(interfaceStatus),
		"attachment.instance-id": field(attachedInstance),
		"group-id":               func(_ *cloud.World, i *cloud.Interface) []string { return each(i.Groups, idOf) },
	},
	encode: func(_ *cloud.World, i *cloud.Interface) document {
		return join(interfaceFields(i), text("availabilityZone", i.Subnet.Zone), text("requesterId", i.Requester),
			boolean("requesterManaged", i.Requester != ""), tagItems(i.Tags), operator(i.Hidden))
	},
}

func interfaceStatus(i *cloud.Interface) string {
	if i.Attached() {
		return "in-use"
	}
	return "available"
}

func attachedInstance(i *cloud.Interface) string {
	if i.Instance == nil {
		return ""
	}
	return i.Instance.ID
}

func interfaceFields(i *cloud.Interface) document {
	attachment, owner := "ela-attach", "amazon-aws"
	if i.Instance != nil {
		attachment, owner = "eni-attach", i.Account
	}
	return join(text("networkInterfaceId", i.ID), text("vpcId", i.VPC.ID), text("subnetId", i.Subnet.ID), text("ownerId", i.Account),
		element("description", escaped(i.Description)), text("interfaceType", i.Kind), text("status", interfaceStatus(i)), groupSet(i.Groups),
		when(i.Public, element("association", text("publicIp", "203.0.113.10"))),
		when(i.Attached(), element("attachment", text("attachmentId", attachment+strings.TrimPrefix(i.ID, "eni")),
			text("instanceId", attachedInstance(i)), text("instanceOwnerId", owner), number("deviceIndex", i.DeviceIndex),
			text("status", "attached"), timestamp("attachTime", i.Created), boolean("deleteOnTermination", i.Instance != nil))))
}
