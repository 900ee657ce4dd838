// Package google is the simulated Google Cloud: Compute Engine's resources, GKE
// clusters with what is inside them, and fleets. It runs on the clock of a
// cloud.World, and like that world may be used only inside its Do.
package google

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

// Doc is a JSON object.
type Doc = map[string]any

// Cloud holds every project.
type Cloud struct {
	World *cloud.World
	// Role is all that the default principal may do. Nil allows everything.
	Role       *Role
	Operations []*Operation

	projects []*Project
	findings []finding
	// patched are the entries that clients have written.
	patched []*Entry

	// register gives a new resource's label to the scenario.
	register func(cloud.Resource)
	labels   map[string]cloud.Resource
	born     time.Time
	err      error
}

// New returns a cloud with one empty project. It tells register of each resource that a scenario adds.
func New(w *cloud.World, register func(cloud.Resource)) *Cloud {
	g := &Cloud{World: w, register: register, labels: map[string]cloud.Resource{}}
	g.project(DefaultProject)
	return g
}

// Project has two names, and APIs differ in which they answer with.
type Project struct{ ID, Number string }

// Project returns the project with this id or number, or nil.
func (g *Cloud) Project(key string) *Project {
	for _, p := range g.projects {
		if p.ID == key || p.Number == key {
			return p
		}
	}
	return nil
}

func (g *Cloud) project(id string) *Project {
	id = cmp.Or(id, DefaultProject)
	if g.Project(id) == nil {
		g.projects = append(g.projects, &Project{ID: id, Number: "4" + g.number("project/" + id)[:11]})
	}
	return g.Project(id)
}

// number returns 19 digits that depend only on the seed and the key.
func (g *Cloud) number(key string) string {
	n, _ := strconv.ParseUint("1"+g.World.Hex(key, 15), 16, 64) // These are always hex digits.
	return strconv.FormatUint(n, 10)
}

// meta describes the next resource of a scenario, which is a little younger than the last.
func (g *Cloud) meta(label, kind, name string) cloud.External {
	if g.born = g.born.Add(time.Second); g.born.After(time.Now()) {
		g.born = time.Now()
	}
	return cloud.External{Label: label, Type: kind, ID: name, Name: name, Created: g.born}
}

func add[T cloud.Resource](g *Cloud, r T) T {
	g.labels[r.Info().Label] = r
	g.register(r)
	return cloud.Add(g.World, r)
}

func all[T cloud.Resource](g *Cloud) []T { return cloud.Where(g.World, func(T) bool { return true }) }

func live(r cloud.Resource) bool { return !r.Info().Gone && !r.Info().Deleting }

func (g *Cloud) failf(format string, args ...any) {
	g.err = errors.Join(g.err, fmt.Errorf(format, args...))
}

// The APIs that have long-running operations, each in a shape of its own.
const (
	Compute   = "compute"
	Container = "container"
	Hub       = "gkehub"
)

// Operation is a change that takes time.
type Operation struct {
	API     string
	Project *Project
	// Location is a zone or region; in Compute Engine, a Resource's Place.
	Location   string
	Name, Verb string
	Target     cloud.Resource
	// Ended is zero while it runs.
	Started, Ended time.Time
	Failure        *cloud.Error
}

// Done reports whether the operation has ended, well or badly.
func (op *Operation) Done() bool { return !op.Ended.IsZero() }

func (g *Cloud) operation(api string, p *Project, location, verb string, target cloud.Resource) *Operation {
	now := time.Now()
	name := fmt.Sprintf("operation-%d-%s", now.UnixMilli(), g.World.UUID(fmt.Sprint("operation/", len(g.Operations))))
	op := &Operation{API: api, Project: p, Location: location, Name: name, Verb: verb, Target: target, Started: now}
	g.Operations = append(g.Operations, op)
	return op
}

// finish ends an operation after a wait, with its effect.
func (g *Cloud) finish(op *Operation, wait time.Duration, effect func()) *Operation {
	g.World.After(wait, func() {
		effect()
		op.Ended = time.Now()
	})
	return op
}

func refuse(code, format string, args ...any) *cloud.Error {
	err := cloud.Errorf(http.StatusBadRequest, code, format, args...)
	err.Refusal = true
	return err
}
