package gcp

import (
	"cmp"
	"context"
	"net/http"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// This file has what every kind in Compute Engine shares.

// Up to this many resources are asked about one by one. For more, one listing is fewer calls.
const maxSingleReads = 8

func (s *Scope) projectOf(c collection) string {
	if c.ofNetwork {
		return cmp.Or(s.network().Project, s.cluster.Project)
	}
	return s.cluster.Project
}

func (s *Scope) listAll(ctx context.Context, collections ...collection) ([]*Item, error) {
	return activities.Each(ctx, collections, func(ctx context.Context, c collection) ([]*Item, error) { return s.list(ctx, s.projectOf(c), c, "") })
}

// current returns nil if r is gone, even if another has its name.
func (s *Scope) current(ctx context.Context, r *pb.Resource) (*Item, error) {
	item, err := s.get(ctx, linkOf(r))
	if item == nil || item.ID != activities.Fact(r, factID) {
		return nil, err
	}
	return item, nil
}

// lookFor returns current, or for many resources the same from one listing.
func (s *Scope) lookFor(ctx context.Context, resources []*pb.Resource, collections ...collection) (func(context.Context, *pb.Resource) (*Item, error), error) {
	if len(resources) <= maxSingleReads {
		return s.current, nil
	}
	items, err := s.listAll(ctx, collections...)
	byKey := map[string]*Item{}
	for _, item := range items {
		byKey[keyOf(resources[0].GetKind(), item.Link, item.ID)] = item
	}
	return func(_ context.Context, r *pb.Resource) (*Item, error) { return byKey[r.GetKey()], nil }, err
}

func (s *Scope) observeItems(collections ...collection) func(context.Context, []*pb.Resource) (activities.Sightings, error) {
	return func(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
		look, err := s.lookFor(ctx, resources, collections...)
		if err != nil {
			return nil, err
		}
		return activities.ObserveEach(func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
			item, err := look(ctx, r)
			switch {
			case item == nil:
				return nil, err
			case item.Status == "CREATING" || item.Status == "RESTORING" || item.Status == "DELETING":
				return &activities.Sighting{Busy: activities.Passing(item.Status)}, nil
			}
			return new(s.started.SightingAmong(ctx, r, len(resources))), nil
		})(ctx, resources)
	}
}

// deleteItem deletes r if its check allows. The call takes only a name, so the last read is of the incarnation.
func (s *Scope) deleteItem(ctx context.Context, r *pb.Resource, check func(*Item) error) error {
	item, err := s.current(ctx, r)
	switch {
	case item == nil:
		return err
	case activities.Protected(item.Labels):
		return activities.ProtectError(plan.Label(r))
	case len(item.Users) > 0:
		user := cmp.Or(ParseLink(item.Users[0]).String(), item.Users[0])
		return activities.HeldBy(user, "it is in use by %s", user)
	}
	if check != nil {
		if err := check(item); err != nil {
			return err
		}
	}
	operation, err := s.change(ctx, item.Link, "delete", http.MethodDelete, "", nil)
	return s.started.Started(r, operation, err)
}

func needsDelete(r *pb.Resource) ([]string, string) {
	permissions := []string{permissionOn(linkOf(r), "delete")}
	if r.GetKind() == FirewallKind || r.GetKind() == RouteKind {
		permissions = append(permissions, "compute.networks.updatePolicy")
	}
	return permissions, linkOf(r).Project
}
