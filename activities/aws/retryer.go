package aws

import (
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
)

const (
	attemptsAfterErrors = 6
	// One page that gave up would cost a whole listing, and all the tokens that it took.
	attemptsWhenThrottled = 30
)

// retryer is more patient with throttling than with errors.
type retryer struct {
	sdk.RetryerV2
	afterErrors int
}

func newRetryer(afterErrors int) sdk.Retryer {
	return retryer{retry.NewStandard(func(o *retry.StandardOptions) {
		// The SDK's retry budget would turn a throttled account into errors.
		o.MaxAttempts, o.MaxBackoff, o.RateLimiter = attemptsWhenThrottled, 5*time.Second, ratelimit.None
	}), afterErrors}
}

func (r retryer) RetryDelay(attempt int, err error) (time.Duration, error) {
	if attempt >= r.afterErrors && !throttled(err) {
		return 0, err
	}
	return r.RetryerV2.RetryDelay(attempt, err)
}
