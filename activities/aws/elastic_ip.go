package aws

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/price"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// ElasticIPKind is an Elastic IP address.
const ElasticIPKind = "elastic-ip"

const (
	elasticIPType = "AWS::EC2::EIP"
	factAddress   = "address"
)

// ElasticIPs is the kind for addresses. A released one cannot be had back, and
// others' firewalls may name it, so no tag is enough.
func (s *Scope) ElasticIPs() activities.Kind {
	return activities.Kind{
		Name: ElasticIPKind, Activity: "ReleaseAddress", Typical: 2 * time.Second,
		// It is released by allocation id, which is never reused, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// Its gateway is a step of its own, so it waits only for throttling.
		Patience: 15 * time.Minute,
		Needs:    s.needs("elastic-ip", "ec2:ReleaseAddress"),
		Find:     s.findAddresses,
		Observe: func(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
			addresses, err := anyOf(ctx, s.describeAddresses, by("allocation-id", ids(resources)...))
			return present(ElasticIPKind, addresses, func(v ec2types.Address) (*string, []ec2types.Tag) { return v.AllocationId, v.Tags }), err
		},
		Delete: s.releaseAddress,
	}
}

func (s *Scope) describeAddresses(ctx context.Context, filters []ec2types.Filter) ([]ec2types.Address, error) {
	out, err := s.ec2.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: filters})
	if err != nil {
		return nil, err
	}
	return out.Addresses, nil
}

func (s *Scope) findAddresses(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	set, err := s.stacks(ctx, scan)
	if err != nil {
		return nil, err
	}
	gatewayOf := map[string]*pb.Resource{}
	for _, gateway := range scan.EverOwned(NATGatewayKind) {
		for id := range strings.FieldsSeq(activities.Fact(gateway, ElasticIPKind)) {
			gatewayOf[id] = gateway
		}
	}
	// A region has few addresses, and a stack knows them by IP.
	addresses, err := shared(ctx, s, "addresses", func(ctx context.Context) ([]ec2types.Address, error) { return s.describeAddresses(ctx, nil) })
	if err != nil {
		return nil, err
	}
	gatewayMissed, err := s.providersGatewayMissed(ctx, scan)
	if err != nil {
		return nil, err
	}
	orphans := map[string]bool{}
	found, err := judgeEach(ctx, s, scan, addresses, func(address ec2types.Address) (*pb.Resource, thing) {
		r := activities.NewResource(ElasticIPKind, str(address.AllocationId), "")
		r.Claim.Facts[factAddress], r.MonthlyUsd = str(address.PublicIp), price.PublicAddress
		t := thing{tags: ec2Tags(address.Tags), member: memberID{elasticIPType, r.GetId()}, description: str(address.PublicIp), unmarkable: true}
		if byIP := (memberID{elasticIPType, str(address.PublicIp)}); set.members[byIP].live() {
			t.member = byIP
		}
		// An address that will be left unused costs money, so it is listed.
		if own, _ := s.marks(t.tags); own != "" || gatewayOf[r.GetId()] != nil {
			t.description, t.notable = join(t.description, "the cluster used it, but none of its stacks made it"), true
		}
		r.Claim.OnlyWith = gatewayOf[r.GetId()].GetClaim().GetOnlyWith()
		orphans[r.GetId()] = gatewayMissed && address.AssociationId == nil && s.providerTagged(t.tags)
		return r, t
	})
	for _, r := range found {
		if orphans[r.GetId()] && r.GetEvidence() == nil {
			askFirst(scan, r, "address %s has the manager's tag, and the NAT gateway that could have proved it the cluster's has gone", r.GetId())
		}
	}
	return found, err
}

// providersGatewayMissed reports whether one went before this deletion saw it, and the record names no address.
func (s *Scope) providersGatewayMissed(ctx context.Context, scan *activities.Scan) (bool, error) {
	record, err := s.record(ctx)
	if err != nil || s.provider() == "" || len(record.ids(ElasticIPKind)) > 0 {
		return false, err
	}
	return len(scan.EverOwned(VPCKind)) > 0 && len(scan.EverOwned(NATGatewayKind)) < max(record.NATGateways, 1), nil
}

func (s *Scope) releaseAddress(ctx context.Context, r *pb.Resource) error {
	addresses, err := anyOf(ctx, s.describeAddresses, by("allocation-id", r.GetId()))
	if len(addresses) == 0 {
		return err
	}
	// In a default VPC, EC2 would take it from its user without a word.
	if addresses[0].AssociationId != nil {
		return activities.HeldBy(str(addresses[0].NetworkInterfaceId), "it is in use by %s", str(addresses[0].NetworkInterfaceId))
	}
	_, err = s.ec2.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: &r.Id, NetworkBorderGroup: addresses[0].NetworkBorderGroup})
	return err
}
