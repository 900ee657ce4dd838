package activities

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAScanThatWaitedDoesNotOvertakeTheStepsOfEarlierOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, asked := &Activities{}, time.Now()
		for range turnsAtOnce {
			a.awaitTurn(t.Context(), "busy")
		}
		ctx, _ := a.awaitTurn(a.paced(t.Context(), nil), "busy")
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
