package workflows

import (
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const (
	// A command's worker shares a process, and a fate, with the person who is
	// waiting, so its death should be noticed soon.
	attendedHeartbeatTimeout = 8 * time.Second
	// Each heartbeat is a database write, and a server may run a thousand deletions.
	heartbeatTimeout = time.Minute
)

// readPolicy is for the activities that only read. They wait out throttling
// themselves, so a retry here follows a dead worker and can be quick. A scan of
// a large, throttled account takes minutes, never half an hour.
var readPolicy = &pb.Policy{
	Timeout:      durationpb.New(30 * time.Minute),
	FirstRetry:   durationpb.New(time.Second),
	SlowestRetry: durationpb.New(10 * time.Second),
	Attempts:     10,
}

func (d *deletion) activityOptions(policy *pb.Policy, summary string) workflow.ActivityOptions {
	options := workflow.ActivityOptions{
		TaskQueue:           TaskQueue,
		Summary:             summary,
		StartToCloseTimeout: policy.GetTimeout().AsDuration(),
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy: &temporal.RetryPolicy{
			InitialInterval: policy.GetFirstRetry().AsDuration(),
			MaximumInterval: policy.GetSlowestRetry().AsDuration(),
			MaximumAttempts: policy.GetAttempts(),
		},
	}
	if d.GetAttended() {
		options.TaskQueue, options.HeartbeatTimeout = AttendedQueue(d.GetId()), attendedHeartbeatTimeout
	}
	return options
}

// blockerFor turns an activity that kept dying into a blocker, so that the
// deletion stays open and says so. Any other error is returned.
func blockerFor(activity string, err error) (*pb.Blocker, error) {
	application, ok := errors.AsType[*temporal.ApplicationError](err)
	if temporal.IsCanceledError(err) || ok && application.NonRetryable() {
		return nil, err
	}
	return &pb.Blocker{Message: activity + " keeps failing: " + reason(err), Remedy: "see the worker's log"}, nil
}

func (d *deletion) pin(ctx workflow.Context) error {
	ctx = workflow.WithActivityOptions(ctx, d.activityOptions(readPolicy, "find the cluster"))
	result := &pb.IdentifyResult{}
	err := workflow.ExecuteActivity(ctx, pb.IdentifyActivity, &pb.IdentifyInput{Target: d.GetTarget(), Earlier: d.earlier, Options: d.GetOptions()}).Get(ctx, result)
	if err != nil {
		if result.Blocker, err = blockerFor(pb.IdentifyActivity, err); err != nil {
			return err
		}
		result.Blocker.StopsEverything = true
	}
	if result.GetBlocker() != nil {
		d.scanBlockers = []*pb.Blocker{result.GetBlocker()}
		return nil
	}
	d.Identity, d.Target, d.scanBlockers = result.GetIdentity(), result.GetIdentity().GetTarget(), nil
	return nil
}

// scan looks at the cloud and replaces the plan with what is left to do.
func (d *deletion) scan(ctx workflow.Context, verify bool) error {
	d.stale = false
	d.scans++
	ctx = workflow.WithActivityOptions(ctx, d.activityOptions(readPolicy, d.scanPurpose()))
	input := &pb.ScanInput{Identity: d.GetIdentity(), Options: d.GetOptions(), Resuming: !d.underWay, Unchecked: d.GetUnchecked()}
	input.Incomplete = slices.ContainsFunc(d.scanBlockers, func(blocker *pb.Blocker) bool { return blocker.GetResource() == "" })
	// What stops only a verification must show in the next plan too, or the deletion would never block.
	input.Verify = verify || input.GetIncomplete() && !d.anyRemains()
	// A replay sends nothing, and encoding the record for each scan would be most of its cost.
	if !workflow.IsReplaying(ctx) {
		input.Recorded, input.Slack = d.recorded(), d.scanSlack(ctx)
	}
	result := &pb.ScanResult{}
	if err := workflow.ExecuteActivity(ctx, pb.ScanActivity, input).Get(ctx, result); err != nil {
		blocker, err := blockerFor(pb.ScanActivity, err)
		if err != nil {
			return err
		}
		result.Blockers = []*pb.Blocker{blocker}
	}
	// The options have changed since this scan began, so its fates are void.
	if ctx.Err() != nil {
		return ctx.Err()
	}

	d.settleDoubts(result)
	for _, r := range result.GetChanged() {
		// Someone may be reading, or have approved, a plan that did not show this data.
		if d.planned == d.GetRevision() && plan.LosesData(r) && !plan.Doomed(d.resources[r.GetKey()]) {
			d.Revision++
			d.dropApproval()
		}
		d.record(ctx, r)
	}
	for _, key := range result.GetDropped() {
		d.drop(ctx, key)
	}
	for _, step := range d.steps {
		plan.NoteWait(step, d.resources)
	}
	d.planned, d.Notice = d.GetRevision(), result.GetNotice()
	d.steps, d.scanBlockers, d.Unmatched, d.Message = result.GetSteps(), result.GetBlockers(), result.GetUnmatched(), result.GetNotFound()
	if d.GetStartedAt() == nil {
		d.Unchecked = nil
	}
	for _, note := range result.GetUnchecked() {
		if !slices.Contains(d.GetUnchecked(), note) {
			d.Unchecked = append(d.Unchecked, note)
		}
	}
	d.forgetExplainedRefusals()
	return nil
}

// record takes what a scan learned of r, and keeps the progress made since it began.
func (d *deletion) record(ctx workflow.Context, r *pb.Resource) {
	if plan.Owned(r) && !plan.Owned(d.resources[r.GetKey()]) && !d.underWay {
		d.provisional = append(d.provisional, r.GetKey())
	}
	seen := r.GetStatus()
	if old := d.resources[r.GetKey()]; old != nil {
		r.Status, r.Detail, r.StartedAt, r.GoneAt = old.GetStatus(), old.GetDetail(), old.GetStartedAt(), old.GetGoneAt()
		r.WaitedFor = old.GetWaitedFor()
	}
	d.resources[r.GetKey()] = r
	switch seen {
	case pb.Status_STATUS_GONE:
		d.markGone(ctx, r)
	case pb.Status_STATUS_PRESENT:
		r.Status, r.Detail, r.GoneAt = seen, "", nil
	default:
	}
}

func (d *deletion) markGone(ctx workflow.Context, r *pb.Resource) {
	if !plan.Gone(r) {
		r.Status, r.Detail, r.GoneAt = pb.Status_STATUS_GONE, "", now(ctx)
		d.gone++
		delete(d.refusals, r.GetKey())
	}
}

// forgetExplainedRefusals drops a step's blocker when the scan knows better: it
// found something more to clear first, or it gives a blocker of its own.
func (d *deletion) forgetExplainedRefusals() {
	unexplained := map[string]bool{}
	for _, step := range d.steps {
		for _, key := range step.GetResources() {
			unexplained[key] = d.allGone(step.GetAfter())
		}
	}
	for _, key := range workflow.DeterministicKeys(d.refusals) {
		if !unexplained[key] {
			delete(d.refusals, key)
			delete(d.tried, key)
			if r := d.resources[key]; r != nil {
				r.Status = pb.Status_STATUS_PRESENT
			}
		}
	}
}
