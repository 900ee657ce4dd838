package google

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

// The features that have stand-ins.
const (
	PolicyController = "policycontroller"
	ConfigManagement = "configmanagement"
)

// Membership is a cluster's place in a fleet.
type Membership struct {
	cloud.External
	Project       *Project
	Location, UID string
	Cluster       *Cluster

	// bound says that it has a subresource.
	bound bool
}

// Path is its name under the project's id or number.
func (m *Membership) Path(project string) string {
	return path.Join("projects", project, "locations", m.Location, "memberships", m.Name)
}

// Memberships returns a fleet's members in a location, or in all for "-".
func (g *Cloud) Memberships(p *Project, location string) []*Membership {
	return cloud.Where(g.World, func(m *Membership) bool { return m.Project == p && (location == "-" || m.Location == location) })
}

// Delete starts a client's deletion of the membership.
func (m *Membership) Delete(force bool) (*Operation, error) {
	g := m.Cluster.g
	switch {
	case m.Deleting:
		return nil, refuse(failedPrecondition, "Membership %s is being deleted.", m.Path(m.Project.ID))
	case m.bound && !force:
		// The error is how a client learns of subresources, so it is not held against it.
		return nil, cloud.Invalid(failedPrecondition, "Resource '%s' has nested resources. Set force to delete them too.", m.Path(m.Project.ID))
	}
	m.Deleting = true
	return g.finish(g.operation(Hub, m.Project, m.Location, "delete", m), membershipTime, m.vanish), nil
}

func (m *Membership) vanish() {
	g := m.Cluster.g
	g.World.Remove(m)
	for _, e := range all[*Entry](g) {
		if e.Member == m && !g.World.Quirks.EntriesOutliveMembership {
			e.set(nil)
		}
	}
}

// Feature is one object for a whole fleet.
type Feature struct {
	cloud.External
	Project *Project
	// Entries include the removed ones.
	Entries []*Entry
	// Patches counts those whose operations have not ended.
	Patches int
}

// Features returns a fleet's features.
func (g *Cloud) Features(p *Project) []*Feature {
	return cloud.Where(g.World, func(f *Feature) bool { return f.Project == p })
}

// DeleteFeature takes a feature from every member, and uninstalls nothing.
func (g *Cloud) DeleteFeature(f *Feature) *Operation {
	f.Deleting = true
	return g.finish(g.operation(Hub, f.Project, Global, "delete", f), featurePatchTime, func() {
		g.World.Remove(f)
		for _, e := range f.Entries {
			e.set(nil)
		}
	})
}

// Entry is one member's value in a feature's membershipSpecs.
type Entry struct {
	cloud.External
	Feature *Feature
	Member  *Membership
	Spec    Doc

	// unasked entries were written by a client where there was none.
	unasked bool
}

// Key is the entry's key, as it is always returned.
func (e *Entry) Key() string { return e.Member.Path(e.Member.Project.Number) }

func (g *Cloud) newEntry(f *Feature, m *Membership) *Entry {
	e := &Entry{External: g.meta(path.Join(path.Dir(m.Label), f.Name, "entry"), f.Name+" entry", m.Name), Feature: f, Member: m}
	e.Settings = func() string {
		// The older form of Policy Controller is judged as a resource of its own.
		spec := runtime.DeepCopyJSON(e.Spec)
		delete(spec, "origin")
		delete(field[Doc](spec, ConfigManagement), "policyController")
		return canonical(spec)
	}
	f.Entries = append(f.Entries, e)
	return e
}

// set replaces the whole spec, or removes the entry if that is empty.
func (e *Entry) set(spec Doc) {
	if len(spec) == 0 {
		e.Spec, e.Gone, e.Excused = nil, true, e.Excused || e.unasked
	} else {
		e.Spec, e.Gone, e.Excused = spec, false, false
		spec["origin"] = Doc{"type": "USER"}
	}
	e.Member.Cluster.follow()
}

// EntryAt returns the entry with a key in either spelling, or nil.
func (f *Feature) EntryAt(key string) *Entry {
	for _, e := range slices.Backward(f.Entries) {
		if e.Member.called(key) {
			return e
		}
	}
	return nil
}

func (m *Membership) called(key string) bool {
	return key == m.Path(m.Project.ID) || key == m.Path(m.Project.Number)
}

// Patch merges specs into a feature by key, when the operation ends. Keys that it leaves out are untouched.
func (g *Cloud) Patch(f *Feature, specs map[string]Doc) (*Operation, error) {
	keys, members := slices.Sorted(maps.Keys(specs)), map[string]*Membership{}
	for _, key := range keys {
		for _, m := range g.Memberships(f.Project, "-") {
			if m.called(key) {
				members[key] = m
			}
		}
		if members[key] == nil && len(specs[key]) > 0 {
			return nil, cloud.Invalid("INVALID_ARGUMENT", "InvalidValueError for field membership_specs: %s does not exist", key)
		}
	}
	if len(keys) > 1 {
		g.findings = append(g.findings, finding{text: fmt.Sprintf("one patch of %s carried %d members' keys: %s", f.Name, len(keys), strings.Join(keys, ", "))})
	}
	changes := map[*Entry]Doc{}
	for _, key := range keys {
		e := f.EntryAt(key)
		if m := members[key]; m != nil && (e == nil || e.Member != m) {
			e = g.newEntry(f, m)
			e.unasked, e.Gone, e.Excused = true, true, true
			cloud.Add(g.World, e)
		}
		if e != nil {
			changes[e], g.patched = specs[key], append(g.patched, e)
		}
	}
	f.Patches++
	return g.finish(g.operation(Hub, f.Project, Global, "update", f), featurePatchTime, func() {
		f.Patches--
		for _, e := range f.Entries {
			if spec, ok := changes[e]; ok && (len(spec) == 0 || !e.Member.Gone) {
				e.set(spec)
			}
		}
	}), nil
}

// spec returns the cluster's part of a feature's spec, or nil if the fleet does not manage that.
func (c *Cluster) spec(feature string) Doc {
	if c.Membership == nil || c.Membership.Gone {
		return nil
	}
	for _, f := range c.g.Features(c.Membership.Project) {
		for _, e := range f.Entries {
			if f.Name == feature && e.Member == c.Membership && !e.Gone {
				return field[Doc](e.Spec, feature)
			}
		}
	}
	return nil
}

// follow has the fleet's controllers act on a changed spec, in their own time.
func (c *Cluster) follow() {
	c.policy.noteOlderForm()
	c.g.World.After(fleetLag, func() {
		c.policy.follow()
		c.configSync.follow()
		c.wake()
	})
}

// State is the entry's value in membershipStates.
func (e *Entry) State() Doc {
	c := e.Member.Cluster
	state := Doc{"state": Doc{"code": "OK"}}
	if c.Gone {
		state["state"] = Doc{"code": "ERROR", "description": "The cluster cannot be reached."}
	}
	switch e.Feature.Name {
	case PolicyController:
		state[PolicyController] = Doc{"state": c.policy.state()}
	case ConfigManagement:
		state[ConfigManagement] = Doc{
			"clusterName": e.Member.Name, "configSyncState": c.configSync.state(), "policyControllerState": c.policy.olderState(),
		}
	}
	return state
}
