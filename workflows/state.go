package workflows

import (
	"cmp"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// deletion is a workflow's state.
type deletion struct {
	// The message's resources and blockers are filled in only when it is handed out.
	*pb.Deletion
	resources map[string]*pb.Resource
	earlier   *pb.Identity
	undo      map[string]*pb.Undo // by key: reversible steps that have begun

	// From the last scan.
	steps        []*pb.Step
	scanBlockers []*pb.Blocker
	planned      int32 // the revision that it planned

	// provisional are owned only on the word of options that no approval has covered.
	provisional []string

	running  map[string]*pb.Step    // by key: steps of this round
	refusals map[string]*pb.Blocker // by key: how steps ended that could not finish
	tried    map[string]int         // by key: the value of gone when its step was refused
	gone     int                    // how many resources steps have seen go
	stale    bool                   // the last scan is out of date
	news     bool                   // something happened that may let a step start
	underWay bool                   // this round has passed its approval
	failure  error

	interrupt   workflow.CancelFunc
	outstanding int // activities of any round that have not returned
	inbox       []mailbox
	recheck     time.Duration
	announced   *pb.Deletion
	ending      bool
	timetable
	doubts

	searchable bool   // the namespace has decom's search attributes
	notifiedOf string // the blockers that the webhooks last heard of
	events     int    // how many events this run has sent
}

// newDeletion returns a deletion even with an error, so that it can give a receipt.
func newDeletion(ctx workflow.Context, request *pb.Request, checkpoint *pb.Checkpoint) (*deletion, error) {
	target, err := plan.TargetOf(request)
	if err == nil {
		err = plan.ValidateOptions(request.GetOptions())
	}
	d := &deletion{
		Deletion:  checkpoint.GetDeletion(),
		resources: map[string]*pb.Resource{},
		earlier:   checkpoint.GetEarlier(),
		undo:      map[string]*pb.Undo{},
		running:   map[string]*pb.Step{},
		refusals:  map[string]*pb.Blocker{},
		tried:     map[string]int{},
		since:     map[string]int{}, startedDuring: map[string]int{},
		interrupt: func() {},
		told:      checkpoint.GetTold(),
	}
	if d.Deletion == nil {
		d.Deletion = &pb.Deletion{
			Format: Format, Id: workflow.GetInfo(ctx).WorkflowExecution.ID, State: pb.State_STATE_PLANNING,
			Target: target, Options: request.GetOptions(), Approved: request.GetApproved(),
			Attended: request.GetAttended(), Revision: 1, RequestedAt: now(ctx),
			RequestedBy: request.GetCaller().GetName(), Webhooks: request.GetCaller().GetWebhooks(),
			SelectedBy: request.GetSelectedBy(),
		}
		if d.GetApproved() {
			d.ApprovedBy = d.GetRequestedBy()
		}
		return d, cmp.Or(err, d.adoptSchedule(ctx, request.GetSchedule()))
	}
	for _, r := range d.GetResources() {
		d.resources[r.GetKey()] = r
	}
	for _, key := range workflow.DeterministicKeys(checkpoint.GetUndo()) {
		d.undo[key] = checkpoint.GetUndo()[key]
	}
	d.scanBlockers, d.Resources, d.Blockers = d.GetBlockers(), nil, nil
	d.planned, d.provisional = d.GetRevision(), checkpoint.GetProvisional()
	// An older release hands on only the blockers themselves.
	if d.notifiedOf = checkpoint.GetNotifiedOf(); d.notifiedOf == "" && d.GetState() == pb.State_STATE_BLOCKED {
		d.notifiedOf = d.blockage()
	}
	d.recheck = checkpoint.GetRecheck().AsDuration()
	return d, err
}

// historyTooLarge is true well before Temporal ends a workflow, at 50 MB. Steps
// are safe to repeat, so from here on they are stopped to continue as new.
func historyTooLarge(ctx workflow.Context) bool {
	return workflow.GetInfo(ctx).GetCurrentHistorySize() > 20<<20
}

// canContinueAsNew waits for a moment with no step running and no signal unread.
func (d *deletion) canContinueAsNew(ctx workflow.Context) bool {
	return workflow.GetInfo(ctx).GetContinueAsNewSuggested() &&
		d.outstanding == 0 && !d.hasUnread() && workflow.AllHandlersFinished(ctx) && ctx.Err() == nil
}

func (d *deletion) checkpoint() *pb.Checkpoint {
	saved := d.summary()
	saved.Resources = d.recorded()
	return &pb.Checkpoint{
		Earlier: d.earlier, Deletion: saved, Undo: d.undo, Provisional: d.provisional,
		Recheck: durationpb.New(d.recheck), Told: d.told, NotifiedOf: d.notifiedOf,
	}
}

func (d *deletion) recorded() []*pb.Resource {
	return d.pick(workflow.DeterministicKeys(d.resources))
}

func (d *deletion) pick(keys []string) []*pb.Resource {
	picked := make([]*pb.Resource, len(keys))
	for i, key := range keys {
		picked[i] = d.resources[key]
	}
	return picked
}

func (d *deletion) anyRemains() bool { return slices.ContainsFunc(d.recorded(), plan.Remains) }

// blockers says each thing once: expired credentials block every step in the same words.
func (d *deletion) blockers() []*pb.Blocker {
	all := slices.Clone(d.scanBlockers)
	for _, key := range workflow.DeterministicKeys(d.refusals) {
		all = append(all, d.refusals[key])
	}
	said := map[string]bool{}
	return slices.DeleteFunc(all, func(b *pb.Blocker) bool {
		repeated := said[b.GetMessage()]
		said[b.GetMessage()] = true
		return repeated
	})
}

// summary is the deletion without its resources.
func (d *deletion) summary() *pb.Deletion {
	summary := clone(d.Deletion)
	summary.Blockers = d.blockers()
	return summary
}

// progress is the deletion as users see it.
func (d *deletion) progress() *pb.Deletion {
	progress := d.summary()
	progress.Resources = shown(d.recorded())
	return progress
}

func shown(resources []*pb.Resource) (copies []*pb.Resource) {
	for _, r := range resources {
		asShown(r, func() { copies = append(copies, clone(r)) })
	}
	return copies
}

// asShown lends r without what only the planner needs, which would take longest to copy.
func asShown(r *pb.Resource, use func()) {
	if c := r.GetClaim(); c != nil {
		holds, after, facts, blocker := c.GetHolds(), c.GetAfter(), c.GetFacts(), c.GetBlocker()
		c.Holds, c.After, c.Facts, c.Blocker = nil, nil, nil, nil
		defer func() { c.Holds, c.After, c.Facts, c.Blocker = holds, after, facts, blocker }()
	}
	use()
}

func (d *deletion) timeLeft(now time.Time) *durationpb.Duration {
	if len(d.steps) == 0 || d.ending {
		return nil
	}
	return durationpb.New(plan.TimeLeft(d.steps, d.resources, now))
}

// enter sets the state and writes it to the memo, so that deletions can be
// listed without a worker, and so without resuming any.
func (d *deletion) enter(ctx workflow.Context, state pb.State) {
	d.State = state
	d.showDetails(ctx)
	if d.announced.GetState() == state && d.announced.GetApproved() == d.GetApproved() && d.announced.GetAttended() == d.GetAttended() {
		return
	}
	d.index(ctx)
	// Options and blockers have no bound, and a memo has.
	d.announced = clone(d.Deletion)
	d.announced.Options, d.announced.ApprovedOptions, d.announced.Unchecked, d.announced.Unmatched = nil, nil, nil, nil
	if err := workflow.UpsertMemo(ctx, map[string]any{SummaryMemo: d.announced}); err != nil {
		workflow.GetLogger(ctx).Error("cannot update the memo", "error", err)
	}
}

func now(ctx workflow.Context) *timestamppb.Timestamp { return timestamppb.New(workflow.Now(ctx)) }

//workflowcheck:ignore protobuf walks maps in no fixed order, but the copy is the same
func clone[M proto.Message](message M) M { return proto.CloneOf(message) }
