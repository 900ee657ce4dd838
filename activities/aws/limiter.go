package aws

import (
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/decom-project/decom/activities"
)

const (
	// While other calls are waiting too, one token in this many goes to a poll.
	pollsGetOneIn = 5

	// After throttling, a rate falls no lower than this a second, and grows by this factor with each answer.
	slowestRate, speedUp = 0.1, 1.25
)

// limiter hands out one bucket's tokens, first to the call that is due first. A
// call holds its token until it is answered, and only then does the bucket make
// up for it. So the limit holds at AWS, however calls bunch up on the way there.
type limiter struct {
	bucket *rate.Limiter
	usual  rate.Limit

	mu          sync.Mutex
	work, polls activities.Queue
	inFlight    int
	served      int
	refill      *time.Timer
	slowedAt    time.Time
}

func newLimiter(bucket *rate.Limiter) *limiter {
	return &limiter{bucket: bucket, usual: bucket.Limit()}
}

// wait returns with a token, which release gives back, or else with ctx's error.
func (l *limiter) wait(ctx context.Context) error {
	due, poll := activities.Due(ctx)
	t, queue := activities.NewTicket(due), &l.work
	if poll {
		queue = &l.polls
	}
	l.change(func() { queue.Join(t) })
	select {
	case <-t.Admitted:
		return nil
	case <-ctx.Done():
	}
	l.change(func() {
		if !queue.Leave(t) {
			l.inFlight--
		}
	})
	return ctx.Err()
}

// release slows down after a throttled call, since others are using the account's
// limit, and speeds up again with each call that is not.
func (l *limiter) release(throttled bool) {
	l.change(func() {
		l.inFlight--
		l.bucket.Reserve()
		switch {
		case !throttled:
			l.bucket.SetLimit(min(l.bucket.Limit()*speedUp, l.usual))
		case time.Since(l.slowedAt) > time.Second:
			// Calls that were in flight together are throttled for one reason.
			l.slowedAt = time.Now()
			l.bucket.SetLimit(max(l.bucket.Limit()/2, slowestRate))
			l.bucket.ReserveN(l.slowedAt, max(int(l.bucket.Tokens())-l.inFlight, 0))
		}
	})
}

// change makes an edit, and grants what it then can.
func (l *limiter) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit()
	if l.refill != nil {
		l.refill.Stop()
	}
	for len(l.work)+len(l.polls) > 0 && l.inFlight < l.bucket.Burst() {
		if lacking := float64(l.inFlight+1) - l.bucket.Tokens(); lacking > 0 {
			l.refill = time.AfterFunc(time.Duration(math.Ceil(lacking/float64(l.bucket.Limit())*float64(time.Second))), func() { l.change(func() {}) })
			return
		}
		queue := &l.work
		if l.served++; len(l.work) == 0 || len(l.polls) > 0 && l.served%pollsGetOneIn == 0 {
			queue = &l.polls
		}
		l.inFlight++
		queue.Admit()
	}
}
