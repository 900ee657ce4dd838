package aws

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const (
	transitAttachmentType = "AWS::EC2::TransitGatewayAttachment"
	notFromStack          = "made by none of the cluster's stacks"
)

// networkPart describes a kind that makes up a VPC. Each is owned only through
// a stack or the user's word, never a tag, and goes only if its whole network can.
type networkPart[Item any] struct {
	name, activity, arnType string
	actions                 []string
	typical                 time.Duration
	// vpcFilters select the parts of a VPC, and idFilter one part.
	vpcFilters []string
	idFilter   string
	describe   func(context.Context, []ec2types.Filter) ([]Item, error)
	// read returns nil for a part that is gone.
	read func(Item) *part
	// claim gives a part other evidence, where the kind knows of any.
	claim  func(*pb.Resource, Item, thing, []*pb.Resource)
	remove func(context.Context, Item) error
}

type part struct {
	id, memberType, description string
	// vpcs has two for a peering.
	vpcs []string
	tags []ec2types.Tag
	// holds are the ids of what it uses, by kind.
	holds      map[string][]string
	interfaces []string
	busy       string
	monthlyUSD float64
	// builtIn parts go by themselves with their VPC, and are not listed.
	builtIn bool
}

func (k networkPart[Item]) kind(s *Scope) activities.Kind {
	return activities.Kind{
		Name: k.name, Activity: k.activity, Typical: k.typical,
		// These are deleted by id, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// The slowest, a NAT gateway or an endpoint, takes a few minutes.
		Patience: 20 * time.Minute,
		Needs:    s.needs(k.arnType, k.actions...),
		Find:     func(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) { return k.find(ctx, s, scan) },
		Observe:  k.observe,
		Delete:   func(ctx context.Context, r *pb.Resource) error { return k.delete(ctx, s, r) },
	}
}

func (k networkPart[Item]) find(ctx context.Context, s *Scope, scan *activities.Scan) ([]*pb.Resource, error) {
	set, err := s.stacks(ctx, scan)
	if err != nil {
		return nil, err
	}
	named, err := s.namedCluster(ctx)
	if err != nil {
		return nil, err
	}
	owned := scan.Owned(VPCKind)
	vpcs := ids(owned)
	// The user's own network is read only if something in it may be the cluster's.
	if len(s.options.GetInclude()) > 0 || slices.ContainsFunc(networkTypes, func(t string) bool { return len(set.ids(t)) > 0 }) {
		vpcs = append(vpcs, s.vpc())
	}
	items, err := anyOf(ctx, k.describe, mapped(k.vpcFilters, func(name string) filter { return by(name, vpcs...) })...)
	if err != nil {
		return nil, err
	}
	return judgeEach(ctx, s, scan, items, func(item Item) (*pb.Resource, thing) {
		p := k.read(item)
		if p == nil || !slices.ContainsFunc(p.vpcs, func(vpc string) bool { return slices.Contains(vpcs, vpc) }) {
			return nil, thing{}
		}
		r := activities.NewResource(k.name, p.id, "")
		if p.builtIn {
			scan.GoesWith(plan.Key(VPCKind, p.vpcs[0]), plan.Label(r), ec2Tags(p.tags))
			return nil, thing{}
		}
		r.MonthlyUsd = p.monthlyUSD
		hold(r, VPCKind, p.vpcs...)
		// A control plane keeps its network for as long as it might yet stay.
		if named.ours != nil && !named.leaving() {
			r.Claim.After = []string{s.ControlPlaneKey()}
		}
		for _, kind := range slices.Sorted(maps.Keys(p.holds)) {
			hold(r, kind, p.holds[kind]...)
			r.Claim.Facts[kind] = strings.Join(p.holds[kind], " ")
		}
		for _, vpc := range owned {
			if slices.Contains(p.vpcs, vpc.GetId()) {
				r.Claim.OnlyWith, r.Claim.Facts[VPCKind] = vpc.GetKey(), vpc.GetId()
			}
		}
		r.Claim.Facts[factInterfaces] = strings.Join(p.interfaces, "\n")
		t := thing{tags: ec2Tags(p.tags), member: memberID{p.memberType, p.id}, description: p.description, unmarkable: true}
		if k.claim != nil {
			k.claim(r, item, t, owned)
		}
		return r, t
	})
}

func (k networkPart[Item]) observe(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
	items, err := anyOf(ctx, k.describe, by(k.idFilter, ids(resources)...))
	sightings := activities.Sightings{}
	for _, item := range items {
		if p := k.read(item); p != nil && !p.builtIn {
			sightings[plan.Key(k.name, p.id)] = activities.Sighting{Busy: p.busy, Protected: activities.Protected(ec2Tags(p.tags))}
		}
	}
	return sightings, err
}

func (k networkPart[Item]) delete(ctx context.Context, s *Scope, r *pb.Resource) error {
	if err := s.checkVPCIsEmpty(ctx, activities.Fact(r, VPCKind)); err != nil {
		return err
	}
	items, err := anyOf(ctx, k.describe, by(k.idFilter, r.GetId()))
	for _, item := range items {
		if p := k.read(item); p != nil && !p.builtIn && p.id == r.GetId() {
			return k.remove(ctx, item)
		}
	}
	return err
}

var networkTypes = []string{subnetType, routeTableType, internetGatewayType, natGatewayType, vpcEndpointType, egressOnlyGatewayType}

// checkVPCIsEmpty looks, at the last moment, for anything that lives in a VPC
// and would lose its network. The network's own interfaces do not count, nor
// those of what goes with the same stack, nor a control plane's that EKS is deleting.
func (s *Scope) checkVPCIsEmpty(ctx context.Context, vpc string, members ...member) error {
	interfaces, err := anyOf(ctx, s.describeInterfaces, by("vpc-id", vpc))
	if len(interfaces) == 0 {
		return err
	}
	gateways, err := anyOf(ctx, s.describeNATGateways, by("vpc-id", vpc))
	if err != nil {
		return err
	}
	endpoints, err := anyOf(ctx, s.describeEndpoints, by("vpc-id", vpc))
	if err != nil {
		return err
	}
	var spared []string
	for _, p := range slices.Concat(mapped(gateways, readNATGateway), mapped(endpoints, readEndpoint)) {
		if p != nil {
			spared = append(spared, p.interfaces...)
		}
	}
	named, err := s.lookUpCluster(ctx)
	if err != nil {
		return err
	}
	memberIDs := mapped(members, func(m member) string { return m.id })
	takesCluster := named.ours != nil && slices.Contains(memberIDs, s.cluster)
	for _, eni := range interfaces {
		id := str(eni.NetworkInterfaceId)
		// What Auto Mode runs has been judged by the scan, and only the control plane takes it along.
		ofCluster := (takesCluster || named.leaving()) && s.ofControlPlane(eni, named.ours) || takesCluster && managedByEKS(eni.Operator)
		if !ofCluster && !slices.Contains(spared, id) && !madeForOneOf(eni, memberIDs) {
			return activities.HeldBy(id, "%s is in use by %s (%s)", vpc, id, describeInterface(eni))
		}
	}
	return nil
}

func managedByEKS(operator *ec2types.OperatorResponse) bool {
	return operator != nil && operator.Managed != nil && *operator.Managed
}

// claimForGuardDuty lets GuardDuty's endpoint or group go with a VPC that goes.
// It makes them unasked in every VPC that has a cluster, and they stop the VPC's deletion.
func claimForGuardDuty(r *pb.Resource, t thing, ownedVPCs []*pb.Resource) {
	for _, vpc := range ownedVPCs {
		if t.tags["GuardDutyManaged"] == "true" && slices.Contains(r.GetClaim().GetHolds(), vpc.GetKey()) {
			r.Evidence, r.Claim.OnlyWith = serves("GuardDuty made it for %s, which goes", vpc.GetId()), vpc.GetKey()
		}
	}
}
