package activities

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	pb "github.com/decom-project/decom/api/decom/v1"
)

const (
	// How many deletes of one step are in flight. The rate limiters set the pace.
	parallelDeletes = 16
	// A round of requests takes on no more after this long, so that none rests on an old look.
	longestRound = 15 * time.Second
)

// ask requests deletions for one round. It reports whether any was accepted, and which must wait for the next.
func (r *runner) ask(ctx context.Context, due []*task) (accepted bool, left []*task, err error) {
	if len(due) == 0 {
		return false, nil, nil
	}
	if err := r.session.Guard(ctx); err != nil {
		r.fail(due, err)
		return false, nil, nil
	}
	// Those that keep being refused must not take up every round.
	slices.SortStableFunc(due, func(a, b *task) int { return a.tries - b.tries })
	errs := r.request(ctx, resources(due))
	for i, err := range errs {
		t := due[i]
		if t.tries++; err != nil {
			problem := classify(r.target, err)
			if problem.Class == Fatal {
				return false, nil, fatal(problem)
			}
			if problem.Class != Gone {
				r.fail([]*task{t}, problem)
				continue
			}
		}
		t.asks++
		t.askedAt, t.heldSince, t.problem, t.detail = time.Now(), time.Time{}, nil, ""
		accepted = true
	}
	return accepted, due[len(errs):], nil
}

// request returns an error or nil for as many resources as it got to.
func (r *runner) request(ctx context.Context, due []*pb.Resource) []error {
	errs, began, reached := make([]error, len(due)), time.Now(), 0
	var group errgroup.Group
	group.SetLimit(parallelDeletes)
	for batch := range slices.Chunk(due, max(r.kind.Batch, 1)) {
		if time.Since(began) >= longestRound {
			break
		}
		answers := errs[reached:]
		reached += len(batch)
		group.Go(func() error {
			// One bad id fails a whole batch, and must not pass for the others' answer.
			if len(batch) == 1 || r.kind.DeleteMany(ctx, batch) != nil {
				for i, resource := range batch {
					answers[i] = r.kind.Delete(ctx, resource)
				}
			}
			return nil
		})
	}
	_ = group.Wait() // each error is in errs
	return errs[:reached]
}
