package activities

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// More than this in one account would only wait for its rate limits, a scan with some hundred goroutines.
	turnsAtOnce = 4
	// One that hangs keeps no other out for longer than this.
	longestTurn = 30 * time.Second
	// In a crowded process, a scan that is not due waits this long for another to make the listings that they can share.
	longestShareWait = 20 * time.Second
	// A crowd's first scans wait until no more have come for this long, so that one survey of the other clusters serves all.
	lull = 2 * time.Second
)

// awaitTurn admits a scan of an account or project. The caller must call leave, even if ctx has ended.
func (a *Activities) awaitTurn(ctx context.Context, place string, first bool) (_ context.Context, leave func()) {
	ctx = context.WithValue(ctx, beganKey{}, time.Now())
	due, _ := Due(ctx)
	if Crowded(ctx) && first {
		a.awaitLull(ctx, place)
	} else if Crowded(ctx) {
		_ = Sleep(ctx, min(time.Until(due), longestShareWait)) // the scan itself notices a cancellation
	}
	leave = a.turns.enter(ctx, place)
	// Its calls do not overtake the steps of those who were admitted earlier. Otherwise
	// deletions that began together would stay together, and queue at every stage.
	return WithDue(ctx, slices.MaxFunc([]time.Time{due, time.Now()}, time.Time.Compare)), leave
}

func (a *Activities) awaitLull(ctx context.Context, place string) {
	ctx, cancel := context.WithTimeout(ctx, longestShareWait)
	defer cancel()
	a.lastArrival.Store(place, time.Now())
	for {
		stored, _ := a.lastArrival.Load(place)
		last, _ := stored.(time.Time)
		if rest := lull - time.Since(last); rest <= 0 || Sleep(ctx, rest) != nil {
			return
		}
	}
}

// awaitStart admits a step's first requests in a crowded process. Waiting here takes
// far less memory than waiting for a rate limit, deep inside a cloud's client.
func (a *Activities) awaitStart(ctx context.Context, place, step string) (leave func()) {
	if !Crowded(ctx) {
		return func() {}
	}
	return a.turns.enter(ctx, place+" "+step)
}

// admission lets a few run at once in each place, first those that are due first.
type admission struct {
	mu     sync.Mutex
	places map[string]*turns
}

type turns struct {
	running int
	waiting Queue
}

// enter waits for a turn. The caller must call leave, even if ctx has ended.
func (a *admission) enter(ctx context.Context, place string) (leave func()) {
	due, _ := Due(ctx)
	me := NewTicket(due)
	a.change(place, func(t *turns) { t.waiting.Join(me) })
	leave = sync.OnceFunc(func() {
		a.change(place, func(t *turns) {
			if !t.waiting.Leave(me) {
				t.running--
			}
		})
	})
	select {
	case <-me.Admitted:
		time.AfterFunc(longestTurn, leave)
	case <-ctx.Done():
	}
	return leave
}

// change edits a place's turns, and admits whom it then can.
func (a *admission) change(place string, edit func(*turns)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.places == nil {
		a.places = map[string]*turns{}
	}
	t := cmp.Or(a.places[place], &turns{})
	a.places[place] = t
	for edit(t); len(t.waiting) > 0 && t.running < turnsAtOnce; t.running++ {
		t.waiting.Admit()
	}
}
