package starter

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/decom-project/decom/api/decom/v1"
)

const (
	answerLife = 30 * time.Second
	// A smaller deletion's answer is cheap to get again.
	leastResourcesKept = 500
)

// answers lets all who ask about a deletion at one length of its history share
// one query. A worker answers queries in turn with the deletion's own work, so
// many of them would hold that up, and a large deletion's would time it out.
type answers struct{ byMoment sync.Map }

type answer struct {
	ready    chan struct{}
	deletion *pb.Deletion
	err      error
	at       time.Time
	// abandoned says that whoever asked went away, which is no answer for the others.
	abandoned bool
}

func (a *answers) get(ctx context.Context, r *run, brief bool, ask func(context.Context, *run, bool) (*pb.Deletion, error)) (*pb.Deletion, error) {
	moment := fmt.Sprint(r.GetExecution().GetRunId(), "@", r.GetHistoryLength(), brief)
	stored, asked := a.byMoment.LoadOrStore(moment, &answer{ready: make(chan struct{})})
	shared, _ := stored.(*answer)
	if !asked {
		shared.deletion, shared.err = ask(ctx, r, brief)
		shared.at, shared.abandoned = time.Now(), shared.err != nil && ctx.Err() != nil
		if shared.err == nil && len(shared.deletion.GetResources()) >= leastResourcesKept {
			a.keep(moment)
		} else {
			a.byMoment.Delete(moment)
		}
		close(shared.ready)
	}
	select {
	case <-shared.ready:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if shared.abandoned && ctx.Err() == nil {
		return a.get(ctx, r, brief, ask)
	}
	deletion := proto.CloneOf(shared.deletion)
	if left := deletion.GetTimeLeft().AsDuration(); deletion.GetStartedAt() != nil && left > time.Second {
		deletion.TimeLeft = durationpb.New(max(left-time.Since(shared.at), time.Second).Round(time.Second))
	}
	return deletion, shared.err
}

// keep drops the answer that it kept before, so that memory does not grow with events.
func (a *answers) keep(moment string) {
	runID, _, _ := strings.Cut(moment, "@")
	a.byMoment.Range(func(key, _ any) bool {
		if other, _ := key.(string); other != moment && strings.HasPrefix(other, runID) {
			a.byMoment.Delete(key)
		}
		return true
	})
	time.AfterFunc(answerLife, func() { a.byMoment.Delete(moment) })
}
