package starter

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/decom-project/decom/api/decom/v1"
)

const (
	// The time left is counted down from an answer for this long, and then asked for again.
	answerLife = 30 * time.Second
	// An answer is kept longer, since the next one needs only what has changed.
	keptFor = 90 * time.Second
	// A smaller deletion's answer is cheap to get again.
	leastResourcesKept = 500
)

// answers lets all who ask about a deletion at one length of its history share
// one query. A worker answers queries in turn with the deletion's own work, so
// many of them would hold that up, and a large deletion's would time it out.
type answers struct {
	mu      sync.Mutex
	pending map[string]*answer // by moment
	kept    map[string]*answer // by deletion: its latest
}

type answer struct {
	moment  string
	ready   chan struct{}
	changes *pb.Changes
	// outline is the deletion without its resources.
	outline *pb.Deletion
	err     error
	at      time.Time
	expiry  *time.Timer
	// abandoned says that whoever asked went away, which is no answer for the others.
	abandoned bool
}

// question gets a completed answer, given the one before, if any is kept.
type question func(ctx context.Context, r *run, brief bool, earlier *pb.Changes) (*pb.Changes, error)

// get shares the resources among all callers, who must not change them. The rest is each one's own.
func (a *answers) get(ctx context.Context, r *run, brief bool, ask question) (*pb.Deletion, error) {
	id := r.GetExecution().GetWorkflowId()
	shared, earlier, first := a.join(id, fmt.Sprint(r.GetExecution().GetRunId(), "@", r.GetHistoryLength(), brief))
	if first {
		shared.changes, shared.err = ask(ctx, r, brief, earlier)
		shared.at, shared.abandoned = time.Now(), shared.err != nil && ctx.Err() != nil
		shared.outline = outlineOf(shared.changes.GetDeletion())
		a.settle(id, shared)
	}
	select {
	case <-shared.ready:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if shared.abandoned && ctx.Err() == nil {
		return a.get(ctx, r, brief, ask)
	}
	if shared.err != nil {
		return nil, shared.err
	}
	deletion := proto.CloneOf(shared.outline)
	deletion.Resources = slices.Clone(shared.changes.GetDeletion().GetResources())
	if left := deletion.GetTimeLeft().AsDuration(); deletion.GetStartedAt() != nil && left > time.Second {
		deletion.TimeLeft = durationpb.New(max(left-time.Since(shared.at), time.Second).Round(time.Second))
	}
	return deletion, nil
}

func outlineOf(d *pb.Deletion) *pb.Deletion {
	if resources := d.GetResources(); resources != nil {
		d.Resources = nil
		defer func() { d.Resources = resources }()
	}
	return proto.CloneOf(d)
}

// join returns a moment's answer. The first to want it has to get it.
func (a *answers) join(id, moment string) (shared *answer, earlier *pb.Changes, first bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if kept := a.kept[id]; kept != nil {
		if kept.moment == moment && time.Since(kept.at) < answerLife {
			return kept, nil, false
		}
		earlier = kept.changes
	}
	if pending := a.pending[moment]; pending != nil {
		return pending, nil, false
	}
	a.pending[moment] = &answer{moment: moment, ready: make(chan struct{})}
	return a.pending[moment], earlier, true
}

// settle keeps one answer for each deletion, so that memory does not grow with events.
func (a *answers) settle(id string, got *answer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.pending, got.moment)
	close(got.ready)
	if got.err != nil || len(got.changes.GetDeletion().GetResources()) < leastResourcesKept {
		return
	}
	if old := a.kept[id]; old != nil {
		old.expiry.Stop()
	}
	a.kept[id] = got
	got.expiry = time.AfterFunc(keptFor, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.kept[id] == got {
			delete(a.kept, id)
		}
	})
}
