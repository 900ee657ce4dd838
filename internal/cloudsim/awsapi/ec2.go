package awsapi

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

const (
	filterParams  = " Filter.N.Name Filter.N.Value.N"
	listingParams = filterParams + " MaxResults NextToken"
	revokeParams  = `SecurityGroupRuleId.N IpPermissions.N.IpProtocol IpPermissions.N.FromPort IpPermissions.N.ToPort
		IpPermissions.N.Groups.N.GroupId IpPermissions.N.Groups.N.UserId IpPermissions.N.Groups.N.Description
		IpPermissions.N.IpRanges.N.CidrIp IpPermissions.N.IpRanges.N.Description`
	mappingParams = "BlockDeviceMapping.N.DeviceName BlockDeviceMapping.N.Ebs.DeleteOnTermination BlockDeviceMapping.N.Ebs.VolumeId"
	taggingParams = "TagSpecification.N.ResourceType TagSpecification.N.Tag.N.Key TagSpecification.N.Tag.N.Value"

	invalidValue = "InvalidParameterValue"
)

var ec2Operations = map[string]operation{
	"DescribeInstances":             {instances.describe, "", "InstanceId.N IncludeManagedResources" + listingParams},
	"DescribeInstanceAttribute":     {describeInstanceAttribute, "InstanceId", "Attribute"},
	"ModifyInstanceAttribute":       {modifyInstanceAttribute, "InstanceId", "DisableApiTermination.Value DisableApiStop.Value Attribute Value " + mappingParams},
	"TerminateInstances":            {terminateInstances, "InstanceId.1", "InstanceId.N"},
	"DescribeNetworkInterfaces":     {interfaces.describe, "", "NetworkInterfaceId.N IncludeManagedResources" + listingParams},
	"DeleteNetworkInterface":        {interfaces.delete, "NetworkInterfaceId", ""},
	"DescribeSecurityGroups":        {securityGroups.describe, "", "GroupId.N" + listingParams},
	"DescribeSecurityGroupRules":    {rules.describe, "", "SecurityGroupRuleId.N" + listingParams},
	"RevokeSecurityGroupIngress":    {revoke(false), "GroupId", revokeParams},
	"RevokeSecurityGroupEgress":     {revoke(true), "GroupId", revokeParams},
	"DeleteSecurityGroup":           {securityGroups.delete, "GroupId", ""},
	"DescribeVpcs":                  {vpcs.describe, "", "VpcId.N" + listingParams},
	"DescribeSubnets":               {subnets.describe, "", "SubnetId.N" + listingParams},
	"DescribeRouteTables":           {routeTables.describe, "", "RouteTableId.N" + listingParams},
	"DescribeNatGateways":           {natGateways.describe, "", "NatGatewayId.N" + listingParams},
	"DescribeVpcEndpoints":          {endpoints.describe, "", "VpcEndpointId.N" + listingParams},
	"DescribeVpcPeeringConnections": {peerings.describe, "", "VpcPeeringConnectionId.N" + listingParams},

	"DescribeLaunchTemplates": {launchTemplates.describe, "", "LaunchTemplateId.N LaunchTemplateName.N IncludeManagedResources" + listingParams},
	"DeleteLaunchTemplate":    {launchTemplates.delete, "LaunchTemplateId", "LaunchTemplateName"},
	"DescribeKeyPairs":        {keyPairs.describe, "", "KeyPairId.N KeyName.N" + filterParams},
	"DeleteKeyPair":           {keyPairs.delete, "KeyPairId", "KeyName"},
	"DescribeVolumes":         {volumes.describe, "", "VolumeId.N IncludeManagedResources" + listingParams},
	"DeleteVolume":            {volumes.delete, "VolumeId", ""},
	"DescribeSnapshots":       {describeSnapshots, "", "SnapshotId.N Owner.N" + listingParams},
	"CreateSnapshot":          {createSnapshot, "VolumeId", "Description " + taggingParams},
	"DeleteSnapshot":          {snapshots.delete, "SnapshotId", ""},

	"DescribeAddresses":                  {addresses.describe, "", "AllocationId.N PublicIp.N" + filterParams},
	"ReleaseAddress":                     {releaseAddress, "AllocationId", "NetworkBorderGroup"},
	"DeleteNatGateway":                   {natGateways.delete, "NatGatewayId", ""},
	"DeleteVpcEndpoints":                 {deleteEndpoints, "VpcEndpointId.1", "VpcEndpointId.N"},
	"DescribeInternetGateways":           {internetGateways.describe, "", "InternetGatewayId.N" + listingParams},
	"DetachInternetGateway":              {detachInternetGateway, "InternetGatewayId", "VpcId"},
	"DeleteInternetGateway":              {internetGateways.delete, "InternetGatewayId", ""},
	"DescribeEgressOnlyInternetGateways": {egressOnlyGateways.describe, "", "EgressOnlyInternetGatewayId.N" + listingParams},
	"DescribeVpnGateways":                {vpnGateways.describe, "", "VpnGatewayId.N" + filterParams},
	"DeleteEgressOnlyInternetGateway":    {egressOnlyGateways.delete, "EgressOnlyInternetGatewayId", ""},
	"DisassociateRouteTable":             {associations.delete, "AssociationId", ""},
	"DeleteRouteTable":                   {routeTables.delete, "RouteTableId", ""},
	"DescribeNetworkAcls":                {networkACLs.describe, "", "NetworkAclId.N" + listingParams},
	"DeleteNetworkAcl":                   {networkACLs.delete, "NetworkAclId", ""},
	"DeleteSubnet":                       {subnets.delete, "SubnetId", ""},
	"DeleteVpc":                          {vpcs.delete, "VpcId", ""},
	"DeleteVpcPeeringConnection":         {peerings.delete, "VpcPeeringConnectionId", ""},
}

// ec2Kind is how EC2 finds, filters and shows one kind of resource.
type ec2Kind[T cloud.Resource] struct {
	set, idParam, idFilter, notFoundCode string
	// nameParam is for the kinds that can be asked for by name too.
	nameParam, nameNotFoundCode string
	// pageSizes bounds MaxResults, where that is not from 5 to 1,000.
	pageSizes [2]int
	// listedWhenGone kinds stay visible after their deletion.
	listedWhenGone bool
	filters        filters[T]
	encode         func(*cloud.World, T) document
}

// filters maps a filter's name to the values that a resource has for it.
type filters[T cloud.Resource] map[string]func(*cloud.World, T) []string

func field[T cloud.Resource](value func(T) string) func(*cloud.World, T) []string {
	return func(_ *cloud.World, resource T) []string { return []string{value(resource)} }
}

func vpcOf[T cloud.Resource](resource T) string { return resource.Info().VPC.ID }

func (k ec2Kind[T]) all(r *request) []T {
	if k.listedWhenGone {
		return cloud.EverIn[T](r.world, r.scope)
	}
	return cloud.In[T](r.world, r.scope)
}

// byIDs fails as a whole if one id is unknown, which a filter never does.
func (k ec2Kind[T]) byIDs(r *request, ids ...string) ([]T, error) {
	found := only(k.all(r), func(resource T) bool { return slices.Contains(ids, idOf(resource)) })
	for _, id := range ids {
		if !slices.Contains(each(found, idOf), id) {
			return nil, cloud.Invalid(k.notFoundCode, "The ID '%s' does not exist", id)
		}
	}
	return found, nil
}

func (k ec2Kind[T]) one(r *request) (none T, err error) {
	found, err := k.byIDs(r, r.get(k.idParam))
	if r.params.Has(k.nameParam) {
		found, err = pick(k.all(r), k.nameNotFoundCode, r.get(k.nameParam))
	}
	if err != nil {
		return none, err
	}
	return found[0], nil
}

func (k ec2Kind[T]) delete(r *request) (document, error) {
	resource, err := k.one(r)
	if err != nil {
		return "", err
	}
	return boolean("return", true), r.world.Delete(resource)
}

func (k ec2Kind[T]) describe(r *request) (document, error) {
	found, err := k.candidates(r)
	if err != nil {
		return "", err
	}
	if found, err = k.filter(r, "Filter", "Value", found); err != nil {
		return "", err
	}
	// EC2 pages only when it is asked to.
	var next string
	if r.params.Has("MaxResults") || r.params.Has("NextToken") {
		sizes := cmp.Or(k.pageSizes, [2]int{5, 1000})
		if found, next, err = page(r, paging{"NextToken", "MaxResults", sizes[0], sizes[1], invalidValue}, found, bySerial); err != nil {
			return "", err
		}
	}
	return items(k.set, found, func(resource T) document { return k.encode(r.world, resource) }) + text("nextToken", next), nil
}

func (k ec2Kind[T]) candidates(r *request) ([]T, error) {
	ids, names := r.list(k.idParam), r.list(k.nameParam)
	switch {
	case len(names) > 0:
		return pick(k.all(r), k.nameNotFoundCode, names...)
	case len(ids) == 0:
		managed := r.get("IncludeManagedResources") == "true"
		return slices.DeleteFunc(k.all(r), func(resource T) bool { return resource.Info().Hidden && !managed }), nil
	case r.params.Has("MaxResults"):
		return nil, cloud.Invalid("InvalidParameterCombination", "The parameter %s cannot be used with the parameter MaxResults", k.idParam)
	}
	return k.byIDs(r, ids...)
}

// filter keeps what matches every filter in any of its values.
func (k ec2Kind[T]) filter(r *request, list, valueList string, found []T) ([]T, error) {
	const mostValues, longestValue = 200, 255
	total := 0
	for _, prefix := range r.structures(list) {
		name, patterns := r.get(prefix+".Name"), r.list(prefix+"."+valueList)
		values := k.filterNamed(name)
		total += len(patterns)
		switch {
		case values == nil:
			return nil, cloud.Unknown(invalidValue, "the filter '%s'", name)
		case len(patterns) == 0:
			return nil, cloud.Unknown(invalidValue, "what the filter '%s' means without a value", name)
		case total >= mostValues || slices.ContainsFunc(patterns, func(p string) bool { return len(p) > longestValue }):
			return nil, cloud.Invalid("FilterLimitExceeded", "The maximum number or length of filter values was exceeded")
		}
		wild := slices.ContainsFunc(patterns, func(pattern string) bool { return strings.ContainsAny(pattern, "*?") })
		found = only(found, func(resource T) bool {
			return slices.ContainsFunc(values(r.world, resource), func(value string) bool {
				if !wild {
					return slices.Contains(patterns, value)
				}
				return slices.ContainsFunc(patterns, func(pattern string) bool { return cloud.Match(pattern, value) })
			})
		})
	}
	return found, nil
}

func (k ec2Kind[T]) filterNamed(name string) func(*cloud.World, T) []string {
	if key, ok := strings.CutPrefix(name, "tag:"); ok {
		return func(_ *cloud.World, resource T) []string {
			if value, tagged := resource.Info().Tags[key]; tagged {
				return []string{value}
			}
			return nil
		}
	}
	if name == "tag-key" {
		return func(_ *cloud.World, resource T) []string { return slices.Collect(maps.Keys(resource.Info().Tags)) }
	}
	if name != "" && name == k.idFilter {
		return field(idOf[T])
	}
	return k.filters[name]
}
