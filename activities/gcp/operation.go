package gcp

import (
	"context"
	"sync"
	"time"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// Operation asks how a long-running operation stands. GKE, the fleet and Compute
// Engine each have a form of their own, and in each a failure also counts as done.
type Operation func(context.Context) (done bool, failure string, err error)

// Operations remembers what one step has started, so that it waits for that and
// hears of its failure. Only a read of the resource itself shows that it has gone.
type Operations struct {
	mu    sync.Mutex
	byKey map[string]startedOperation
}

type startedOperation struct {
	// Operation is nil once it has ended, and need not be read again.
	Operation
	ending activities.Sighting
	// askedAt is when it was started, or last asked about.
	askedAt time.Time
}

// Among many, an operation is asked about no more often than this. Only a failure is noticed later for that.
const operationPollAmongMany = 20 * time.Second

var underWay = activities.Sighting{Busy: "Google's operation to end"}

// Started records the result of a call that starts an operation on r, and returns its error.
func (o *Operations) Started(r *pb.Resource, operation Operation, err error) error {
	if err == nil {
		o.note(r, startedOperation{Operation: operation, askedAt: time.Now()})
	}
	return err
}

func (o *Operations) note(r *pb.Resource, started startedOperation) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byKey == nil {
		o.byKey = map[string]startedOperation{}
	}
	o.byKey[r.GetKey()] = started
}

// Sighting is the state of r, which still exists.
func (o *Operations) Sighting(ctx context.Context, r *pb.Resource) activities.Sighting {
	return o.SightingAmong(ctx, r, 1)
}

// SightingAmong is Sighting for one of so many resources that a step waits for.
func (o *Operations) SightingAmong(ctx context.Context, r *pb.Resource, count int) activities.Sighting {
	o.mu.Lock()
	started := o.byKey[r.GetKey()]
	o.mu.Unlock()
	switch {
	case started.Operation == nil:
		return started.ending
	case count > maxSingleReads && time.Since(started.askedAt) < operationPollAmongMany:
		return underWay
	}
	done, failure, err := started.Operation(ctx)
	switch {
	case err != nil:
		// Without the operation, the resource's own state is still seen.
		return activities.Sighting{}
	case !done:
		o.note(r, startedOperation{Operation: started.Operation, askedAt: time.Now()})
		return underWay
	}
	o.note(r, startedOperation{ending: activities.Sighting{Failure: failure}})
	return activities.Sighting{Failure: failure}
}
