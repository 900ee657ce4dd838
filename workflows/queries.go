package workflows

import (
	"maps"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

func (d *deletion) answerResources() (*pb.Deletion, error) {
	return &pb.Deletion{Format: Format, Id: d.GetId(), Resources: d.recorded()}, nil
}

//workflowcheck:ignore a query is never replayed
func (d *deletion) answerProgress(brief bool) (*pb.Deletion, error) {
	progress := d.timedSummary()
	if brief {
		progress.Tally = plan.TallyOf(maps.Values(d.resources))
	} else {
		progress.Resources = d.shownResources()
	}
	return progress, nil
}

// answerChanges compares contents, so that no change to a resource has to be announced.
//
//workflowcheck:ignore a query is never replayed
func (d *deletion) answerChanges(digests []byte) (*pb.Changes, error) {
	known, changes := positions(digests), &pb.Changes{Deletion: d.timedSummary()}
	resources := d.recorded()
	if d.forecasts() {
		resources = d.shownResources()
	}
	var encoded []byte
	var err error
	for _, r := range resources {
		asShown(r, func() {
			encoded, err = proto.MarshalOptions{Deterministic: true}.MarshalAppend(encoded[:0], r)
			sum := digestOf(encoded)
			if _, has := known[sum]; !has {
				changes.Deletion.Resources = append(changes.Deletion.Resources, clone(r))
			}
			changes.Digests = append(changes.Digests, sum[:]...)
		})
		if err != nil {
			return nil, err
		}
	}
	return changes, nil
}

// timedSummary reads the real clock, since the workflow's stands still between events.
func (d *deletion) timedSummary() *pb.Deletion {
	summary := d.summary()
	summary.TimeLeft = d.timeLeft(time.Now())
	return summary
}

// forecasts is true until the first step. Till then answers say when each step should run.
func (d *deletion) forecasts() bool { return d.GetStartedAt() == nil && !d.ending }

// shownResources is a copy of the record for users.
func (d *deletion) shownResources() []*pb.Resource {
	resources := shown(d.recorded())
	if d.forecasts() {
		plan.Forecast(d.steps, resources)
	}
	return resources
}
