package google

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

// ComputeRoot starts every link, whichever endpoint was called.
const ComputeRoot = "https://www.googleapis.com/compute/v1/"

// Global is the Place of what is in no region.
const Global = "global"

// Collection is a kind of Compute Engine resource.
type Collection struct {
	// Singular is its name in kinds, such as compute#disk.
	Singular string
	// Scopes lists where it can live: global, regions, zones.
	Scopes               string
	Aggregated, ReadOnly bool
}

// Collections are keyed by their name in a path.
var Collections = map[string]Collection{
	"addresses":             {"address", "global regions", true, false},
	"backendServices":       {"backendService", "global regions", true, false},
	"disks":                 {"disk", "zones regions", true, false},
	"firewalls":             {"firewall", "global", false, false},
	"forwardingRules":       {"forwardingRule", "global regions", true, false},
	"healthChecks":          {"healthCheck", "global regions", true, false},
	"httpHealthChecks":      {"httpHealthCheck", "global", false, false},
	"instanceGroupManagers": {"instanceGroupManager", "zones", true, false},
	"instanceGroups":        {"instanceGroup", "zones", true, false},
	"instances":             {"instance", "zones", true, false},
	"networkEndpointGroups": {"networkEndpointGroup", "zones regions global", true, false},
	"networks":              {"network", "global", false, true},
	"routes":                {"route", "global", false, false},
	"snapshots":             {"snapshot", "global", false, false},
	"sslCertificates":       {"sslCertificate", "global regions", true, false},
	"subnetworks":           {"subnetwork", "regions", true, true},
	"targetHttpProxies":     {"targetHttpProxy", "global regions", true, false},
	"targetHttpsProxies":    {"targetHttpsProxy", "global regions", true, false},
	"targetPools":           {"targetPool", "regions", true, false},
	"targetSslProxies":      {"targetSslProxy", "global", false, false},
	"targetTcpProxies":      {"targetTcpProxy", "global regions", true, false},
	"urlMaps":               {"urlMap", "global regions", true, false},
}

// LivesIn reports whether the collection exists in a place, such as zones/us-central1-a.
func (c Collection) LivesIn(place string) bool {
	scope, _, _ := strings.Cut(place, "/")
	return slices.Contains(strings.Fields(c.Scopes), scope)
}

// Resource is anything in Compute Engine. Its Tags are its labels.
type Resource struct {
	cloud.External
	Project *Project
	// Place is global, regions/NAME or zones/NAME.
	Collection, Place   string
	Number, Description string
	// Fields are the rest of its JSON, less what follows from Uses and Members.
	Fields Doc
	// Uses cannot be deleted while it exists.
	Uses []*Resource
	// Members are the instances behind it, which can.
	Members []*Resource

	cluster *Cluster
	// writer is the pod that mounts a disk, and backups the snapshots that had all its data when it went.
	writer  *Object
	backups []*Resource
	// source is a snapshot's disk. It is quiet if no pod could write when the copy began.
	source *Resource
	quiet  bool
}

// Path is the resource's link without the root.
func (r *Resource) Path() string {
	return path.Join("projects", r.Project.ID, r.Place, r.Collection, r.Name)
}

// Link is its selfLink.
func (r *Resource) Link() string { return ComputeRoot + r.Path() }

// Serving returns the members that still exist.
func (r *Resource) Serving() []*Resource {
	return slices.DeleteFunc(slices.Clone(r.Members), func(m *Resource) bool { return m.Gone })
}

// Users returns what holds a resource.
func (g *Cloud) Users(r *Resource) []*Resource {
	return cloud.Where(g.World, func(user *Resource) bool { return slices.Contains(user.Uses, r) })
}

// Resources returns a collection's resources in one place, or in all if that is empty.
func (g *Cloud) Resources(p *Project, collection, place string) []*Resource {
	return cloud.Where(g.World, func(r *Resource) bool {
		return r.Project == p && r.Collection == collection && (place == "" || r.Place == place)
	})
}

// Find returns the resource at a link or a path that starts with projects/, or nil.
func (g *Cloud) Find(link string) *Resource {
	_, rest, _ := strings.Cut(link, "projects/")
	project, rest, _ := strings.Cut(rest, "/")
	for _, r := range all[*Resource](g) {
		if r.Project == g.Project(project) && path.Join(r.Place, r.Collection, r.Name) == rest {
			return r
		}
	}
	return nil
}

// Delete starts a client's deletion of a resource.
func (g *Cloud) Delete(r *Resource) (*Operation, error) {
	if r.Deleting {
		// Nothing in a resource shows that it is being deleted, so this is not held against the client.
		return nil, notReady(r)
	}
	users := g.Users(r)
	if len(users) == 0 {
		return g.startDeletion(r), nil
	}
	inUse := refuse("resourceInUseByAnotherResource", "The %s resource '%s' is already being used by '%s'",
		SnakeCase(Collections[r.Collection].Singular), r.Path(), users[0].Path())
	if !g.World.Quirks.InUseFailsOperation {
		return nil, inUse
	}
	op := g.operation(Compute, r.Project, r.Place, "delete", r)
	op.Failure = inUse
	return g.finish(op, computeTime, func() {}), nil
}

func notReady(r *Resource) error {
	return cloud.Invalid("resourceNotReady", "The resource '%s' is not ready", r.Path())
}

func (g *Cloud) startDeletion(r *Resource) *Operation {
	g.noteBackups(r)
	r.Deleting = true
	return g.finish(g.operation(Compute, r.Project, r.Place, "delete", r), computeTime, func() {
		g.World.Remove(r)
		for _, c := range all[*Cluster](g) {
			c.wake()
		}
	})
}

// SnakeCase turns backendService into backend_service.
func SnakeCase(name string) string {
	var words strings.Builder
	for _, letter := range name {
		if letter >= 'A' && letter <= 'Z' {
			words.WriteByte('_')
		}
		words.WriteRune(letter)
	}
	return strings.ToLower(words.String())
}

// Snapshot starts a client's snapshot of a disk.
func (g *Cloud) Snapshot(disk *Resource, op Operation, name, description string, labels map[string]string) (*Operation, error) {
	earlier := len(cloud.EverWhere(g.World, func(s *Resource) bool { return s.source == disk }))
	label := fmt.Sprint(disk.Label, "/snapshot-", earlier+1)
	s := &Resource{
		// It is the client's own, and is judged only through its disk.
		Label: label, Type: "compute#snapshot", ID: name, Name: name, Tags: labels, Created: time.Now(), Excused: true,
		Project: op.Project, Collection: "snapshots", Place: Global, Number: g.number(label), Description: description,
		Fields: Doc{"status": "CREATING", "sourceDisk": disk.Link(), "sourceDiskId": disk.Number, "diskSizeGb": disk.Fields["sizeGb"]},
		source: disk, quiet: disk.writer == nil || disk.writer.Gone,
	}
	switch {
	case disk.Deleting:
		return nil, notReady(disk)
	case g.Find(s.Path()) != nil:
		return nil, cloud.Errorf(http.StatusConflict, "alreadyExists", "The resource '%s' already exists", s.Path())
	}
	cloud.Add(g.World, s)
	target := s
	if op.Verb == "createSnapshot" {
		target = disk
	}
	started := g.operation(Compute, op.Project, op.Location, op.Verb, target)
	return g.finish(started, snapshotTime, func() {
		s.Fields["status"] = "READY"
		if !live(disk) || g.World.Quirks.FirstSnapshotFails && earlier == 0 {
			s.Fields["status"] = "FAILED"
			started.Failure = cloud.Errorf(http.StatusServiceUnavailable, "internalError", "The snapshot '%s' failed", s.Path())
		}
	}), nil
}

func (g *Cloud) noteBackups(disk *Resource) {
	disk.backups = cloud.Where(g.World, func(s *Resource) bool { return s.source == disk && s.quiet && s.Fields["status"] == "READY" })
}

// BackedUp reports whether a snapshot exists that was begun after the disk's
// pod had stopped, and was complete before the disk's deletion began.
func (r *Resource) BackedUp() bool {
	return slices.ContainsFunc(r.backups, func(s *Resource) bool { return live(s) })
}
