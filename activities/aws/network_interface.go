package aws

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// NetworkInterfaceKind is an elastic network interface.
const NetworkInterfaceKind = "network-interface"

// factInterfaces has the ids of a resource's interfaces, or the description that they have, one to a line.
const factInterfaces = "interfaces"

// NetworkInterfaces is the kind for the interfaces that outlive nodes and load
// balancers. Everything that lives in a VPC has one, so it finds strangers too.
func (s *Scope) NetworkInterfaces() activities.Kind {
	return activities.Kind{
		Name: NetworkInterfaceKind, Activity: "DeleteNetworkInterface", Typical: 2 * time.Second,
		// The delete is instant, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// Fargate has been seen to take 20 minutes to release one.
		Patience: 40 * time.Minute,
		Needs:    s.needs("network-interface", "ec2:DeleteNetworkInterface"),
		Find:     s.findInterfaces, Observe: s.observeInterfaces,
		Delete: func(ctx context.Context, r *pb.Resource) error {
			_, err := s.ec2.DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: &r.Id})
			return err
		},
	}
}

func (s *Scope) describeInterfaces(ctx context.Context, filters []ec2types.Filter) ([]ec2types.NetworkInterface, error) {
	in := &ec2.DescribeNetworkInterfacesInput{Filters: filters, MaxResults: new(int32(ec2PageSize)), IncludeManagedResources: new(true)}
	return all(ctx, ec2.NewDescribeNetworkInterfacesPaginator(s.ec2, in),
		func(page *ec2.DescribeNetworkInterfacesOutput) []ec2types.NetworkInterface {
			return page.NetworkInterfaces
		})
}

// interfaceOwners is what a scan knows of the things that interfaces belong to.
type interfaceOwners struct {
	// accountedFor has the ids of instances, and the ids or descriptions of
	// interfaces, whose owners are listed and say themselves what they hold.
	accountedFor map[string]bool
	// departed are the owned ones, by the same ids, with those that have gone.
	departed    map[string]*pb.Resource
	attachments []string
	ownedGroups []string
	// profiles are the keys of the Fargate profiles that the cluster has had.
	profiles []string
	named    namedCluster
}

func (s *Scope) interfaceOwners(ctx context.Context, scan *activities.Scan) (*interfaceOwners, error) {
	set, err := s.stacks(ctx, scan)
	if err != nil {
		return nil, err
	}
	o := &interfaceOwners{accountedFor: map[string]bool{}, departed: map[string]*pb.Resource{}}
	if o.named, err = s.namedCluster(ctx); err != nil {
		return nil, err
	}
	o.attachments = set.ids(transitAttachmentType)
	kinds := []string{InstanceKind, LoadBalancerKind, ClassicLoadBalancerKind, NATGatewayKind, VPCEndpointKind}
	signs := func(owner *pb.Resource) []string {
		return nonEmpty(append(strings.Split(activities.Fact(owner, factInterfaces), "\n"), owner.GetId()))
	}
	for _, owner := range scan.EverOwned(kinds...) {
		for _, sign := range signs(owner) {
			o.departed[sign] = owner
		}
	}
	for _, owner := range scan.Of(kinds...) {
		for _, sign := range signs(owner) {
			o.accountedFor[sign] = true
		}
	}
	for _, group := range scan.EverOwned(SecurityGroupKind) {
		// A group that only a tag proves is too weak a link to prove more.
		if group.GetEvidence().GetBasis() == pb.Basis_BASIS_SERVICE {
			o.ownedGroups = append(o.ownedGroups, group.GetId())
		}
	}
	o.profiles = slices.Sorted(maps.Keys(scan.EverOwned(FargateProfileKind)))
	return o, nil
}

// carrierOf is the owned thing that takes an interface along, or nil.
func (o *interfaceOwners) carrierOf(eni ec2types.NetworkInterface) *pb.Resource {
	if attachedInstance(eni) != "" && !sdk.ToBool(eni.Attachment.DeleteOnTermination) {
		return nil
	}
	return cmp.Or(o.departed[attachedInstance(eni)], o.departed[str(eni.Description)], o.departed[str(eni.NetworkInterfaceId)])
}

func (s *Scope) findInterfaces(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	owners, err := s.interfaceOwners(ctx, scan)
	if err != nil {
		return nil, err
	}
	interfaces, err := anyOf(ctx, s.describeInterfaces,
		by("vpc-id", s.vpcs(scan)...), by("tag:"+cniClusterTag, s.cluster), by("group-id", s.groupsElsewhere(scan)...))
	if err != nil {
		return nil, err
	}
	inTheWayOf := scan.EverOwned(VPCKind, SecurityGroupKind)
	var found []*pb.Resource
	for _, eni := range interfaces {
		attachedTo := attachedInstance(eni)
		if owners.accountedFor[attachedTo] || sdk.ToBool(eni.RequesterManaged) && owners.accountedFor[str(eni.Description)] ||
			owners.accountedFor[str(eni.NetworkInterfaceId)] || madeForOneOf(eni, owners.attachments) {
			scan.GoesWith(owners.carrierOf(eni).GetKey(), NetworkInterfaceKind+" "+str(eni.NetworkInterfaceId), ec2Tags(eni.TagSet))
			continue
		}
		r := activities.NewResource(NetworkInterfaceKind, str(eni.NetworkInterfaceId), "")
		hold(r, VPCKind, str(eni.VpcId))
		hold(r, SecurityGroupKind, groupIDs(eni.Groups)...)
		hold(r, SubnetKind, str(eni.SubnetId))
		t := thing{tags: ec2Tags(eni.TagSet), vpc: str(eni.VpcId), description: describeInterface(eni)}
		if madeByRDS(eni) && slices.ContainsFunc(r.GetClaim().GetHolds(), func(key string) bool { return inTheWayOf[key] != nil }) {
			t.description = s.describeDatabaseInterface(ctx, eni)
		}
		if created, err := time.Parse(time.RFC3339, t.tags["node.k8s.amazonaws.com/createdAt"]); err == nil {
			t.created = &created
		}
		if _, rival := s.marks(t.tags); rival == "" {
			s.linkInterface(r, eni, t, owners)
		}
		if r.GetEvidence() == nil && eni.Attachment != nil && !plan.Owned(scan.Recorded(r.GetKey())) {
			// Whatever its tags say, something that is not the cluster's is using it.
			t.tags = nil
		}
		if err := s.judge(ctx, scan, r, t); err != nil {
			return nil, err
		}
		found = append(found, r)
	}
	return found, nil
}

// groupsElsewhere are the owned groups that a listing by the cluster's VPC does not cover.
func (s *Scope) groupsElsewhere(scan *activities.Scan) []string {
	outside := slices.DeleteFunc(scan.Owned(SecurityGroupKind), func(group *pb.Resource) bool {
		return slices.Contains(group.GetClaim().GetHolds(), plan.Key(VPCKind, s.vpc()))
	})
	return ids(outside)
}

// linkInterface gives r the evidence of what it was made for, if that is the cluster's.
func (s *Scope) linkInterface(r *pb.Resource, eni ec2types.NetworkInterface, t thing, owners *interfaceOwners) {
	managed := sdk.ToBool(eni.RequesterManaged)
	inOwnedGroup := slices.ContainsFunc(groupIDs(eni.Groups), func(id string) bool { return slices.Contains(owners.ownedGroups, id) })
	node, madeByCNI := strings.CutPrefix(str(eni.Description), "aws-K8S-")
	if tagged := t.tags["node.k8s.amazonaws.com/instance_id"]; tagged != "" {
		node, madeByCNI = tagged, true
	}
	attachedElsewhere := eni.Attachment != nil && owners.departed[attachedInstance(eni)] == nil
	left := cmp.Or(owners.departed[str(eni.Description)], owners.departed[r.GetId()])
	switch {
	case s.wholeCluster() && s.ofControlPlane(eni, owners.named.ours):
		r.Evidence, r.Parent = serves("EKS made it for the control plane"), s.ControlPlaneKey()
	case managed && left != nil:
		r.Evidence = serves("left by %s", plan.Label(left))
	case managed && len(owners.profiles) > 0 && inOwnedGroup && strings.Contains(strings.ToLower(str(eni.Description)), "fargate"):
		r.Evidence, r.Claim.After = serves("EKS made it for a Fargate pod"), owners.profiles
		s.cannotBeKept(r)
	case attachedElsewhere || managed:
	case madeByCNI && owners.departed[node] != nil:
		r.Evidence = serves("the CNI made it for node %s", node)
	case madeByCNI && inOwnedGroup && !owners.accountedFor[node]:
		r.Evidence = serves("the CNI made it for a node that is gone, in a security group that goes")
	case eni.Attachment != nil && sdk.ToBool(eni.Attachment.DeleteOnTermination):
		r.Evidence = serves("EC2 is deleting it with node %s", attachedInstance(eni))
	}
}

// ofControlPlane rests on a description that AWS does not promise. If it
// changes, these look like a stranger's until they go with the control plane,
// which costs time and nothing else.
func (s *Scope) ofControlPlane(eni ec2types.NetworkInterface, live *ekstypes.Cluster) bool {
	group := cmp.Or(str(networkOf(live).ClusterSecurityGroupId), s.pin(pinSecurityGroup))
	return str(eni.Description) == "Amazon EKS "+s.cluster && (slices.Contains(groupIDs(eni.Groups), group) || group == "" && live != nil)
}

// madeForOneOf recognises a service's interface by the id that ends its description.
func madeForOneOf(eni ec2types.NetworkInterface, ids []string) bool {
	return sdk.ToBool(eni.RequesterManaged) && slices.ContainsFunc(ids, func(id string) bool { return strings.HasSuffix(str(eni.Description), " "+id) })
}

func attachedInstance(eni ec2types.NetworkInterface) string {
	if eni.Attachment == nil {
		return ""
	}
	return str(eni.Attachment.InstanceId)
}

func serviceOf(eni ec2types.NetworkInterface) string {
	switch {
	case madeByRDS(eni):
		return "an RDS database"
	case eni.InterfaceType != "" && eni.InterfaceType != ec2types.NetworkInterfaceTypeInterface:
		return "a resource of type " + string(eni.InterfaceType)
	}
	return cmp.Or(str(eni.RequesterId), "an AWS service")
}

func describeInterface(eni ec2types.NetworkInterface) string {
	description := "detached"
	switch {
	case attachedInstance(eni) != "":
		description = "attached to instance " + attachedInstance(eni)
	case sdk.ToBool(eni.RequesterManaged):
		description = "belongs to " + serviceOf(eni)
	case eni.Attachment != nil:
		description = "attached"
	}
	if str(eni.Description) != "" {
		description += ", described as " + strconv.Quote(str(eni.Description))
	}
	return description
}

func (s *Scope) observeInterfaces(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
	interfaces, err := anyOf(ctx, s.describeInterfaces, by("network-interface-id", ids(resources)...))
	sightings := activities.Sightings{}
	for _, eni := range interfaces {
		seen := sighted(ec2Tags(eni.TagSet))
		// decom never detaches one: whatever has it attached is still at work.
		if eni.Status != ec2types.NetworkInterfaceStatusAvailable || sdk.ToBool(eni.RequesterManaged) {
			seen.Busy = "its release (" + describeInterface(eni) + ")"
		}
		sightings[plan.Key(NetworkInterfaceKind, str(eni.NetworkInterfaceId))] = seen
	}
	return sightings, err
}
