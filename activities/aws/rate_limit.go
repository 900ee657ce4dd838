package aws

import (
	"context"
	"sync"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/smithy-go/middleware"
	"golang.org/x/time/rate"

	"github.com/decom-project/decom/activities"
)

// bucket is half of one of AWS's token buckets, so that the account's other users are not throttled.
type bucket struct {
	// region is empty if all regions share the bucket, and actions if all of the service's actions do.
	account, region, service, actions string

	perSecond rate.Limit
	burst     int
}

// bucketsFor lists what a call draws on, the narrowest first: a call that waits for that one holds up no others.
func bucketsFor(account, region, service, operation string) []bucket {
	b := bucket{account: account, region: region, service: service, actions: operation, perSecond: 5, burst: 20}
	switch service {
	case ec2.ServiceID:
		if b.perSecond, b.burst = 10, 50; !isRead(operation) {
			b.perSecond, b.burst = 2.5, 25
		}
	case elb.ServiceID, elbv2.ServiceID:
		if b.actions = ""; !isRead(operation) {
			changes := b
			changes.actions, changes.perSecond, changes.burst = "changes", 1.5, 10
			return []bucket{changes, b}
		}
	case iam.ServiceID:
		b.region = ""
	case route53.ServiceID:
		b.region, b.actions = "", ""
	}
	return []bucket{b}
}

// limiters are a process's, one for each bucket.
type limiters struct {
	mu       sync.Mutex
	byBucket map[bucket]*limiter
}

func (l *limiters) of(b bucket) *limiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byBucket[b] == nil {
		if l.byBucket == nil {
			l.byBucket = map[bucket]*limiter{}
		}
		l.byBucket[b] = newLimiter(rate.NewLimiter(b.perSecond, b.burst))
	}
	return l.byBucket[b]
}

// pace makes one call, holding a token of each bucket.
func (l *limiters) pace(ctx context.Context, buckets []bucket, call func() error) (err error) {
	for _, b := range buckets {
		limiter := l.of(b)
		if err := limiter.wait(ctx); err != nil {
			return err
		}
		defer func() { limiter.release(throttled(err)) }()
	}
	return call()
}

// in puts the limiters inside the SDK's retry loop, so that retries are paced too.
func (l *limiters) in(account, region string) func(*middleware.Stack) error {
	limit := middleware.FinalizeMiddlewareFunc("Limit",
		func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (out middleware.FinalizeOutput, metadata middleware.Metadata, err error) {
			err = l.pace(ctx, bucketsFor(account, region, awsmiddleware.GetServiceID(ctx), awsmiddleware.GetOperationName(ctx)), func() (err error) {
				activities.GiveWay(ctx)
				ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
				defer cancel()
				out, metadata, err = next.HandleFinalize(ctx, in)
				return err
			})
			return out, metadata, err
		})
	return func(stack *middleware.Stack) error { return stack.Finalize.Insert(limit, "Retry", middleware.After) }
}
