package aws

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/route53"
	r53types "github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// DNSRecordKind is a Route 53 name that points at an owned load balancer.
const DNSRecordKind = "dns-record"

const (
	factZone  = "zone"
	factSetID = "set-identifier"
)

// DNSRecords is the kind for external-dns's records. Its owner id is "default"
// in most clusters, so what ties a record to this one is where it points.
func (s *Scope) DNSRecords() activities.Kind {
	return activities.Kind{
		Name: DNSRecordKind, Activity: "DeleteDNSRecord", Typical: 2 * time.Second,
		Stake: "records are left pointing at balancers that have gone",
		// A delete must match the record exactly, so a retry cannot hit a changed one.
		Policy: activities.Retry(time.Second, 10*time.Second, 10),
		// Route 53 allows an account five calls a second.
		Patience: 30 * time.Minute,
		Needs: func(r *pb.Resource) ([]string, string) {
			return []string{"route53:ChangeResourceRecordSets"}, "arn:" + s.Partition + ":route53:::hostedzone/" + activities.Fact(r, factZone)
		},
		Find: s.findRecords, Observe: s.observeRecords,
		// A change may have 32,000 characters in its values, and each name has up to three claims of 200.
		Batch: 50, DeleteMany: s.deleteRecords, Delete: singly(s.deleteRecords),
	}
}

type zone struct {
	id      string
	records []r53types.ResourceRecordSet
}

func (s *Scope) readZone(ctx context.Context, id string) ([]zone, error) {
	records, err := all(ctx, route53.NewListResourceRecordSetsPaginator(s.route53, &route53.ListResourceRecordSetsInput{HostedZoneId: &id}),
		func(page *route53.ListResourceRecordSetsOutput) []r53types.ResourceRecordSet {
			return page.ResourceRecordSets
		})
	return []zone{{id, records}}, unlessGone(err)
}

func pointsAt(record r53types.ResourceRecordSet) string {
	switch {
	case record.AliasTarget != nil:
		return normalHostname(str(record.AliasTarget.DNSName))
	case record.Type == r53types.RRTypeCname && len(record.ResourceRecords) == 1:
		return normalHostname(str(record.ResourceRecords[0].Value))
	}
	return ""
}

// recordsOf returns the records of r's name that point at its balancer, the
// TXT records with which external-dns claims the name, and whether the name
// also points elsewhere.
func (z zone) recordsOf(r *pb.Resource) (pointers, claims []r53types.ResourceRecordSet, shared bool) {
	if z.id != activities.Fact(r, factZone) {
		return nil, nil, false
	}
	name := r.GetName() + "."
	for _, record := range z.records {
		if str(record.SetIdentifier) != activities.Fact(r, factSetID) {
			continue
		}
		prefix, ofName := strings.CutSuffix(str(record.Name), name)
		switch {
		case !ofName:
		case record.Type == r53types.RRTypeTxt:
			if slices.Contains([]string{"", "cname-", "a-", "aaaa-"}, prefix) && len(record.ResourceRecords) == 1 &&
				strings.HasPrefix(str(record.ResourceRecords[0].Value), `"heritage=external-dns,`) {
				claims = append(claims, record)
			}
		case prefix != "":
		case pointsAt(record) == activities.Fact(r, factHostname):
			pointers = append(pointers, record)
		case slices.Contains([]r53types.RRType{r53types.RRTypeA, r53types.RRTypeAaaa, r53types.RRTypeCname}, record.Type):
			shared = true
		}
	}
	return pointers, claims, shared
}

func (s *Scope) findRecords(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	balancers := map[string]*pb.Resource{}
	for _, balancer := range scan.EverOwned(LoadBalancerKind, ClassicLoadBalancerKind) {
		balancers[activities.Fact(balancer, factHostname)] = balancer
	}
	vanished := s.vanishedBalancers(ctx, scan)
	if delete(balancers, ""); len(balancers)+len(vanished) == 0 {
		return nil, nil
	}
	// Route 53 is slow to read, so between the plan and the verification only the zones known to matter are.
	zoneIDs := zonesOf(scan.RecordedOf(DNSRecordKind))
	if !scan.Interim() {
		var err error
		if zoneIDs, err = all(ctx, route53.NewListHostedZonesPaginator(s.route53, nil), func(page *route53.ListHostedZonesOutput) []string {
			return mapped(page.HostedZones, func(z r53types.HostedZone) string { return strings.TrimPrefix(str(z.Id), "/hostedzone/") })
		}); err != nil {
			return nil, err
		}
	}
	zones, err := each(ctx, zoneIDs, s.readZone)
	found := map[string]*pb.Resource{}
	for _, z := range zones {
		for _, record := range z.records {
			balancer, shownBy := balancers[pointsAt(record)], vanished[pointsAt(record)]
			if balancer == nil && shownBy == "" {
				continue
			}
			name := strings.TrimSuffix(str(record.Name), ".")
			r := activities.NewResource(DNSRecordKind, strings.TrimSuffix(z.id+"/"+name+"/"+str(record.SetIdentifier), "/"), name)
			r.Claim.Facts = map[string]string{factZone: z.id, factSetID: str(record.SetIdentifier), factHostname: pointsAt(record)}
			switch _, claims, _ := z.recordsOf(r); {
			case balancer == nil:
				r.Claim.Facts[factShownBy], r.Description = shownBy, "it points at the hostname that "+shownBy+" shows, which no balancer in the account has"
				if len(claims) > 0 {
					scan.AskWhose(r, "external-dns made %s, and %s", plan.Label(r), r.GetDescription())
				}
			case len(claims) == 0:
				r.Description = "it points at " + plan.Label(balancer) + ", but external-dns does not claim it"
			default:
				r.Evidence = serves("external-dns made it for %s", plan.Label(balancer))
				r.Claim.Holds, r.Claim.OnlyWith = []string{balancer.GetKey()}, balancer.GetKey()
			}
			if plan.Gone(scan.Recorded(r.GetKey())) {
				// An external-dns that could not be stopped has put it back. It ends with the nodes.
				r.Claim.Holds, r.Claim.After = nil, mapped(scan.Owned(NodeGroupKind, AutoScalingGroupKind, FargateProfileKind), (*pb.Resource).GetKey)
			}
			found[r.GetKey()] = r
		}
	}
	return slices.Collect(maps.Values(found)), err
}

// vanishedBalancers says, by hostname, which of the cluster's objects shows a balancer that is not there.
// That proves nothing, since it may be in another account.
func (s *Scope) vanishedBalancers(ctx context.Context, scan *activities.Scan) map[string]string {
	shownBy := map[string]string{}
	for _, r := range scan.RecordedOf(DNSRecordKind) {
		if source := activities.Fact(r, factShownBy); source != "" {
			shownBy[activities.Fact(r, factHostname)] = source
		}
	}
	unread, _ := scan.Unknown(LoadBalancerKind)
	classicUnread, _ := scan.Unknown(ClassicLoadBalancerKind)
	// An interim scan leaves out the balancers in other VPCs.
	if unread || classicUnread || scan.Interim() {
		return shownBy
	}
	sources, _ := s.Inside.Sources(ctx, scan) // their own kind reports a failed read
	for _, source := range sources {
		for _, hostname := range source.Hostnames {
			if strings.Contains(hostname, ".elb.") && strings.Contains(hostname, "."+s.Region+".") {
				shownBy[normalHostname(hostname)] = cmp.Or(shownBy[normalHostname(hostname)], source.String())
			}
		}
	}
	for _, balancer := range scan.Of(LoadBalancerKind, ClassicLoadBalancerKind) {
		delete(shownBy, activities.Fact(balancer, factHostname))
	}
	return shownBy
}

func zonesOf(records []*pb.Resource) []string {
	return nonEmpty(mapped(records, func(r *pb.Resource) string { return activities.Fact(r, factZone) }))
}

func (s *Scope) observeRecords(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
	zones, err := each(ctx, zonesOf(resources), s.readZone)
	sightings := activities.Sightings{}
	for _, z := range zones {
		for _, r := range resources {
			if pointers, _, _ := z.recordsOf(r); len(pointers) > 0 {
				sightings[r.GetKey()] = activities.Sighting{}
			}
		}
	}
	return sightings, err
}

// deleteRecords takes the pointers and their claims in one change, so that neither is left without the other.
func (s *Scope) deleteRecords(ctx context.Context, resources []*pb.Resource) error {
	zones, err := each(ctx, zonesOf(resources), s.readZone)
	for _, z := range zones {
		changes := mapped(z.goingWith(resources), func(record r53types.ResourceRecordSet) r53types.Change {
			return r53types.Change{Action: r53types.ChangeActionDelete, ResourceRecordSet: &record}
		})
		if len(changes) == 0 {
			continue
		}
		in := &route53.ChangeResourceRecordSetsInput{HostedZoneId: &z.id, ChangeBatch: &r53types.ChangeBatch{Changes: changes}}
		if _, err := s.route53.ChangeResourceRecordSets(ctx, in); err != nil {
			return err
		}
	}
	return err
}

// goingWith leaves the claims of a name that also points elsewhere.
func (z zone) goingWith(resources []*pb.Resource) (records []r53types.ResourceRecordSet) {
	for _, r := range resources {
		pointers, claims, shared := z.recordsOf(r)
		if records = append(records, pointers...); len(pointers) > 0 && !shared {
			records = append(records, claims...)
		}
	}
	return records
}
