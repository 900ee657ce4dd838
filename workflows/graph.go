package workflows

import (
	"cmp"
	"slices"

	"go.temporal.io/sdk/workflow"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// beginRound forgets the steps of the last round. They have been told to stop,
// and are not waited for: their worker may be dead, and each is safe to repeat.
func (d *deletion) beginRound(interrupt workflow.CancelFunc) {
	d.interrupt, d.underWay = interrupt, false
	for _, key := range workflow.DeterministicKeys(d.running) {
		d.stopped(key)
	}
	clear(d.tried)
}

// runGraph starts each step the moment its own prerequisites are gone.
func (d *deletion) runGraph(ctx workflow.Context) error {
	d.eager = workflow.GetVersion(ctx, eagerSteps, workflow.DefaultVersion, 1) == 1
	for {
		d.news = false
		if err := cmp.Or(ctx.Err(), d.failure); err != nil {
			return err
		}
		idle := len(d.running) == 0
		if idle && len(d.blockers()) == 0 && !slices.ContainsFunc(d.recorded(), awaitsStep) {
			return nil
		}
		// What just went may have left things behind.
		if d.stale || d.awaitsScan() {
			if idle && d.canContinueAsNew(ctx) || historyTooLarge(ctx) {
				return errLookAgain
			}
			if err := d.rescan(ctx); err != nil {
				return err
			}
			if plan.StopsEverything(d.scanBlockers) || !d.GetApproved() || d.runningOffPlan() {
				return errLookAgain
			}
			continue
		}
		d.startReadySteps(ctx)
		if len(d.running) == 0 {
			if d.retryRefused() {
				continue
			}
			return d.block(ctx)
		}
		if err := workflow.Await(ctx, func() bool { return d.news }); err != nil {
			return err
		}
	}
}

func awaitsStep(r *pb.Resource) bool { return r.GetFate() == pb.Fate_FATE_DELETE && !plan.Gone(r) }

func (d *deletion) allGone(keys []string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return !plan.Gone(d.resources[key]) })
}

// runningOffPlan reports whether a step is at work on something that the last
// scan no longer lets go.
func (d *deletion) runningOffPlan() bool {
	planned := map[string]bool{}
	for _, step := range d.steps {
		for _, key := range step.GetResources() {
			planned[key] = true
		}
	}
	return slices.ContainsFunc(workflow.DeterministicKeys(d.running), func(key string) bool {
		return !planned[key] && !plan.Gone(d.resources[key])
	})
}

// retryRefused gives each refused step another try if anything has gone since,
// so that "blocked" is said only when nothing more can go.
func (d *deletion) retryRefused() (retry bool) {
	for _, key := range workflow.DeterministicKeys(d.tried) {
		if d.tried[key] < d.gone {
			delete(d.tried, key)
			retry = true
		}
	}
	return retry
}

func (d *deletion) finishStep(ctx workflow.Context, step *pb.Step, keys []string, report *pb.StepReport, err error) {
	if err != nil {
		var blocker *pb.Blocker
		if blocker, d.failure = blockerFor(step.GetActivity(), err); blocker != nil {
			for _, key := range keys {
				blocker = clone(blocker)
				blocker.Resource = key
				report.Blockers = append(report.Blockers, blocker)
			}
		}
	}
	d.hear(ctx, report)
	for _, key := range keys {
		d.stopped(key)
	}
	for _, blocker := range report.GetBlockers() {
		if r := d.resources[blocker.GetResource()]; !plan.Gone(r) {
			r.Status = pb.Status_STATUS_BLOCKED
			d.refusals[r.GetKey()], d.tried[r.GetKey()] = blocker, d.gone
			d.stale = true
			d.doubt(wholePlan)
		}
	}
}

// stopped notes that no step is working on key, or on what went along with it.
func (d *deletion) stopped(key string) {
	for _, r := range d.pick(append([]string{key}, d.running[key].GetWatched()...)) {
		if r.GetStatus() == pb.Status_STATUS_DELETING {
			r.Status, r.Detail = pb.Status_STATUS_PRESENT, ""
		}
	}
	delete(d.running, key)
}

// hear takes a step's news. Nothing rests on it alone: verify asks the cloud again.
func (d *deletion) hear(ctx workflow.Context, report *pb.StepReport) {
	var heard []string
	for _, key := range workflow.DeterministicKeys(report.GetDetails()) {
		if d.resources[key].GetStatus() == pb.Status_STATUS_DELETING {
			heard = append(heard, key)
		}
	}
	for _, key := range report.GetGone() {
		if r := d.resources[key]; r != nil && !plan.Gone(r) {
			d.markGone(ctx, r)
			d.recheck = 0
		}
	}
	for _, key := range heard {
		d.resources[key].Detail = report.GetDetails()[key]
	}
	if report.GetRescan() {
		d.stale = d.stale || !report.GetRescanMayWait() || workflow.GetVersion(ctx, putOffScans, workflow.DefaultVersion, 1) != 1
		d.doubtAfter(report.GetGone())
	}
	d.news = true
}
