package activities

import (
	"context"
	"time"
)

const (
	fastestPoll, slowestPoll = 500 * time.Millisecond, 10 * time.Second
	// While calls are cheap, the end of a long wait is noticed within this.
	usualPoll = 2 * time.Second
	// criticalPoll is the longest pause, in a crowd, of a step that its whole deletion waits for.
	criticalPoll = 4 * time.Second
	// A process keeps to about this many polls a second, until each step is at the slowest.
	pollBudget = 5
	// However crowded the process, a step looks this often at the parts that it watches.
	longestWatchGap = time.Minute
)

// pause sleeps for 5% of the time waited so far, which notices a quick delete quickly.
func pause(ctx context.Context, began time.Time, longest time.Duration) error {
	return Sleep(ctx, pollAfter(time.Since(began), longest))
}

func pollAfter(waited, longest time.Duration) time.Duration {
	return min(max(waited/20, fastestPoll), longest)
}

// Sleep ends early, with the error, if ctx does.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// budgetedPoll is the pause that keeps so many activities within the budget.
func budgetedPoll(activities int64) time.Duration {
	return time.Duration(activities) * time.Second / pollBudget
}

// crowded says that even the slowest polls exceed the budget.
func crowded(activities int64) bool { return budgetedPoll(activities) > slowestPoll }

// nextPoll stretches when the process is busy, and when the last look was
// slow, which means that it is large or is being throttled.
func (r *runner) nextPoll(crowd int64, lastLook time.Duration) time.Duration {
	waited := time.Since(r.began)
	if crowded(crowd) {
		// Early polls would be most of the calls, and find nothing.
		longest := min(max(r.slack/4, criticalPoll), slowestPoll)
		return min(max(waited/20, usualPoll, r.typical()/4), longest)
	}
	return pollAfter(waited, min(max(usualPoll, budgetedPoll(crowd), 10*lastLook), slowestPoll))
}

// typical is how long the step should take: as long as the slowest thing that it watches.
func (r *runner) typical() time.Duration {
	typical := r.kind.Typical
	for _, watched := range r.session.Kinds {
		typical = max(typical, watched.Typical)
	}
	return typical
}

// watchGap is the least time between two looks at a step's parts, and two reports of
// what it waits for. They cost more than the step's own poll, and no outcome rests on them.
func watchGap(activities int64) time.Duration {
	if !crowded(activities) {
		return 0
	}
	return min(budgetedPoll(activities), longestWatchGap)
}
