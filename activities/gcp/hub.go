package gcp

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"google.golang.org/api/gkehub/v1"
)

// Membership returns nil if there is none of that name.
func (g *Google) Membership(ctx context.Context, link Link) (*gkehub.Membership, error) {
	membership, err := read(ctx, g, link.Project, "gkehub.memberships.get", func(ctx context.Context) (*gkehub.Membership, error) {
		return g.hub.Memberships.Get(link.String()).Context(ctx).Do()
	})
	return membership, unlessGone(err)
}

// Memberships lists a fleet's members in one location, or with "-" in all.
func (g *Google) Memberships(ctx context.Context, project, location string) ([]*gkehub.Membership, error) {
	return read(ctx, g, project, "gkehub.memberships.list", func(ctx context.Context) (all []*gkehub.Membership, err error) {
		err = g.hub.Memberships.List("projects/"+project+"/locations/"+location).Pages(ctx, func(page *gkehub.ListMembershipsResponse) error {
			all = append(all, page.Resources...)
			return whole(page.Unreachable)
		})
		return all, err
	})
}

// ClusterOf is the GKE cluster that a membership names, or the zero Link for any other kind of cluster.
func ClusterOf(membership *gkehub.Membership) Link {
	if membership == nil || membership.Endpoint == nil || membership.Endpoint.GkeCluster == nil {
		return Link{}
	}
	return parseClusterLink(membership.Endpoint.GkeCluster.ResourceLink)
}

// FeatureLink is the name of a fleet's feature. Features are global, wherever their members are.
func FeatureLink(project, feature string) Link {
	return Link{project, "locations/global", "features", feature}
}

// Spec is one member's settings, as JSON. A write replaces all of it, and the
// generated type would drop what it does not know, and turn "enabled": false into
// an omission, which the fleet reads as true.
type Spec = map[string]any

// Feature is one of a fleet's features.
type Feature struct {
	Name        string                                   `json:"name"`
	Resource    gkehub.FeatureResourceState              `json:"resourceState"`
	Specs       map[string]Spec                          `json:"membershipSpecs"`
	States      map[string]gkehub.MembershipFeatureState `json:"membershipStates"`
	Default     Spec                                     `json:"fleetDefaultMemberConfig"`
	Unreachable []string                                 `json:"unreachable"`
}

// Updating reports whether a patch is under way, which the specs may not show yet.
func (f *Feature) Updating() bool { return f != nil && f.Resource.State == "UPDATING" }

// Feature returns nil if the fleet does not have it.
func (g *Google) Feature(ctx context.Context, link Link) (*Feature, error) {
	feature, err := read(ctx, g, link.Project, "gkehub.features.get", func(ctx context.Context) (*Feature, error) {
		feature := &Feature{}
		if err := g.send(ctx, http.MethodGet, g.hubURL+link.String(), nil, nil, feature); err != nil {
			return nil, err
		}
		return feature, whole(feature.Unreachable)
	})
	return feature, unlessGone(err)
}

// PollFeature is Feature for those who wait. All members' polls that overlap
// share one read, so the answer must not be changed, or written back.
func (g *Google) PollFeature(ctx context.Context, link Link) (*Feature, error) {
	select {
	case result := <-g.polls.DoChan(link.String(), func() (any, error) { return g.Feature(context.WithoutCancel(ctx), link) }):
		return result.Val.(*Feature), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (g *Google) features(ctx context.Context, project string) ([]*Feature, error) {
	return read(ctx, g, project, "gkehub.features.list", func(ctx context.Context) (all []*Feature, err error) {
		for query := (url.Values{}); ; {
			var page struct {
				Resources []*Feature `json:"resources"`
				Next      string     `json:"nextPageToken"`
			}
			if err := g.send(ctx, http.MethodGet, g.hubURL+"projects/"+project+"/locations/global/features", query, nil, &page); err != nil {
				return nil, err
			}
			for _, feature := range page.Resources {
				if err := whole(feature.Unreachable); err != nil {
					return nil, err
				}
			}
			if all = append(all, page.Resources...); page.Next == "" {
				return all, nil
			}
			query.Set("pageToken", page.Next)
		}
	})
}

// Entry is what a feature has for one member.
type Entry struct {
	// Key is as the fleet spells it, with the project's number. It is "" if there is no spec, or an empty one.
	Key   string
	Spec  Spec
	State gkehub.MembershipFeatureState
}

// EntryOf finds a member's entry. A feature's members are all in its project, so that part of a key is not compared.
func EntryOf(feature *Feature, membership Link) Entry {
	var entry Entry
	if feature == nil {
		return entry
	}
	for key, spec := range feature.Specs {
		if SameMember(ParseLink(key), membership) && !isEmpty(spec) {
			entry.Key, entry.Spec = key, spec
		}
	}
	for key, state := range feature.States {
		if SameMember(ParseLink(key), membership) {
			entry.State = state
		}
	}
	return entry
}

// MembersOf lists the memberships that have an entry.
func MembersOf(feature *Feature) []Link {
	if feature == nil {
		return nil
	}
	return parseLinks(slices.DeleteFunc(slices.Sorted(maps.Keys(feature.Specs)), func(key string) bool { return isEmpty(feature.Specs[key]) }))
}

// SameMember compares two memberships of one fleet.
func SameMember(a, b Link) bool { return a.Scope == b.Scope && a.Name == b.Name }

// isEmpty is true of a removed entry, which may read back as an empty object.
func isEmpty(spec Spec) bool {
	for name, value := range spec {
		if fields, isObject := value.(map[string]any); name != "origin" && (!isObject || len(fields) > 0) {
			return false
		}
	}
	return true
}

// SetEntry writes one member's spec, and nil removes the entry. The fleet merges
// by key and has no etag, so sending any other key could undo someone's change.
func (g *Google) SetEntry(ctx context.Context, feature Link, key string, spec Spec) (Operation, error) {
	sent := Spec{}
	maps.Copy(sent, spec)
	delete(sent, "origin")
	body, err := json.Marshal(map[string]map[string]Spec{"membershipSpecs": {key: sent}})
	if err != nil {
		return nil, err
	}
	started, err := write(ctx, g, feature.Project, "gkehub.features.update", func(ctx context.Context) (*gkehub.Operation, error) {
		started := &gkehub.Operation{}
		return started, g.send(ctx, http.MethodPatch, g.hubURL+feature.String(), url.Values{"updateMask": {"membership_specs"}}, body, started)
	})
	return g.hubOperation(feature.Project, started), err
}

func (g *Google) hubOperation(project string, started *gkehub.Operation) Operation {
	return func(ctx context.Context) (bool, string, error) {
		now, err := read(ctx, g, project, "gkehub.operations.get", func(ctx context.Context) (*gkehub.Operation, error) {
			return g.hub.Operations.Get(ParseLink(started.Name).String()).Context(ctx).Do()
		})
		switch {
		case err != nil:
			return false, "", err
		case now.Error != nil:
			return true, "the fleet's operation failed: " + now.Error.Message, nil
		}
		return now.Done, "", nil
	}
}
