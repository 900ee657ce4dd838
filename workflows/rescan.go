package workflows

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const (
	// eagerSteps is the change that lets steps start during a rescan, and joins many into one activity.
	eagerSteps = "eager-steps"
	// putOffScans is the change that honours a step's word that its scan may wait.
	putOffScans = "put-off-scans"
	// wholePlan stands for a key in a doubt that holds up every step.
	wholePlan = ""
)

// doubts say which steps must wait for a scan: those that waited for something
// that has gone since the last one began, and may have left things behind. Any
// other step was free to run before that thing went, so its going changes nothing.
type doubts struct {
	eager bool
	scans int // how many have begun
	// since has, by key, the value of scans when it went.
	since map[string]int
	// startedDuring has, by key, the value of scans when its step began.
	startedDuring map[string]int
	// foundGone are the keys that the last scan was the first to see gone. Its
	// steps do not say which of them waited for those, so a doubt of one is of all.
	foundGone map[string]bool
}

func (d *deletion) doubt(key string) {
	if d.foundGone[key] {
		key = wholePlan
	}
	d.since[key] = d.scans
}

// doubtAfter takes a request for a scan. If nothing went, something is in the way, and it could be anything.
func (d *deletion) doubtAfter(gone []string) {
	if len(gone) == 0 {
		d.doubt(wholePlan)
	}
	for _, key := range gone {
		d.doubt(key)
	}
}

func (d *deletion) doubted(key string) bool {
	_, doubted := d.since[key]
	return doubted
}

func (d *deletion) inDoubt(step *pb.Step) bool {
	return d.doubted(wholePlan) || slices.ContainsFunc(step.GetAfter(), d.doubted)
}

// awaitsScan reports whether a scan that was put off is all that holds up a step, or the deletion.
func (d *deletion) awaitsScan() bool {
	held := func(step *pb.Step) bool {
		return d.inDoubt(step) && d.allGone(step.GetAfter()) && len(d.untried(step)) > 0
	}
	return len(d.since) > 0 && (len(d.running) == 0 || slices.ContainsFunc(d.steps, held))
}

// settleDoubts keeps those that arose during the scan.
func (d *deletion) settleDoubts(result *pb.ScanResult) {
	d.foundGone = map[string]bool{}
	for _, r := range result.GetChanged() {
		d.foundGone[r.GetKey()] = plan.Gone(r)
	}
	for _, key := range workflow.DeterministicKeys(d.since) {
		if d.since[key] < d.scans {
			delete(d.since, key)
		} else {
			d.doubt(key)
		}
	}
}

// rescan scans, and meanwhile starts the steps that are not in doubt.
func (d *deletion) rescan(ctx workflow.Context) error {
	if !d.eager {
		return d.scan(ctx, false)
	}
	scanned, settle := workflow.NewFuture(ctx)
	workflow.Go(ctx, func(ctx workflow.Context) { settle.SetError(d.scan(ctx, false)) })
	for ctx.Err() == nil && d.failure == nil && !scanned.IsReady() {
		d.news = false
		d.startReadySteps(ctx)
		// A cancellation ends the scan too.
		_ = workflow.Await(ctx, func() bool { return d.news || scanned.IsReady() })
	}
	return scanned.Get(ctx, nil)
}

// drop forgets what a scan no longer lists. The scan cannot know of a step that
// began after it did, and takes a preparation that is done for one that is not needed.
func (d *deletion) drop(ctx workflow.Context, key string) {
	r := d.resources[key]
	switch {
	case d.eager && d.startedDuring[key] == d.scans && plan.Doomed(d.resources[r.GetClaim().GetPrepares()]):
		d.markGone(ctx, r)
	case d.running[key] == nil:
		delete(d.resources, key)
	}
}

// scanSlack is the least slack of the steps that are yet to start, since any of them may be waiting for the scan.
func (d *deletion) scanSlack(ctx workflow.Context) *durationpb.Duration {
	if len(d.running) == 0 {
		return nil
	}
	slack := plan.Slack(d.steps, d.resources, workflow.Now(ctx))
	var waiting []time.Duration
	for _, step := range d.steps {
		if len(d.untried(step)) > 0 {
			waiting = append(waiting, slack[step])
		}
	}
	if len(waiting) == 0 {
		return nil
	}
	return durationpb.New(slices.Min(waiting))
}
