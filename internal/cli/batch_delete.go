package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
	"github.com/decom-project/decom/starter"
)

// deleteBatch opens every deletion without an approval, which pins and plans it, and
// asks once. It then approves each as its turn comes, and that is the bound.
func deleteBatch(ctx context.Context, b *batch) error {
	if (b.remote.noWait || b.schedule != nil) && len(b.members) > b.parallel {
		return exitWith(exitUsage, "this command will not be there to give these %d targets their turns, so they would all run together; to allow that, give --parallel %[1]d", len(b.members))
	}
	b.planEach(ctx, b.members, b.open)
	ready := slices.DeleteFunc(slices.Clone(b.members), func(m *member) bool { return !m.ready() })
	if len(ready) == 0 {
		return b.finish(b.resultsText)
	}
	write(b.narration(), b.plansText()+"\n")
	if err := b.confirm(ctx, ready); err != nil {
		if b.output == "json" {
			_ = b.finish(b.resultsText) // the refusal's exit code and its line matter more
		}
		return err
	}
	b.approving = true
	b.each(ctx, ready, b.carryOut)
	write(b.narration(), "\n")
	return b.finish(b.resultsText)
}

// ready is true of a deletion that needs only a yes and its turn.
func (m *member) ready() bool {
	d := m.GetDeletion()
	return m.GetError() == "" && !starter.Ended(d) && (d.GetApproved() || d.GetState() == pb.State_STATE_AWAITING_APPROVAL)
}

func (b *batch) open(ctx context.Context, m *member) (err error) {
	request, err := b.request(ctx, m)
	if err != nil {
		return err
	}
	if request.Schedule = b.schedule; b.selector != nil {
		request.SelectedBy = plan.SelectorText(b.selector)
	}
	if first, err := b.create(ctx, m, request); err != nil || !first {
		return err
	}
	defer func() {
		if m.release != nil && (err != nil || !m.ready()) {
			m.release()
		}
	}()
	id := m.GetDeletion().GetId()
	// Driving a deletion that an earlier command approved would run it out of turn.
	if !m.GetDeletion().GetApproved() {
		if err := b.watch(ctx, m, func(d *pb.Deletion) bool { return d.GetApproved() }); err != nil {
			return err
		}
	}
	if err = m.checkIncarnation(); err != nil && m.opened {
		if _, cancelErr := b.session.Cancel(ctx, &pb.CancelRequest{Id: id, Caller: b.session.caller}); cancelErr != nil {
			return errors.Join(errors.New(err.Error()), cancelErr)
		}
	}
	return err
}

// create reports whether m is the first member with its id.
func (b *batch) create(ctx context.Context, m *member, request *pb.Request) (first bool, err error) {
	// Taking turns makes the first of two duplicates the one that opens the deletion.
	b.creating.Lock()
	created, err := b.session.Create(ctx, &pb.CreateRequest{Request: request, LeaveOpen: m.selected != nil})
	first = err == nil && b.claim(created.GetId(), m)
	b.creating.Unlock()
	if !first {
		return false, err
	}
	if err := b.adopt(ctx, m, created); err != nil || m.opened || m.selected == nil {
		return true, err
	}
	// An open deletion is amended only if it is of the cluster that was selected.
	if err := m.checkIncarnation(); err != nil {
		return true, err
	}
	if created, err = b.session.Create(ctx, &pb.CreateRequest{Request: request}); err != nil {
		return true, err
	}
	return true, b.adopt(ctx, m, created)
}

func (b *batch) adopt(ctx context.Context, m *member, created *pb.CreateResponse) error {
	d, err := b.latest(ctx, created.GetId())
	if err == nil {
		m.opened = !created.GetJoined()
		m.show(d)
	}
	return err
}

// latest is a Get that rides out an outage as a watch does. Otherwise one stall would fail every target that awaits its turn.
func (b *batch) latest(ctx context.Context, id string) (d *pb.Deletion, err error) {
	err = b.session.Watch(ctx, &pb.WatchRequest{Id: id}, func(news *pb.WatchResponse) error {
		d = news.GetDeletion()
		return errSettled
	})
	if errors.Is(err, errSettled) {
		return d, nil
	}
	return nil, err
}

// watch drives a deletion until it ends, waits for a person or its time, or enough says so.
func (b *batch) watch(ctx context.Context, m *member, enough func(*pb.Deletion) bool) (err error) {
	id := m.GetDeletion().GetId()
	if m.release == nil {
		if m.release, err = b.session.attendAWhile(id); err != nil {
			return err
		}
	}
	err = b.session.Watch(ctx, &pb.WatchRequest{Id: id}, func(news *pb.WatchResponse) error {
		d := news.GetDeletion()
		if m.show(d); enough(d) || starter.NeedsPerson(d) || d.GetState() == pb.State_STATE_SCHEDULED {
			return errSettled
		}
		return nil
	})
	if errors.Is(err, errSettled) {
		return nil
	}
	return err
}

func (b *batch) confirm(ctx context.Context, ready []*member) error {
	if b.yes || !slices.ContainsFunc(ready, func(m *member) bool { return !m.GetDeletion().GetApproved() }) {
		return nil
	}
	if !isTerminal(b.stdin) {
		return exitWith(exitUsage, "there is no terminal to ask on; add --yes, or run decom approve for each")
	}
	question := "Delete " + count(len(ready), "target")
	if d := ready[0].GetDeletion(); b.schedule != nil && plan.Early(d, time.Now()) {
		question += " at the times above"
	}
	if yes, err := b.prompt(ctx, question); yes || err != nil {
		return err
	}
	// Deletions that were open before are someone else's to call off.
	var failures error
	for _, m := range b.members {
		if d := m.GetDeletion(); m.opened && m.GetError() == "" && !starter.Ended(d) {
			_, err := b.session.Cancel(ctx, &pb.CancelRequest{Id: d.GetId(), Caller: b.session.caller})
			m.Error, m.ExitCode, failures = "not approved", exitError, errors.Join(failures, err)
		}
	}
	if failures != nil {
		return failures
	}
	if slices.ContainsFunc(ready, func(m *member) bool { return !m.opened }) {
		return exitWith(exitError, "not approved; the deletions that were already open stay open, with this command's flags and time")
	}
	return exitWith(exitError, "not approved; nothing was changed")
}

func (b *batch) carryOut(ctx context.Context, m *member) error {
	defer func() {
		if m.release != nil {
			m.release()
		}
	}()
	if err := b.approve(ctx, m); err != nil || b.remote.noWait {
		return err
	}
	var said pb.State
	return b.watch(ctx, m, func(d *pb.Deletion) bool {
		if d.GetState() != said && d.GetState() != pb.State_STATE_PLANNING {
			said = d.GetState()
			newLines(b.narration()).say(d.GetId() + ": " + stateLine(d))
		}
		return false
	})
}

// approve says yes to the plan that was shown, and to no later one: its turn may have been long in coming.
func (b *batch) approve(ctx context.Context, m *member) error {
	shown := m.GetDeletion()
	d, err := b.latest(ctx, shown.GetId())
	if err != nil {
		return err
	}
	if !proto.Equal(d.GetRequestedAt(), shown.GetRequestedAt()) {
		return exitWith(exitError, "the deletion that was shown has ended, and another has been opened; run this again")
	}
	if shown.GetApproved() {
		return nil
	}
	switch err := b.session.approve(ctx, shown); {
	case errors.Is(err, starter.ErrDenied), errors.Is(err, starter.ErrRefused):
		return exitWith(exitBlocked, "%v", err)
	case err != nil && !errors.Is(err, starter.ErrEnded):
		return err
	}
	if d, err = b.latest(ctx, shown.GetId()); err == nil {
		m.show(d)
	}
	return err
}
