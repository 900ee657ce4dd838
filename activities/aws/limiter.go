package aws

import (
	"context"
	"math"
	"slices"
	"sort"
	"sync"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/smithy-go/middleware"
	"golang.org/x/time/rate"

	"github.com/decom-project/decom/activities"
)

const (
	// While other calls are waiting too, one token in this many goes to a poll.
	pollsGetOneIn = 5

	// After throttling, a rate falls no lower than this a second, and grows by this factor with each answer.
	slowestRate, speedUp = 0.1, 1.25
)

// limiters keeps decom to half of each API's rate limit, so that the
// account's other users are not throttled. Each action has its own bucket.
type limiters struct {
	mu       sync.Mutex
	byAction map[string]*limiter
}

// bucketFor is half of AWS's bucket.
func bucketFor(service, operation string) *rate.Limiter {
	switch {
	case service == ec2.ServiceID && isRead(operation):
		return rate.NewLimiter(10, 50)
	case service == ec2.ServiceID:
		return rate.NewLimiter(2.5, 25)
	case service == route53.ServiceID:
		return rate.NewLimiter(2, 5)
	default:
		return rate.NewLimiter(5, 20)
	}
}

func (l *limiters) of(service, operation string) *limiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	action := service + ":" + operation
	if l.byAction[action] == nil {
		if l.byAction == nil {
			l.byAction = map[string]*limiter{}
		}
		l.byAction[action] = newLimiter(bucketFor(service, operation))
	}
	return l.byAction[action]
}

// install puts the limiter inside the SDK's retry loop, so that retries are paced too.
func (l *limiters) install(stack *middleware.Stack) error {
	return stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("Limit",
		func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
			action := l.of(awsmiddleware.GetServiceID(ctx), awsmiddleware.GetOperationName(ctx))
			if err := action.wait(ctx); err != nil {
				return middleware.FinalizeOutput{}, middleware.Metadata{}, err
			}
			activities.GiveWay(ctx)
			ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
			defer cancel()
			out, metadata, err := next.HandleFinalize(ctx, in)
			action.release(throttled(err))
			return out, metadata, err
		}), "Retry", middleware.After)
}

// limiter hands out one bucket's tokens, first to the call that is due first. A
// call holds its token until it is answered, and only then does the bucket make
// up for it. So the limit holds at AWS, however calls bunch up on the way there.
type limiter struct {
	bucket *rate.Limiter
	usual  rate.Limit

	mu          sync.Mutex
	work, polls []*ticket
	inFlight    int
	served      int
	refill      *time.Timer
	slowedAt    time.Time
}

func newLimiter(bucket *rate.Limiter) *limiter {
	return &limiter{bucket: bucket, usual: bucket.Limit()}
}

type ticket struct {
	due     time.Time
	granted chan struct{}
}

// wait returns with a token, which release gives back, or else with ctx's error.
func (l *limiter) wait(ctx context.Context) error {
	due, poll := activities.Due(ctx)
	t, queue := &ticket{due: due, granted: make(chan struct{})}, &l.work
	if poll {
		queue = &l.polls
	}
	l.change(func() {
		*queue = slices.Insert(*queue, sort.Search(len(*queue), func(i int) bool { return (*queue)[i].due.After(due) }), t)
	})
	select {
	case <-t.granted:
		return nil
	case <-ctx.Done():
	}
	l.change(func() {
		if i := slices.Index(*queue, t); i >= 0 {
			*queue = slices.Delete(*queue, i, i+1)
		} else {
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
		close((*queue)[0].granted)
		*queue = slices.Delete(*queue, 0, 1)
	}
}
