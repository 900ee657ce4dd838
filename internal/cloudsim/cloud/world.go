// Package cloud is the simulated cloud itself: its resources, the rules by
// which they are deleted, and the clock on which that happens. It knows no wire
// format and no scenario file.
package cloud

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sort"
	"sync"
	"time"
)

// Quirks choose the other outcome where AWS does not document its behaviour.
type Quirks struct {
	GoogleQuirks
	// BusyNodeGroupDeletes accepts the deletion of a CREATING or UPDATING node group.
	BusyNodeGroupDeletes bool `json:"busyNodeGroupDeletes"`
	// CreatingStackRefuses refuses the deletion of a stack being created or rolled back.
	CreatingStackRefuses bool `json:"creatingStackRefuses"`
	// UnusedExportListsEmpty makes ListImports return an empty list, not an error.
	UnusedExportListsEmpty bool `json:"unusedExportListsEmpty"`
	// InterfaceInUseIsInvalidParameter changes the code for an attached interface.
	InterfaceInUseIsInvalidParameter bool `json:"interfaceInUseIsInvalidParameter"`
	// FargateInterfacesLinger keeps pods' interfaces for a while after their profile.
	FargateInterfacesLinger bool `json:"fargateInterfacesLinger"`
	// TargetGroupsLinger keeps a target group in use for a while after its balancer.
	TargetGroupsLinger bool `json:"targetGroupsLinger"`
	// EmptyFirstPage starts every paged listing with a page that has only a token.
	EmptyFirstPage bool `json:"emptyFirstPage"`
	// FirstSnapshotFails ends each volume's first snapshot in the state error.
	FirstSnapshotFails bool `json:"firstSnapshotFails"`
	// LateLogs makes a control plane's log group once more after the cluster has gone.
	LateLogs bool `json:"lateLogs"`
}

// World holds every account and region. It is a discrete-event simulation, so
// things happen in the same order at every scale, zero included.
//
// Its fields, its methods and its resources may be used only inside Do.
type World struct {
	Quirks     Quirks
	Principals []*Principal
	Calls      []Call
	Weather    Weather
	Harms      []Harm
	// Setbacks are deletions that the cloud accepted and could not finish.
	Setbacks []string
	// Losses are the Kubernetes objects whose deletion a client caused, and must not.
	Losses []string
	// OnChange runs after every call and every timer.
	OnChange func()
	// Latency is set before the first call, and may be read without the lock.
	Latency time.Duration
	// Built is when the ages of the first resources count back from. Zero means now.
	Built time.Time

	mu        sync.Mutex
	scale     float64
	seed      uint64
	started   time.Time
	now       time.Duration
	timers    []timer
	resources []Resource
	// byType spares a look for one type a walk through all the others.
	byType    map[reflect.Type][]Resource
	reactions []*reaction
	// byName has the first so many resources, those of the set-up.
	byName  map[string][]Resource
	indexed int
}

type timer struct {
	due  time.Duration
	fire func()
}

// NewWorld returns an empty world in which one simulated second takes scale real ones.
func NewWorld(scale float64, seed uint64, quirks Quirks) *World {
	return &World{Quirks: quirks, OnChange: func() {}, scale: scale, seed: seed, started: time.Now(), byType: map[reflect.Type][]Resource{}}
}

// Do brings the world up to the present and runs fn with sole access to it.
func (w *World) Do(fn func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.Instant() {
		w.runTimers(math.MaxInt64)
	} else {
		present := time.Duration(float64(time.Since(w.started)) / w.scale)
		w.runTimers(present)
		w.now = present
	}
	fn()
	w.changed()
}

// Travel takes the real time that a call spends on the network. It is called outside Do.
func (w *World) Travel() { time.Sleep(w.Latency) }

// Instant reports whether the scale is zero, so that nothing takes time.
func (w *World) Instant() bool { return w.scale == 0 }

// Now is the simulated time since the start.
func (w *World) Now() time.Duration { return w.now }

// Begin ends the set-up: whatever was started runs to its end, and the result
// becomes the state that later changes are measured against.
func (w *World) Begin() {
	w.runTimers(math.MaxInt64)
	w.now, w.started, w.Setbacks, w.Harms = 0, time.Now(), nil, nil
	w.index()
	for _, r := range w.resources {
		r.Info().Excused = r.Info().Gone
		AcceptSettings(r)
	}
}

func (w *World) after(wait time.Duration, fire func()) {
	due := w.now + wait
	at := sort.Search(len(w.timers), func(i int) bool { return w.timers[i].due > due })
	w.timers = slices.Insert(w.timers, at, timer{due, fire})
}

func (w *World) runTimers(until time.Duration) {
	for len(w.timers) > 0 && w.timers[0].due <= until {
		next := w.timers[0]
		w.timers, w.now = w.timers[1:], next.due
		next.fire()
		w.changed()
	}
}

// Hex returns up to 64 hex digits that depend only on the seed and the key.
func (w *World) Hex(key string, digits int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d/%s", w.seed, key))
	return hex.EncodeToString(sum[:])[:digits]
}

// UUID returns a UUID that depends only on the seed and the key.
func (w *World) UUID(key string) string {
	h := w.Hex(key, 32)
	return h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
}
