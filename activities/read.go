package activities

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	pb "github.com/decom-project/decom/api/decom/v1"
)

// In a crowd the rate limits are used up anyway, and each read that waits for one holds memory.
const parallelReads, parallelReadsInCrowd = 16, 4

// Each reads for all inputs at once and joins the results, in the inputs' order.
func Each[In, Out any](ctx context.Context, inputs []In, read func(context.Context, In) ([]Out, error)) ([]Out, error) {
	// One failure cancels no other read: it may be one that several kinds share.
	var group errgroup.Group
	if group.SetLimit(parallelReads); Crowded(ctx) {
		group.SetLimit(parallelReadsInCrowd)
	}
	results := make([][]Out, len(inputs))
	for i, in := range inputs {
		group.Go(func() (err error) {
			results[i], err = read(ctx, in)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(results...), nil
}

// ObserveEach is Observe for resources that are read one at a time. Its look returns nil for one that is gone.
func ObserveEach(look func(context.Context, *pb.Resource) (*Sighting, error)) func(context.Context, []*pb.Resource) (Sightings, error) {
	return func(ctx context.Context, resources []*pb.Resource) (Sightings, error) {
		seen, err := Each(ctx, resources, func(ctx context.Context, r *pb.Resource) ([]*Sighting, error) {
			sighting, err := look(ctx, r)
			return []*Sighting{sighting}, err
		})
		sightings := Sightings{}
		for i, sighting := range seen {
			if sighting != nil {
				sightings[resources[i].GetKey()] = *sighting
			}
		}
		return sightings, err
	}
}
