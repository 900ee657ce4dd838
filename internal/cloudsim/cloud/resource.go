package cloud

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Scope is where a resource lives. IAM's resources have no region.
type Scope struct{ Account, Region string }

// ARN returns the ARN of a service's resource in this scope.
func (s Scope) ARN(service, resource string) string {
	return fmt.Sprintf("arn:aws:%s:%s:%s:%s", service, s.Region, s.Account, resource)
}

// Global is the account without a region.
func (s Scope) Global() Scope { return Scope{Account: s.Account} }

// Sees reports whether a caller in this scope can see a resource in the other.
func (s Scope) Sees(other Scope) bool { return s == other || s.Global() == other }

// Meta is what all resources have.
type Meta struct {
	Scope
	// Label is the resource's place in the scenario, such as shop/groups/workers.
	// It is the truth about ownership, and no API reveals it.
	Label string
	// Type and ID are the type and physical id that CloudFormation would give it.
	Type, ID  string
	Name, ARN string
	// APIID is the id that its own service uses, where that is not the physical one.
	APIID   string
	Tags    map[string]string
	Created time.Time
	VPC     *VPC
	// Parent takes this resource with it when it goes.
	Parent Resource
	// Hidden resources are described only on request.
	Hidden bool
	// Serial orders resources by creation.
	Serial int

	Deleting, Gone bool
	// Excused resources were removed by the scenario, so no client answers for them.
	Excused bool

	accepted string
	ongoing  func()
}

// Resource is anything that exists in the cloud.
type Resource interface {
	Info() *Meta
	// settings describes what a client can change short of deleting it.
	settings() string
	// delete starts the deletion, or says why it cannot.
	delete(w *World) error
}

// Info returns the part that all resources share.
func (m *Meta) Info() *Meta { return m }

// Handle is the id by which clients name the resource.
func (m *Meta) Handle() string { return cmp.Or(m.APIID, m.ID) }

func (m *Meta) settings() string { return "" }

func (m *Meta) delete(w *World) error {
	w.remove(m)
	return nil
}

func (m *Meta) String() string { return fmt.Sprintf("%s %s (%s)", m.Type, m.ID, m.Label) }

// Called reports whether key is one of the resource's ids, its name or its ARN.
func (m *Meta) Called(key string) bool {
	return key != "" && (key == m.ID || key == m.APIID || key == m.Name || key == m.ARN)
}

// Under reports whether the resource has this label or one below it.
func (m *Meta) Under(label string) bool { return LabelUnder(m.Label, label) }

// LabelUnder reports whether label is root or lies below it.
func LabelUnder(label, root string) bool {
	rest, ok := strings.CutPrefix(label, root)
	return ok && (rest == "" || rest[0] == '/')
}

// Notice starts the clock of an operation that the scenario began. Waiting for
// the first look means that a client meets it however slowly it starts.
func (m *Meta) Notice() {
	if start := m.ongoing; start != nil {
		m.ongoing = nil
		start()
	}
}

// Opaque is a resource with no rules of its own, such as a bucket or a queue.
type Opaque struct{ Meta }

// Protectable is a resource that has a deletion protection.
type Protectable interface {
	Resource
	Protect(on bool)
}

// AcceptSettings makes the resource's present settings the ones to be kept.
func AcceptSettings(r Resource) { r.Info().accepted = r.settings() }

// Change describes how the resource's settings differ from the accepted ones, if they do.
func Change(r Resource) string {
	if was, is := r.Info().accepted, r.settings(); was != is {
		return fmt.Sprintf("was %q, is %q", was, is)
	}
	return ""
}

// Add puts a resource into the world.
func Add[T Resource](w *World, r T) T {
	w.resources = append(w.resources, r)
	w.byType[reflect.TypeOf(r)] = append(w.byType[reflect.TypeOf(r)], r)
	r.Info().Serial = len(w.resources)
	AcceptSettings(r)
	return r
}

// Resources returns every resource there has been, oldest first.
func (w *World) Resources() []Resource { return w.resources }

// Where returns the existing resources of one type that match, oldest first.
func Where[T Resource](w *World, match func(T) bool) []T {
	return EverWhere(w, func(r T) bool { return !r.Info().Gone && match(r) })
}

// EverWhere is Where with the deleted resources included.
func EverWhere[T Resource](w *World, match func(T) bool) []T {
	candidates := w.resources
	if wanted := reflect.TypeFor[T](); wanted.Kind() != reflect.Interface {
		candidates = w.byType[wanted]
	}
	var found []T
	for _, r := range candidates {
		if typed, ok := r.(T); ok && match(typed) {
			found = append(found, typed)
		}
	}
	return found
}

// In returns the existing resources of one type that a scope sees.
func In[T Resource](w *World, scope Scope) []T {
	return Where(w, func(r T) bool { return scope.Sees(r.Info().Scope) })
}

// EverIn is In with the deleted resources included.
func EverIn[T Resource](w *World, scope Scope) []T {
	return EverWhere(w, func(r T) bool { return scope.Sees(r.Info().Scope) })
}

// Named returns the existing resources with this id, name or ARN, oldest first.
func (w *World) Named(key string) (named []Resource) {
	for _, candidates := range [][]Resource{w.byName[key], w.resources[w.indexed:]} {
		for _, r := range candidates {
			if m := r.Info(); !m.Gone && m.Called(key) {
				named = append(named, r)
			}
		}
	}
	return named
}

// index waits for the end of the set-up, in which resources get their names after they are added.
func (w *World) index() {
	w.byName, w.indexed = map[string][]Resource{}, len(w.resources)
	for _, r := range w.resources {
		m := r.Info()
		for _, key := range slices.Compact(slices.Sorted(slices.Values([]string{m.ID, m.APIID, m.Name, m.ARN}))) {
			if key != "" {
				w.byName[key] = append(w.byName[key], r)
			}
		}
	}
}

// Find returns the existing resource with this id, name or ARN.
func Find[T Resource](w *World, scope Scope, key string) (found T, ok bool) {
	for _, r := range w.Named(key) {
		if typed, ok := r.(T); ok && scope.Sees(r.Info().Scope) {
			return typed, true
		}
	}
	return found, false
}

func exists[T Resource](w *World, match func(T) bool) bool { return len(Where(w, match)) > 0 }

// Delete asks for a resource's deletion under its service's rules.
func (w *World) Delete(r Resource) error {
	if m := r.Info(); m.Gone || m.Deleting {
		return nil
	}
	return r.delete(w)
}

// Vanish removes everything under a label at once, as if someone else had deleted it.
func (w *World) Vanish(label string) {
	for _, r := range Where(w, func(r Resource) bool { return r.Info().Under(label) }) {
		r.Info().Excused = true
		if stack, ok := r.(*Stack); ok {
			stack.setStatus(deleteComplete, "")
			stack.markMembersDeleted()
		}
		w.remove(r)
	}
}

func (w *World) remove(r Resource) {
	m := r.Info()
	m.Gone, m.Deleting = true, false
	for _, child := range w.resources {
		if c := child.Info(); c.Parent != nil && !c.Gone && c.Parent.Info() == m {
			c.Excused = m.Excused
			w.remove(child)
		}
	}
}

func (w *World) removeAfter(wait time.Duration, r Resource) {
	r.Info().Deleting = true
	w.after(wait, func() { w.remove(r) })
}
