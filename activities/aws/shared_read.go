package aws

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/decom-project/decom/activities"
)

const (
	// A read that many wanted is not repeated at once, so that the next serves many too.
	gatherPerSharer, longestGather = 100 * time.Millisecond, 2 * time.Second
	// An answer is of use only to scans that were under way when it was asked for.
	answerLife = 5 * time.Minute
	// Others may be waiting behind a shared read, so it goes ahead of any one deletion's calls.
	sharedHeadStart = time.Hour
)

// sharedRead is a read of a whole account, which all its deletions need.
type sharedRead struct {
	turn *semaphore.Weighted
	// The rest is guarded by turn.
	began   time.Time
	sharers int
	items   any
	err     error
	expiry  *time.Timer
}

// sharedReads are an account's, by name.
type sharedReads struct {
	byName sync.Map
	pinned pinnedListings
}

// shared is read, for a scan. It takes another scan's answer only if that was
// asked for after this scan began, so no scan rests on anything older than itself.
// The items' parts belong to all who share them, and must not be changed.
func shared[Item any](ctx context.Context, s *Scope, name string, read func(context.Context) ([]Item, error)) ([]Item, error) {
	began, inScan := activities.Began(ctx)
	if !inScan {
		began = s.opened
	}
	return readSince(ctx, &s.shared, name, began, read)
}

func readSince[Item any](ctx context.Context, reads *sharedReads, name string, since time.Time, read func(context.Context) ([]Item, error)) ([]Item, error) {
	stored, _ := reads.byName.LoadOrStore(name, &sharedRead{turn: semaphore.NewWeighted(1)})
	r, _ := stored.(*sharedRead)
	if err := r.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer r.turn.Release(1)
	if r.began.After(since) {
		r.sharers++
	} else if err := r.renew(ctx, func(ctx context.Context) (any, error) { return read(ctx) }); err != nil {
		return nil, err
	}
	items, _ := r.items.([]Item)
	return slices.Clone(items), r.err
}

// renew fails only if ctx ends, which is no answer for anyone else.
func (r *sharedRead) renew(ctx context.Context, read func(context.Context) (any, error)) error {
	gather := min(time.Duration(r.sharers)*gatherPerSharer, longestGather)
	if activities.Crowded(ctx) {
		gather = longestGather
	}
	if err := activities.Sleep(ctx, time.Until(r.began.Add(gather))); err != nil {
		return err
	}
	began := time.Now()
	items, err := read(activities.WithDue(ctx, began.Add(-sharedHeadStart)))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	r.began, r.sharers, r.items, r.err = began, 0, items, err
	if r.expiry == nil {
		r.expiry = time.AfterFunc(answerLife, r.forget)
	}
	r.expiry.Reset(answerLife)
	return nil
}

func (r *sharedRead) forget() {
	if r.turn.TryAcquire(1) {
		r.began, r.items = time.Time{}, nil
		r.turn.Release(1)
	}
}
