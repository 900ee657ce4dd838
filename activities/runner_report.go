package activities

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// This file has what a runner tells its workflow.

// watch follows the parts that go with the step's resources, so that what they
// leave behind is cleared while their parent is still trying. A failed read
// only delays that: the scan after the step looks again.
func (r *runner) watch(ctx context.Context) {
	for _, kind := range r.session.Kinds {
		tasks := slices.DeleteFunc(open(r.watched), func(t *task) bool { return t.GetKind() != kind.Name })
		if len(tasks) == 0 {
			continue
		}
		sightings, err := kind.Observe(ctx, resources(tasks))
		if err != nil {
			continue
		}
		for _, t := range tasks {
			seen, remains := sightings[t.GetKey()]
			t.gone, t.detail = !remains, seen.Busy
			r.rescan = r.rescan || t.gone
			// What the cloud deletes at once is busy only while something else has it, and that is no progress.
			if r.kind.Stir != nil && (t.gone || seen.Busy != "" && kind.Typical >= slowDelete) {
				r.kind.Stir()
			}
		}
	}
}

// tell signals only what has changed, so that history grows with events and not with time.
func (r *runner) tell(ctx context.Context) {
	news := r.news(false)
	if proto.Equal(news, &pb.StepReport{}) || r.signal(ctx, news) != nil {
		return
	}
	r.rescan, r.rescanLater = false, false
	if t := open(r.tasks)[0]; t.detail != "" && t.detail != t.toldDetail {
		r.session.announce(ctx, WaitingNews, plan.Label(t.Resource)+" waits for "+t.detail)
	}
	for _, t := range slices.Concat(r.tasks, r.watched) {
		t.toldGone, t.toldDetail = t.gone, t.detail
	}
}

func (r *runner) news(all bool) *pb.StepReport {
	news := &pb.StepReport{Details: map[string]string{}, Rescan: r.rescan || r.rescanLater, RescanMayWait: r.rescanLater && !r.rescan}
	for _, t := range slices.Concat(r.tasks, r.watched) {
		if t.gone && (all || !t.toldGone) {
			news.Gone = append(news.Gone, t.GetKey())
		}
		if t.detail != t.toldDetail {
			news.Details[t.GetKey()] = t.detail
		}
	}
	return news
}

func (r *runner) result() *pb.StepReport {
	report := r.news(true)
	for _, t := range r.tasks {
		if t.blocker != nil {
			report.Blockers = append(report.Blockers, t.blocker)
		}
	}
	return report
}
