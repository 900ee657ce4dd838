package activities

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyACrowdsCallsGiveWayAndNotForEver(t *testing.T) {
	for _, c := range []struct {
		crowd           int64
		busyFor, waited time.Duration
	}{{1, time.Hour, 0}, {1000, 0, 0}, {1000, 5 * time.Millisecond, 5 * time.Millisecond}, {1000, time.Hour, longestGiveWay}} {
		synctest.Test(t, func(t *testing.T) {
			a, began := &Activities{}, time.Now()
			a.running.Store(c.crowd)
			giveWay(a.paced(t.Context(), nil), func() bool { return time.Since(began) < c.busyFor })
			assert.Equal(t, c.waited, time.Since(began), "%+v", c)
		})
	}
}

func TestAQueueForTheProcessorsIsSeen(t *testing.T) {
	var done atomic.Bool
	var spinning sync.WaitGroup
	for range 4 * shortRunQueue * runtime.GOMAXPROCS(0) {
		spinning.Go(func() {
			for !done.Load() {
				runtime.Gosched()
			}
		})
	}
	assert.True(t, processorsBusy())
	done.Store(true)
	spinning.Wait()
}
