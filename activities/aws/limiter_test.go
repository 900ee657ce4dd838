package aws

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/decom-project/decom/activities"
)

func TestTokensGoToWhatIsDueFirstAndPollsDoNotStarve(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, began := newLimiter(rate.NewLimiter(1, 1)), time.Now()
		require.NoError(t, l.wait(t.Context()))
		l.release(false)
		var mu sync.Mutex
		var order []string
		var calls sync.WaitGroup
		call := func(ctx context.Context, name string) {
			calls.Go(func() {
				if l.wait(ctx) == nil {
					defer l.release(false)
					mu.Lock()
					defer mu.Unlock()
					order = append(order, fmt.Sprint(name, " at ", time.Since(began)))
				}
			})
			synctest.Wait()
		}
		call(activities.Polling(t.Context()), "poll")
		abandoned, abandon := context.WithCancel(t.Context())
		call(abandoned, "abandoned")
		for _, slack := range []int{5, 1, 4, 2, 3} {
			call(activities.WithDue(t.Context(), began.Add(time.Duration(slack)*time.Minute)), fmt.Sprint(slack))
		}
		abandon()
		calls.Wait()
		assert.Equal(t, []string{"1 at 1s", "2 at 2s", "3 at 3s", "poll at 4s", "4 at 5s", "5 at 6s"}, order)
	})
}

func TestCallsThatBunchUpOnTheWayStillKeepToTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const burst, perSecond = 20, 5
		l, random := newLimiter(rate.NewLimiter(perSecond, burst)), rand.New(rand.NewPCG(1, 0))
		arrivals := make([]time.Time, 300)
		var calls sync.WaitGroup
		for i := range arrivals {
			// Calls are held up until the same few moments, as on a machine that stalls.
			stall := time.Duration(1+random.IntN(3)) * time.Second
			calls.Go(func() {
				if assert.NoError(t, l.wait(t.Context())) {
					defer l.release(false)
					time.Sleep(time.Until(time.Now().Truncate(stall).Add(stall)))
					arrivals[i] = time.Now()
				}
			})
		}
		calls.Wait()
		slices.SortFunc(arrivals, time.Time.Compare)
		for first, from := range arrivals {
			for i, until := range arrivals[first:] {
				require.LessOrEqual(t, float64(i+1), burst+perSecond*until.Sub(from).Seconds())
			}
		}
	})
}

func TestALimiterFindsTheRateThatOthersLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const pages = 100
		l, left, began := newLimiter(rate.NewLimiter(5, 20)), rate.NewLimiter(0.2, 5), time.Now()
		refused := 0
		for read := 0; read < pages; {
			require.NoError(t, l.wait(t.Context()))
			allowed := left.Allow()
			if l.release(!allowed); allowed {
				read++
			} else {
				refused++
			}
		}
		assert.Less(t, refused, pages)
		assert.Less(t, time.Since(began), 2*pages*5*time.Second)
		for range 30 {
			require.NoError(t, l.wait(t.Context()))
			l.release(false)
		}
		assert.InDelta(t, float64(l.usual), float64(l.bucket.Limit()), 0)
	})
}

func TestThrottlingIsRetriedForLongerThanAnError(t *testing.T) {
	r := newRetryer(attemptsAfterErrors)
	_, err := r.RetryDelay(attemptsAfterErrors, &smithy.GenericAPIError{Code: "Throttling"})
	require.NoError(t, err)
	assert.Greater(t, r.MaxAttempts(), attemptsAfterErrors)
	broken := &smithy.GenericAPIError{Code: "InternalFailure"}
	_, err = r.RetryDelay(attemptsAfterErrors, broken)
	assert.ErrorIs(t, err, broken)
}

func TestAScanSharesOnlyReadsThatBeganAfterItDid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		account, reads := &Account{}, 0
		read := func(context.Context) ([]int, error) {
			reads++
			defer time.Sleep(10 * time.Second)
			return []int{reads}, nil
		}
		var scans sync.WaitGroup
		for i := range 50 {
			scope := &Scope{Account: account, opened: time.Now()}
			time.Sleep(time.Millisecond)
			scans.Go(func() {
				got, err := shared(t.Context(), scope, "stacks", read)
				if assert.NoError(t, err) {
					assert.Equal(t, []int{min(i+1, 2)}, got, "all but the first began while the first read was under way")
				}
			})
			time.Sleep(time.Millisecond)
		}
		scans.Wait()
		assert.Equal(t, 2, reads)
	})
}

func TestOneScansCancellationIsNoAnswerForAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		scope := &Scope{Account: &Account{}, opened: time.Now()}
		time.Sleep(time.Second)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := shared(ctx, scope, "stacks", func(context.Context) ([]int, error) {
			cancel()
			return nil, ctx.Err()
		})
		require.ErrorIs(t, err, context.Canceled)
		got, err := shared(t.Context(), scope, "stacks", func(context.Context) ([]int, error) { return []int{1}, nil })
		require.NoError(t, err)
		assert.Equal(t, []int{1}, got)
	})
}
