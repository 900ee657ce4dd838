package activities

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAScanThatWaitedDoesNotOvertakeTheStepsOfEarlierOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, asked := &Activities{}, time.Now()
		for range turnsAtOnce {
			a.awaitTurn(t.Context(), "busy", false)
		}
		ctx, _ := a.awaitTurn(a.paced(t.Context(), nil), "busy", false)
		began, _ := Began(ctx)
		due, _ := Due(ctx)
		assert.Equal(t, asked, began)
		assert.Equal(t, asked.Add(longestTurn), due)
	})
}

func TestScansAreAdmittedByDueTimeAndNoneHoldsUpTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var a admission
		var leave func()
		for range turnsAtOnce {
			leave = a.enter(t.Context(), "busy")
		}
		began := time.Now()
		a.enter(t.Context(), "another")()
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		a.enter(cancelled, "busy")()

		waited := make(chan time.Duration)
		go func() {
			a.enter(WithDue(t.Context(), began.Add(time.Hour)), "busy")
			waited <- time.Since(began)
		}()
		time.AfterFunc(time.Second, leave)
		a.enter(t.Context(), "busy")
		assert.Equal(t, time.Second, time.Since(began))
		assert.Equal(t, longestTurn, <-waited)
	})
}

func TestStepsTakeTurnsOnlyInACrowdAndOnlyWithTheirLike(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, began := &Activities{}, time.Now()
		ctx := a.paced(t.Context(), nil)
		for _, running := range []int64{1, 1000} {
			a.running.Store(running)
			for range turnsAtOnce {
				a.awaitStart(ctx, "prod", "DeleteStack")
			}
		}
		a.awaitStart(ctx, "prod", "DeleteRole")
		a.awaitStart(ctx, "dev", "DeleteStack")
		assert.Zero(t, time.Since(began))
		a.awaitStart(ctx, "prod", "DeleteStack")
		assert.Equal(t, longestTurn, time.Since(began))
	})
}

func TestACrowdsFirstScansWaitForALullButNotForEver(t *testing.T) {
	for arrivals, waited := range map[int]time.Duration{1: lull, 5: 4*time.Second + lull, 100: longestShareWait} {
		synctest.Test(t, func(t *testing.T) {
			a, began := &Activities{}, time.Now()
			a.running.Store(1000)
			var scans sync.WaitGroup
			for i := range arrivals {
				scans.Go(func() {
					time.Sleep(time.Duration(i) * time.Second)
					_, leave := a.awaitTurn(a.paced(t.Context(), nil), "prod", true)
					if leave(); i == 0 {
						assert.Equal(t, waited, time.Since(began))
					}
				})
			}
			scans.Wait()
		})
	}
}
