package gcp

import (
	"context"
	"slices"
	"time"

	"google.golang.org/api/container/v1"
	"google.golang.org/api/gkehub/v1"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// MembershipKind is the cluster's membership of a fleet. GKE often deletes it with the cluster, but not always.
const MembershipKind = "fleet-membership"

// FleetMemberships is the kind for memberships.
func (s *Scope) FleetMemberships() activities.Kind {
	return activities.Kind{
		Name: MembershipKind, Activity: "DeleteMembership", Typical: 25 * time.Second,
		// Its id is checked before each delete, so a retry can be quick.
		Policy: activities.Retry(time.Second, 10*time.Second, 10),
		// The fleet first lets each feature clean up.
		Patience: 30 * time.Minute,
		Needs: func(r *pb.Resource) ([]string, string) {
			return []string{"gkehub.memberships.delete"}, linkOf(r).Project
		},
		Find: s.findMemberships, Observe: activities.ObserveEach(s.observeMembership), Delete: s.deleteMembership,
	}
}

func membershipOf(cluster *container.Cluster) Link {
	if cluster.Fleet == nil {
		return Link{}
	}
	return ParseLink(cluster.Fleet.Membership)
}

// candidates are the membership that the cluster names, and those in its project: an older registration is not named.
func (s *Scope) candidates(ctx context.Context, scan *activities.Scan, named Link) ([]*gkehub.Membership, error) {
	listed, err := s.Memberships(ctx, s.cluster.Project, "-")
	if err != nil && !isDisabled(err) {
		return nil, err
	}
	links := []Link{named}
	for _, r := range scan.RecordedOf(MembershipKind) {
		links = append(links, linkOf(r))
	}
	for _, link := range links {
		if link == (Link{}) {
			continue
		}
		membership, err := s.Membership(ctx, link)
		if err != nil {
			return nil, err
		}
		if membership != nil && !slices.ContainsFunc(listed, func(m *gkehub.Membership) bool { return m.UniqueId == membership.UniqueId }) {
			listed = append(listed, membership)
		}
	}
	return listed, nil
}

func (s *Scope) findMemberships(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	named, err := s.namedCluster(ctx)
	if err != nil {
		return nil, err
	}
	joined := ParseLink(s.recall(scan, pinMembership))
	memberships, err := s.candidates(ctx, scan, joined)
	var found []*pb.Resource
	for _, membership := range memberships {
		link := ParseLink(membership.Name)
		isJoined := SameMember(link, joined)
		// The cluster's own word, or its UID, settles a project number that cannot be looked up.
		names, unknown := s.names(ctx, ClusterOf(membership))
		r := newResource(scan, MembershipKind, link, membership.UniqueId)
		created, _ := time.Parse(time.RFC3339, membership.CreateTime) // an unreadable time counts as old
		system := s.recall(scan, pinSystemUID)
		switch {
		case !names && unknown == nil:
			continue
		case named.namesake != nil && (provedBefore(scan, r) == nil || SameMember(link, membershipOf(named.namesake))):
			r.Description = "it may be that of the new cluster of this name"
		case provedBefore(scan, r) != nil:
			r.Evidence = provedBefore(scan, r)
		case isJoined:
			r.Evidence = Evidence(pb.Basis_BASIS_SERVICE, "the cluster names it, and it names the cluster")
		case system != "" && membership.ExternalId == system:
			r.Evidence = Evidence(pb.Basis_BASIS_SERVICE, "it names the cluster, and has the UID of its kube-system namespace")
		case s.olderThanCluster(created):
			r.Description = "it names the cluster, but is older"
		case unknown != nil:
			perhapsOurs(scan, r, unknown)
		default:
			r.Evidence, r.Claim.Unanchored = Evidence(pb.Basis_BASIS_MARK, "it names the cluster"), !s.anchored()
		}
		r.Claim.OnlyWith = s.ClusterKey()
		s.honourProtectLabel(r, membership.Labels)
		found = append(found, r)
	}
	return found, err
}

// currentMembership returns nil if r is gone, even if another has its name.
func (s *Scope) currentMembership(ctx context.Context, r *pb.Resource) (*gkehub.Membership, error) {
	membership, err := s.Membership(ctx, linkOf(r))
	if membership == nil || membership.UniqueId != activities.Fact(r, factID) {
		return nil, err
	}
	return membership, nil
}

func (s *Scope) observeMembership(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
	membership, err := s.currentMembership(ctx, r)
	if membership == nil {
		return nil, err
	}
	if state := membership.State; state != nil && slices.Contains([]string{"CREATING", "DELETING", "UPDATING", "SERVICE_UPDATING"}, state.Code) {
		return &activities.Sighting{Busy: activities.Passing(state.Code)}, nil
	}
	return new(s.started.Sighting(ctx, r)), nil
}

func (s *Scope) deleteMembership(ctx context.Context, r *pb.Resource) error {
	membership, err := s.currentMembership(ctx, r)
	if membership == nil {
		return err
	}
	if activities.Protected(membership.Labels) {
		return activities.ProtectError(plan.Label(r))
	}
	link := linkOf(r)
	started, err := write(ctx, s.Google, link.Project, "gkehub.memberships.delete", func(ctx context.Context) (*gkehub.Operation, error) {
		// Force takes the membership's own bindings along, and nothing else.
		return s.hub.Memberships.Delete(link.String()).Force(true).Context(ctx).Do()
	})
	return s.started.Started(r, s.hubOperation(link.Project, started), err)
}
