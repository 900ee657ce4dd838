package activities

import (
	"context"
	"fmt"
	"slices"
	"time"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const (
	// Reads are eventually consistent, so for this long after a delete was
	// accepted, a resource that looks untouched is not asked about again.
	settleTime = 5 * time.Second
	// A resource that is still untouched after this many accepted deletes needs a person.
	maxAsks = 4
	// How long something may be in the way before that is a blocker.
	holdPatience = 20 * time.Second
	// A kind that typically takes this long is one that the cloud deletes in the background.
	slowDelete = 10 * time.Second
)

// runner deletes one step's resources and waits until each is gone or blocked.
type runner struct {
	target  Target
	session *Session
	kind    Kind
	signal  func(context.Context, *pb.StepReport) error
	began   time.Time
	slack   time.Duration

	tasks     []*task
	watched   []*task
	watchedAt time.Time
	// rescan asks for a scan with the next news, and rescanLater for one before any step that follows this one.
	rescan, rescanLater bool
}

// task is the runner's knowledge of one resource.
type task struct {
	*pb.Resource
	gone    bool
	blocker *pb.Blocker
	detail  string

	tries, asks int       // requests made, and accepted
	askedAt     time.Time // zero once the cloud is seen to act on the request
	heldSince   time.Time
	absentSince time.Time
	rescanned   bool
	problem     *Error // why the last request was not made or not accepted

	toldGone   bool
	toldDetail string
}

func (t *task) lingers(linger time.Duration) bool {
	if t.absentSince.IsZero() {
		t.absentSince = time.Now()
	}
	return time.Since(t.absentSince) < linger
}

func newRunner(target Target, session *Session, kind Kind, in *pb.StepInput, signal func(context.Context, *pb.StepReport) error) *runner {
	r := &runner{target: target, session: session, kind: kind, signal: signal, slack: in.GetSlack().AsDuration()}
	r.began, r.watchedAt = time.Now(), time.Now()
	for _, resource := range in.GetResources() {
		r.tasks = append(r.tasks, &task{Resource: resource})
	}
	for _, resource := range in.GetWatched() {
		r.watched = append(r.watched, &task{Resource: resource})
	}
	return r
}

// run calls asked after each round of requests.
func (r *runner) run(ctx context.Context, asked func()) (*pb.StepReport, error) {
	for looking := ctx; ; looking = Polling(ctx) {
		lookedAt := time.Now()
		due := r.observe(looking)
		accepted, left, err := r.ask(ctx, due)
		if asked(); err != nil {
			return nil, err
		}
		// Most deletes take effect at once, and need no pause to be seen.
		if accepted && len(left) == 0 && (r.kind.Typical < slowDelete || !Crowded(ctx)) {
			r.observe(ctx)
		}
		// Errors that come from being cancelled are no news about the cloud.
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		// The wait begins once each has had its turn.
		if len(left) > 0 && left[0].tries == 0 {
			r.began = time.Now()
		}
		r.endPatience()
		if len(open(r.tasks)) == 0 {
			return r.result(), nil
		}
		// A manager must not be taken for stalled because nobody looked.
		if r.kind.Stir != nil || time.Since(r.watchedAt) >= watchGap(crowdOf(ctx)) {
			r.watch(Polling(ctx))
			r.watchedAt = time.Now()
			r.tell(ctx)
		} else if news := r.news(false); news.GetRescan() || len(news.GetGone()) > 0 {
			r.tell(ctx)
		}
		if len(left) > 0 {
			continue
		}
		if err := Sleep(ctx, r.nextPoll(crowdOf(ctx), time.Since(lookedAt))); err != nil {
			return nil, err
		}
	}
}

func open(tasks []*task) []*task {
	return slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t.gone || t.blocker != nil })
}

func resources(tasks []*task) []*pb.Resource {
	resources := make([]*pb.Resource, len(tasks))
	for i, t := range tasks {
		resources[i] = t.Resource
	}
	return resources
}

// observe looks at the open tasks and returns those that are due a delete.
func (r *runner) observe(ctx context.Context) (due []*task) {
	tasks := open(r.tasks)
	sightings, err := r.kind.Observe(ctx, resources(tasks))
	if err != nil {
		r.fail(tasks, err)
		return nil
	}
	var underWay *task
	for _, t := range tasks {
		seen, remains := sightings[t.GetKey()]
		if remains && !t.absentSince.IsZero() {
			t.absentSince, t.askedAt = time.Time{}, time.Time{}
		}
		switch {
		case !remains && t.lingers(r.kind.Linger):
			t.detail = "a moment, in case it comes back"
		case !remains || seen.Over != "":
			t.gone, t.detail = true, seen.Over
			r.noteGone(ctx, t)
		case seen.Busy != "":
			t.detail, t.problem, t.askedAt, underWay = seen.Busy, nil, time.Time{}, t
			// If it was busy before this step asked, the plan has seen that.
			if seen.Frees && t.asks > 0 && !t.rescanned {
				r.rescan, t.rescanned = true, true
			}
		case time.Since(t.askedAt) < settleTime:
			underWay = t
		case seen.Protected:
			r.block(t, ProtectError(plan.Label(t.Resource)))
		case t.asks > 0 && seen.Failure != "":
			r.block(t, &Error{Message: seen.Failure, Remedy: "clear that cause"})
		case t.asks >= maxAsks:
			r.block(t, &Error{Message: fmt.Sprintf("the cloud accepted %d requests and acted on none", t.asks), Remedy: "find out what holds it"})
		default:
			due = append(due, t)
		}
	}
	if !r.kind.Serial || len(due) == 0 {
		return due
	}
	queued := due
	if due = nil; underWay == nil {
		underWay, due, queued = queued[0], queued[:1], queued[1:]
	}
	for _, t := range queued {
		t.detail = "its turn, after " + plan.Label(underWay.Resource)
	}
	return due
}

// noteGone asks for a scan. A crowded process puts it off, and spares one that would only note the time at which parts went.
func (r *runner) noteGone(ctx context.Context, gone *task) {
	switch {
	case !r.kind.Rescan:
	case !Crowded(ctx):
		r.rescan = true
	case r.kind.LeavesNothing == nil || !r.kind.LeavesNothing(gone.Resource):
		r.rescanLater = true
	}
}

// fail waits on an error that time may fix, and blocks on any other. Even "not
// found" blocks here: from a read it says that the read failed.
func (r *runner) fail(tasks []*task, err error) {
	problem := classify(r.target, err)
	for _, t := range tasks {
		r.rescan = r.rescan || problem.Rescan && !t.rescanned
		t.detail, t.problem, t.rescanned = problem.awaited(), problem, t.rescanned || problem.Rescan
		switch {
		case problem.Class != Wait:
			r.block(t, problem)
		case problem.Holder == "":
			t.heldSince = time.Time{}
		case t.heldSince.IsZero():
			t.heldSince, r.rescan = time.Now(), true
		case time.Since(t.heldSince) > holdPatience:
			r.block(t, problem)
		}
	}
}

func (r *runner) block(t *task, problem *Error) {
	if r.kind.Effort == Optional && !problem.General {
		t.gone, t.detail = true, "gave up: "+problem.Message
		return
	}
	t.blocker, t.detail = problem.Blocker("cannot finish with "+t.GetKind()+" "+plan.Handle(t.Resource)), ""
	t.blocker.Resource = t.GetKey()
}

// endPatience keeps any wait from becoming a hang.
func (r *runner) endPatience() {
	if time.Since(r.began) < r.kind.Patience {
		return
	}
	for _, t := range open(r.tasks) {
		overdue := fmt.Sprintf("after %s, still waiting for %s", r.kind.Patience, t.detail)
		if r.kind.Effort != Required {
			t.gone, t.detail = true, "gave up "+overdue
			continue
		}
		problem := &Error{Message: overdue, Remedy: "find out why, or wait on"}
		if t.problem != nil && t.problem.Remedy != "" {
			problem.Remedy, problem.Flags = t.problem.Remedy, t.problem.Flags
		}
		r.block(t, problem)
	}
}
