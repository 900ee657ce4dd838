package aws

import (
	"context"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const (
	// EC2 refuses 200 filter values, and has been seen to refuse fewer.
	maxFilterValues = 150
	// EC2 returns everything at once, or fails in a large account, unless it is asked to page.
	ec2PageSize = 1000
)

var str = sdk.ToString

type paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (*Page, error)
}

// all reads every page. A page may be empty and still have a next one.
func all[Item, Page, Options any](ctx context.Context, pages paginator[Page, Options], items func(*Page) []Item, options ...func(*Options)) ([]Item, error) {
	var read []Item
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx, options...)
		if err != nil {
			return nil, err
		}
		read = append(read, items(page)...)
	}
	return read, nil
}

func each[In, Out any](ctx context.Context, inputs []In, read func(context.Context, In) ([]Out, error)) ([]Out, error) {
	return activities.Each(ctx, inputs, read)
}

// filter selects by any of its values.
type filter struct {
	name   string
	values []string
}

func by(name string, values ...string) filter { return filter{name, values} }

// anyOf reads what matches at least one of the filters, so an item may come
// twice. An empty value never reaches EC2, which would take no filter to mean
// everything. Filters are used even for ids, because one unknown id fails a
// whole call that lists them.
func anyOf[Item any](ctx context.Context, read func(context.Context, []ec2types.Filter) ([]Item, error), filters ...filter) ([]Item, error) {
	var calls [][]ec2types.Filter
	for _, f := range filters {
		for values := range slices.Chunk(nonEmpty(f.values), maxFilterValues) {
			calls = append(calls, []ec2types.Filter{{Name: &f.name, Values: values}})
		}
	}
	return each(ctx, calls, read)
}

func nonEmpty(values []string) []string {
	values = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" })
	slices.Sort(values)
	return slices.Compact(values)
}

func mapped[In, Out any](inputs []In, f func(In) Out) []Out {
	outputs := make([]Out, len(inputs))
	for i, in := range inputs {
		outputs[i] = f(in)
	}
	return outputs
}

func ids(resources []*pb.Resource) []string { return mapped(resources, (*pb.Resource).GetId) }

// observeEach is Observe for a service that describes one resource a call.
// Its look returns nil for one that is gone.
func observeEach(look func(context.Context, *pb.Resource) (*activities.Sighting, error)) func(context.Context, []*pb.Resource) (activities.Sightings, error) {
	return activities.ObserveEach(func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
		sighting, err := look(ctx, r)
		if isGone(err) {
			return nil, nil
		}
		return sighting, err
	})
}

// singly is Delete for a kind that has DeleteMany.
func singly(deleteMany func(context.Context, []*pb.Resource) error) func(context.Context, *pb.Resource) error {
	return func(ctx context.Context, r *pb.Resource) error { return deleteMany(ctx, []*pb.Resource{r}) }
}

// sighted is the sighting of something that has these tags.
func sighted(t tags) activities.Sighting {
	return activities.Sighting{Protected: activities.Protected(t)}
}

// present is the Sightings of a kind in EC2 that is either there or not.
func present[Item any](kind string, items []Item, read func(Item) (id *string, tags []ec2types.Tag)) activities.Sightings {
	sightings := activities.Sightings{}
	for _, item := range items {
		id, list := read(item)
		sightings[plan.Key(kind, str(id))] = sighted(ec2Tags(list))
	}
	return sightings
}
