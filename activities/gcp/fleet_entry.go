package gcp

import (
	"context"
	"slices"
	"time"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// EntryKind is one member's entry in a fleet's feature. The feature itself is never decom's.
const EntryKind = "fleet-entry"

const (
	factFeature    = "feature"
	factMembership = "membership"
)

// EntryKindOf is the kind for entries, less its functions.
func EntryKindOf() activities.Kind {
	return activities.Kind{
		Name: EntryKind, Activity: "RemoveFleetEntry", Typical: 10 * time.Second,
		// Removing twice is harmless, so a retry can be quick.
		Policy: activities.Retry(time.Second, 10*time.Second, 10),
		// Other members' changes to the feature may be ahead of it.
		Patience: 30 * time.Minute,
		Needs: func(r *pb.Resource) ([]string, string) {
			return []string{"gkehub.features.update"}, ParseLink(activities.Fact(r, factFeature)).Project
		},
	}
}

// NewEntry is the resource for an entry. Its id is its name in version 2 of the fleet's API.
func NewEntry(feature, membership Link) *pb.Resource {
	r := activities.NewResource(EntryKind, membership.String()+"/features/"+feature.Name, feature.Name+" of "+membership.Name)
	r.Claim.Facts = map[string]string{factFeature: feature.String(), factMembership: membership.String()}
	r.Evidence = Evidence(pb.Basis_BASIS_SERVICE, "the feature has an entry for the membership")
	return r
}

// FleetEntries is the kind for the entries of a cluster that goes. Nothing need be uninstalled from that.
func (s *Scope) FleetEntries() activities.Kind {
	kind := EntryKindOf()
	kind.Find = s.findEntries
	kind.Observe = activities.ObserveEach(func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
		if key, err := s.entryKey(ctx, r); key == "" {
			return nil, err
		}
		return new(s.started.Sighting(ctx, r)), nil
	})
	kind.Delete = func(ctx context.Context, r *pb.Resource) error {
		key, err := s.entryKey(ctx, r)
		if key == "" {
			return err
		}
		operation, err := s.SetEntry(ctx, ParseLink(activities.Fact(r, factFeature)), key, nil)
		return s.started.Started(r, operation, err)
	}
	return kind
}

// entryKey is "" if the entry has gone, or is now that of another membership of the name.
func (s *Scope) entryKey(ctx context.Context, r *pb.Resource) (string, error) {
	link := ParseLink(activities.Fact(r, factMembership))
	feature, err := s.Feature(ctx, ParseLink(activities.Fact(r, factFeature)))
	key := EntryOf(feature, link).Key
	if key == "" {
		return "", err
	}
	membership, err := s.Membership(ctx, link)
	if err != nil || membership != nil && membership.UniqueId != activities.Fact(r, factID) {
		return "", err
	}
	return key, nil
}

func (s *Scope) findEntries(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	present := scan.Of(MembershipKind)
	var found []*pb.Resource
	for _, membership := range scan.EverOwned(MembershipKind) {
		link := linkOf(membership)
		if slices.ContainsFunc(present, func(other *pb.Resource) bool { return linkOf(other) == link && other.GetKey() != membership.GetKey() }) {
			continue
		}
		features, err := s.features(ctx, link.Project)
		if err != nil {
			return nil, err
		}
		for _, feature := range features {
			if EntryOf(feature, link).Key == "" {
				continue
			}
			r := NewEntry(FeatureLink(link.Project, ParseLink(feature.Name).Name), link)
			r.Claim.Facts[factID], r.Claim.Holds = activities.Fact(membership, factID), []string{membership.GetKey()}
			// A membership that is kept keeps its entries.
			if r.Claim.OnlyWith = s.ClusterKey(); plan.NamedToKeep(s.options, membership) {
				r.Claim.OnlyWith = membership.GetKey()
			}
			found = append(found, r)
		}
	}
	return found, nil
}
