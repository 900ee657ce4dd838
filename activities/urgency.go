package activities

import (
	"context"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
)

type (
	dueKey   struct{}
	beganKey struct{}
	crowdKey struct{}
)

// Began says when the scan that ctx belongs to was asked for, which is before it waited for its turn.
func Began(ctx context.Context) (began time.Time, inScan bool) {
	began, inScan = ctx.Value(beganKey{}).(time.Time)
	return began, inScan
}

// Due says when a call must be made if it is not to delay its deletion. Where
// calls queue for a rate limit, the earliest goes first. A poll has no such time.
func Due(ctx context.Context) (due time.Time, poll bool) {
	due, known := ctx.Value(dueKey{}).(time.Time)
	if !known {
		return time.Now(), false
	}
	return due, due.IsZero()
}

// WithDue sets what Due returns.
func WithDue(ctx context.Context, due time.Time) context.Context {
	return context.WithValue(ctx, dueKey{}, due)
}

// Polling marks calls that only ask whether a wait is over.
func Polling(ctx context.Context) context.Context { return WithDue(ctx, time.Time{}) }

// Crowded reports whether the process has so much to do that calls should be saved at the price of a few seconds.
func Crowded(ctx context.Context) bool { return crowded(crowdOf(ctx)) }

// crowdOf is how many activities the process is running.
func crowdOf(ctx context.Context) int64 {
	if running, known := ctx.Value(crowdKey{}).(*atomic.Int64); known {
		return running.Load()
	}
	return 0
}

// paced gives all calls of an activity one time, so that the oldest is
// finished first instead of all being finished last. Half the slack is held
// back, since it rests on typical durations.
func (a *Activities) paced(ctx context.Context, slack *durationpb.Duration) context.Context {
	return WithDue(context.WithValue(ctx, crowdKey{}, &a.running), time.Now().Add(slack.AsDuration()/2))
}
