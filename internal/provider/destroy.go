package provider

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/decom-project/decom/api/client"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// clockSlack allows for this machine's clock being behind the cloud's.
const clockSlack = time.Minute

var errSettled = errors.New("settled")

// order is the deletion that a resource asks for.
type order struct {
	target         *pb.Target
	options        *pb.Options
	requestID      string
	declaredAt     time.Time
	timeout        time.Duration
	ignoreNotFound bool
}

// destroy is one attempt to carry out an order.
type destroy struct {
	*order
	address client.Address
	server  *client.Client

	// deletion is as it was last seen.
	deletion *pb.Deletion
	// started says that this attempt started the deletion.
	started bool
	// repeated says that an earlier attempt's deletion had already succeeded.
	repeated bool
	// unapproved is why this attempt did not approve the plan.
	unapproved error
}

func (d *destroy) run(ctx context.Context) diag.Diagnostics {
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	err := d.open(ctx, d.requestID)
	// The request id keeps answering with an attempt that came to nothing.
	if state := d.deletion.GetState(); err == nil && !d.started && state.Ended() && !d.repeated {
		err = d.open(ctx, rand.Text())
	}
	if err == nil && !d.repeated {
		err = d.settle(ctx)
	}
	if err == nil && d.deletion.GetState() == pb.State_STATE_AWAITING_APPROVAL {
		err = d.approve(ctx)
	}
	if err != nil {
		return d.cutShort(cmp.Or(ctx.Err(), err))
	}
	return d.outcome()
}

// open starts or joins the deletion. It asks without approving, so that nothing
// goes before the server has said which cluster has the name now.
func (d *destroy) open(ctx context.Context, requestID string) error {
	request := plan.RequestFor(d.target)
	request.Options = d.options
	created, err := d.server.Create(ctx, &pb.CreateRequest{Request: request, RequestId: requestID, LeaveOpen: true})
	if err != nil {
		return err
	}
	d.deletion, d.started = &pb.Deletion{Id: created.GetId()}, !created.GetJoined()
	if d.started {
		return nil
	}
	if err = d.look(ctx); err == nil && !identified(d.deletion) {
		err = d.watchUntil(ctx, identified)
	}
	if err != nil || d.deletion.GetState().Ended() || d.namesake() {
		return err
	}
	// The options may have changed, or a blocker been cleared.
	_, err = d.server.Amend(ctx, &pb.AmendRequest{Id: created.GetId(), Amendment: &pb.Amendment{Options: d.options}})
	if errors.Is(err, pb.ErrEnded) {
		return d.look(ctx)
	}
	return err
}

// identified is true too if the server cannot say which cluster has the name, which drops any approval.
func identified(d *pb.Deletion) bool {
	return d.GetIdentity() != nil || d.GetState() != pb.State_STATE_PLANNING
}

// look reads a deletion that this attempt did not start.
func (d *destroy) look(ctx context.Context) error {
	got, err := d.server.Get(ctx, &pb.GetRequest{Id: d.deletion.GetId()})
	if err == nil {
		d.deletion, d.repeated = got.GetDeletion(), got.GetDeletion().GetState() == pb.State_STATE_DELETED
	}
	return err
}

// settle waits until the deletion has ended, needs a person or waits for its time.
func (d *destroy) settle(ctx context.Context) error {
	return d.watchUntil(ctx, func(seen *pb.Deletion) bool {
		return seen.GetState().NeedsPerson() || seen.GetState() == pb.State_STATE_SCHEDULED
	})
}

func (d *destroy) watchUntil(ctx context.Context, settled func(*pb.Deletion) bool) error {
	err := d.server.Watch(ctx, &pb.WatchRequest{Id: d.deletion.GetId()}, func(news *pb.WatchResponse) error {
		if d.deletion = news.GetDeletion(); settled(d.deletion) {
			return errSettled
		}
		return nil
	})
	if errors.Is(err, errSettled) {
		return nil
	}
	return err
}

// namesake reports whether the server has found a cluster that is newer than the resource.
func (d *destroy) namesake() bool {
	createdAt := d.deletion.GetIdentity().GetCreatedAt()
	return createdAt != nil && createdAt.AsTime().After(d.declaredAt.Add(clockSlack))
}

// approve says yes once, and only to what the resource asks for.
func (d *destroy) approve(ctx context.Context) error {
	id := d.deletion.GetId()
	if d.namesake() {
		if !d.started {
			return nil
		}
		_, err := d.server.Cancel(ctx, &pb.CancelRequest{Id: id})
		return err
	}
	if _, wider := plan.Amend(&pb.Deletion{Options: d.options, ApprovedOptions: d.options}, d.deletion.GetOptions()); wider {
		d.unapproved = errors.New("its options let more go than this resource's do")
		return nil
	}
	_, err := d.server.Approve(ctx, &pb.ApproveRequest{Id: id, Approval: &pb.Approval{Revision: d.deletion.GetRevision()}})
	switch {
	case errors.Is(err, pb.ErrDenied), errors.Is(err, pb.ErrRefused):
		d.unapproved = err
		return nil
	case err != nil && !errors.Is(err, pb.ErrEnded):
		return err
	}
	d.unapproved = errors.New("the plan has widened since this destroy approved it")
	return d.settle(ctx)
}
