package serve

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// With the program itself, this is under 1 GiB.
	memoryGoal = 850 << 20
	// A fixed limit would have a very busy server do little but collect, so a fifth more than is in use is always allowed.
	leastGarbageShare = 5
)

// economize collects garbage sooner as the server nears its goal. Go's own settings come first.
func economize(ctx context.Context) {
	if os.Getenv("GOMEMLIMIT")+os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}, {Name: "/memory/classes/heap/unused:bytes"},
	}
	for tick := time.Tick(time.Second); ; {
		metrics.Read(samples)
		var inUse int64
		for _, sample := range samples {
			inUse += int64(sample.Value.Uint64())
		}
		debug.SetMemoryLimit(max(memoryGoal, inUse+inUse/leastGarbageShare))
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}
