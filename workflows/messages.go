package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// OwnApproval is the type of the error that refuses an approval for want of a second person.
const OwnApproval = "OwnApproval"

// listen answers queries, Updates and signals.
func (d *deletion) listen(ctx workflow.Context) error {
	receive(ctx, d, pb.ReportSignal, d.hear)
	workflow.Go(ctx, d.readSignals)
	return errors.Join(
		workflow.SetQueryHandler(ctx, ProgressQuery, d.answerProgress),
		workflow.SetQueryHandler(ctx, ChangesQuery, d.answerChanges),
		workflow.SetQueryHandler(ctx, ResourcesQuery, d.answerResources),
		accept(ctx, d, Approve, d.validateApproval, d.approve),
		accept(ctx, d, Amend, d.validateAmendment, d.amend),
		accept(ctx, d, Reschedule, d.validateRescheduling, d.reschedule),
	)
}

// accept takes one message both as an Update and, for tctl, as a signal.
func accept[M any](ctx workflow.Context, d *deletion, name string, validate func(workflow.Context, *M) error, apply func(workflow.Context, *M)) error {
	receive(ctx, d, name, func(ctx workflow.Context, message *M) {
		if err := validate(ctx, message); err != nil {
			workflow.GetLogger(ctx).Warn("ignoring a signal", "signal", name, "error", err)
			return
		}
		apply(ctx, message)
	})
	return workflow.SetUpdateHandlerWithOptions(ctx, name, func(ctx workflow.Context, message *M) error {
		apply(ctx, message)
		return nil
	}, workflow.UpdateHandlerOptions{Validator: validate})
}

func receive[M any](ctx workflow.Context, d *deletion, signal string, handle func(workflow.Context, *M)) {
	channel := workflow.GetSignalChannel(ctx, signal)
	d.inbox = append(d.inbox, mailbox{channel, func(ctx workflow.Context) {
		for message := new(M); channel.ReceiveAsync(message); message = new(M) {
			handle(ctx, message)
		}
	}})
}

// mailbox is one signal's channel, and how to act on all that it has.
type mailbox struct {
	workflow.ReceiveChannel
	empty func(workflow.Context)
}

func (d *deletion) hasUnread() bool {
	return slices.ContainsFunc(d.inbox, func(m mailbox) bool { return m.Len() > 0 })
}

// readSignals is one coroutine for all signals, since each would keep a stack in every open deletion.
func (d *deletion) readSignals(ctx workflow.Context) {
	// A step's news counts after a cancellation too.
	uncancelled, _ := workflow.NewDisconnectedContext(ctx)
	for workflow.Await(uncancelled, d.hasUnread) == nil {
		for _, m := range d.inbox {
			m.empty(ctx)
		}
	}
}

func (d *deletion) validateApproval(_ workflow.Context, approval *pb.Approval) error {
	if read := approval.GetRevision(); read != 0 && read != d.GetRevision() {
		return fmt.Errorf("the plan has been widened since revision %d; read revision %d before approving it", read, d.GetRevision())
	}
	// Decided here, so that no amendment can come between the check and the approval.
	caller := approval.GetCaller()
	if name := caller.GetName(); caller.GetNeedsSecondPerson() && (name == d.GetRequestedBy() || slices.Contains(d.GetWidenedBy(), name)) {
		return temporal.NewApplicationError(name+" asked for this deletion or widened it, so a second person must approve it", OwnApproval)
	}
	return nil
}

func (d *deletion) approve(ctx workflow.Context, approval *pb.Approval) {
	before := d.terms()
	d.hearFrom(approval.GetCaller())
	d.grantApproval(approval.GetCaller())
	d.lookAgainIfNews(ctx, before)
}

func (d *deletion) grantApproval(caller *pb.Caller) {
	if !d.GetApproved() {
		d.Approved, d.ApprovedBy = true, caller.GetName()
	}
}

func (d *deletion) dropApproval() { d.Approved, d.ApprovedBy = false, "" }

// hearFrom hands the deletion to a server that was asked about it.
func (d *deletion) hearFrom(caller *pb.Caller) {
	if caller.GetServed() {
		d.Attended, d.Webhooks = false, caller.GetWebhooks()
	}
}

// noteCanceller reads the signal only now: it may arrive with the cancellation, before a listener could run.
func (d *deletion) noteCanceller(ctx workflow.Context) {
	cancellers := workflow.GetSignalChannel(ctx, CancellerSignal)
	for caller := new(pb.Caller); cancellers.ReceiveAsync(caller); {
		d.hearFrom(caller)
		d.CancelledBy = caller.GetName()
	}
}

func (d *deletion) validateAmendment(ctx workflow.Context, amendment *pb.Amendment) error {
	return cmp.Or(plan.ValidateOptions(amendment.GetOptions()), d.validatePostponement(ctx, amendment.GetSchedule()))
}

func (d *deletion) amend(ctx workflow.Context, amendment *pb.Amendment) {
	before, caller := d.terms(), amendment.GetCaller()
	d.postpone(ctx, amendment.GetSchedule(), caller)
	// A command will have gone by the scheduled time, so it cannot take the deletion over before then.
	d.Attended = d.GetAttended() || amendment.GetAttended() && !plan.Early(d.Deletion, workflow.Now(ctx))
	d.hearFrom(caller)
	// A misspelt --keep is dropped only by someone who states the options anew.
	if amendment.GetOptions() != nil {
		var wider bool
		if d.Options, wider = plan.Amend(d.Deletion, amendment.GetOptions()); wider {
			d.widen(caller)
		}
	}
	// Recorded evidence outlasts what proved it, so what a dropped flag proved must be forgotten with it.
	if d.terms().flags != before.flags {
		for _, key := range d.provisional {
			delete(d.resources, key)
		}
		d.provisional = nil
	}
	if amendment.GetApproved() {
		d.grantApproval(caller)
	}
	if d.lookAgainIfNews(ctx, before) && amendment.GetApproved() {
		// Like a request's, this approval is of whatever the next scan finds.
		d.planned = 0
	}
}

// widen notes that more may go, or sooner, than any approval has covered.
func (d *deletion) widen(caller *pb.Caller) {
	d.Revision++
	d.dropApproval()
	if name := caller.GetName(); name != "" && !slices.Contains(d.GetWidenedBy(), name) {
		d.WidenedBy = append(d.WidenedBy, name)
	}
}

// terms are all that a message can change about how a deletion goes on.
type terms struct {
	approved, attended bool
	revision           int32
	flags              string
}

func (d *deletion) terms() terms {
	// Amending sorts the ids, which is no change.
	options, _ := plan.Amend(&pb.Deletion{}, d.GetOptions())
	return terms{d.GetApproved(), d.GetAttended(), d.GetRevision(), strings.Join(plan.Flags(options), "\n")}
}

// lookAgainIfNews leaves a server's work alone when a message changes nothing.
// A controller may repeat its request every few seconds, and must not starve the steps.
func (d *deletion) lookAgainIfNews(ctx workflow.Context, before terms) bool {
	news := d.terms() != before || d.GetAttended() || d.GetState() == pb.State_STATE_BLOCKED
	if news {
		d.lookAgain(ctx)
	}
	return news
}

// lookAgain restarts the round even if nothing has changed. That is how a
// command resumes a deletion at once, and from a fresh look, after another has died.
func (d *deletion) lookAgain(ctx workflow.Context) {
	if d.ending || Ended(d.GetState()) {
		return
	}
	d.recheck = 0
	d.enter(ctx, pb.State_STATE_PLANNING)
	d.interrupt()
}
