package activities

import (
	"context"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// With more goroutines than this waiting for each processor, a status is slow: it waits there some twenty times.
	shortRunQueue = 2
	// However busy the process, a call goes this often.
	longestGiveWay = 20 * time.Millisecond
)

var givingWay sync.Mutex

// GiveWay holds a call to the cloud back while a crowded process's processors have
// a queue. Go has no priorities, and such calls are the work that can best wait.
func GiveWay(ctx context.Context) { giveWay(ctx, processorsBusy) }

func giveWay(ctx context.Context, busy func() bool) {
	if !Crowded(ctx) {
		return
	}
	givingWay.Lock()
	defer givingWay.Unlock()
	for began := time.Now(); ctx.Err() == nil && time.Since(began) < longestGiveWay && busy(); {
		time.Sleep(time.Millisecond)
	}
}

func processorsBusy() bool {
	runnable := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(runnable)
	return runnable[0].Value.Uint64() > uint64(shortRunQueue*runtime.GOMAXPROCS(0))
}
