package activities

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
)

const (
	// Each heartbeat that is sent is a database write. A process keeps to about this many a second.
	heartbeatBudget = 20
	// A step hears that it must stop only in the reply to a heartbeat, so it deletes on no older one than this.
	freshHeartbeat = 10 * time.Second
)

// heartbeatInterval stretches with the number of activities, from an eighth of their timeout to just
// under half. At half, Temporal's timer would see every other beat too late, and be written twice as often.
func heartbeatInterval(running int64, timeout time.Duration) time.Duration {
	return max(time.Second, timeout/8, min(time.Duration(running)*time.Second/heartbeatBudget, timeout*9/20))
}

// heart beats for one activity. It runs beside the work because one throttled call can outlast a heartbeat timeout.
type heart struct {
	send    func(context.Context) error
	timeout time.Duration
	last    atomic.Pointer[time.Time]
	stop    func()
}

func (a *Activities) keepAlive(ctx context.Context) *heart {
	ctx, cancel := context.WithCancel(ctx)
	info := activity.GetInfo(ctx)
	h := &heart{timeout: info.HeartbeatTimeout, stop: cancel}
	// A command's short timeout leaves no time to be patient in.
	if h.timeout > freshHeartbeat {
		h.send = func(ctx context.Context) error {
			return activity.GetClient(ctx).RecordActivityHeartbeat(ctx, info.TaskToken)
		}
	}
	h.last.Store(new(time.Now()))
	a.running.Add(1)
	context.AfterFunc(ctx, func() { a.running.Add(-1) })
	a.beatLater(ctx, h)
	return h
}

// beatLater waits without a goroutine, of which thousands of activities would each keep a stack.
func (a *Activities) beatLater(ctx context.Context, h *heart) {
	due, cancel := context.WithTimeout(ctx, heartbeatInterval(a.running.Load(), h.timeout))
	context.AfterFunc(due, func() {
		if cancel(); ctx.Err() == nil {
			h.beat(ctx)
			a.beatLater(ctx, h)
		}
	})
}

func (h *heart) silence() time.Duration { return time.Since(*h.last.Load()) }

// beat leaves it to the SDK to end the activity, once there is a reason to.
func (h *heart) beat(ctx context.Context) {
	if !h.sendPatiently(ctx) && ctx.Err() == nil {
		activity.RecordHeartbeat(ctx)
	}
	h.last.Store(new(time.Now()))
}

// sendPatiently outlasts a slow server. The SDK ends an activity at the first
// slow reply, and starting it again gives that server still more to do.
func (h *heart) sendPatiently(ctx context.Context) (sent bool) {
	for h.send != nil && ctx.Err() == nil {
		err := h.send(ctx)
		_, slow := errors.AsType[*serviceerror.DeadlineExceeded](err)
		if !slow && !errors.Is(err, context.DeadlineExceeded) || h.silence() > h.timeout {
			return err == nil
		}
	}
	return false
}

// guarding adds to a session's guard that the step is still wanted.
func (h *heart) guarding(guard func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		err := guard(ctx)
		if h.silence() > freshHeartbeat {
			h.beat(ctx)
		}
		return cmp.Or(err, ctx.Err())
	}
}
