package workflows_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/decom-project/decom/api/decom/v1"
)

// timedStep is one resource's step, which takes time on the test's own clock.
type timedStep struct {
	key    string
	after  []string
	takes  time.Duration
	rescan bool
	// mayWait says that its scan may be put off.
	mayWait bool
}

// runTimed returns when each step started. Every scan takes a minute, and looks at the cloud as it ends.
func runTimed(t *testing.T, steps ...timedStep) map[string]time.Duration {
	t.Helper()
	c := newCloud(t, shopID)
	began := c.Now()
	var mu sync.Mutex
	ended := map[string]time.Duration{}
	c.OnActivity(pb.ScanActivity, mock.Anything, mock.Anything).After(time.Minute).Return(func(_ context.Context, in *pb.ScanInput) (*pb.ScanResult, error) {
		mu.Lock()
		defer mu.Unlock()
		result := &pb.ScanResult{}
		gone := func(key string) bool { return ended[key] > 0 }
		for _, step := range steps {
			r := &pb.Resource{Key: step.key, Fate: pb.Fate_FATE_DELETE}
			if !gone(step.key) {
				result.Steps = append(result.Steps, &pb.Step{
					Activity: "Delete", Resources: []string{step.key}, After: slices.DeleteFunc(slices.Clone(step.after), gone),
					Policy: &pb.Policy{Timeout: durationpb.New(time.Hour)},
				})
			} else if slices.ContainsFunc(in.GetRecorded(), func(old *pb.Resource) bool { return old.GetKey() == step.key && old.GetGoneAt() == nil }) {
				r.Status = pb.Status_STATUS_GONE
			}
			result.Changed = append(result.Changed, r)
		}
		return result, nil
	})
	for _, step := range steps {
		isStep := mock.MatchedBy(func(in *pb.StepInput) bool { return in.GetResources()[0].GetKey() == step.key })
		c.OnActivity("Delete", mock.Anything, isStep).After(step.takes).Return(func(context.Context, *pb.StepInput) (*pb.StepReport, error) {
			mu.Lock()
			defer mu.Unlock()
			ended[step.key] = c.Now().Sub(began)
			return &pb.StepReport{Gone: []string{step.key}, Rescan: step.rescan, RescanMayWait: step.mayWait}, nil
		}).Once()
	}
	require.NoError(t, c.run(true))
	receipt := &pb.Deletion{}
	require.NoError(t, c.GetWorkflowResult(receipt))
	started := map[string]time.Duration{}
	for _, r := range receipt.GetResources() {
		started[r.GetKey()] = r.GetStartedAt().AsTime().Sub(began).Round(10 * time.Second)
	}
	return started
}

func TestOnlyStepsBehindWhatWentWaitForTheRescan(t *testing.T) {
	started := runTimed(t,
		timedStep{key: "nodes", takes: 10 * time.Second, rescan: true},
		timedStep{key: "network", after: []string{"nodes"}, takes: 10 * time.Second},
		timedStep{key: "protection", takes: 20 * time.Second},
		timedStep{key: "stack", after: []string{"protection"}, takes: time.Hour / 2},
	)
	assert.Equal(t, 80*time.Second, started["stack"], "the moment that its protection is off")
	assert.Equal(t, 130*time.Second, started["network"], "a scan after the nodes went")
}

func TestAScanThatBeganBeforeSomethingWentDoesNotCoverIt(t *testing.T) {
	started := runTimed(t,
		timedStep{key: "balancer", takes: 10 * time.Second, rescan: true},
		timedStep{key: "nodes", takes: 30 * time.Second, rescan: true},
		timedStep{key: "network", after: []string{"nodes"}, takes: 10 * time.Second},
	)
	assert.Equal(t, 190*time.Second, started["network"], "the scan from 70 s to 130 s saw the nodes gone, but may have missed what they left")
}

func TestAScanThatWasPutOffStillComesBeforeWhatWaitedForIt(t *testing.T) {
	started := runTimed(t,
		timedStep{key: "balancer", takes: 10 * time.Second, rescan: true, mayWait: true},
		timedStep{key: "nodes", takes: 30 * time.Second, rescan: true, mayWait: true},
		timedStep{key: "network", after: []string{"balancer", "nodes"}, takes: 10 * time.Second},
		timedStep{key: "logs", takes: time.Hour / 2},
	)
	assert.Equal(t, 150*time.Second, started["network"], "one scan, from when the last of the two went")
}

func TestManyStepsOfOneKindShareAnActivity(t *testing.T) {
	var volumes []string
	for i := range 3000 {
		volumes = append(volumes, fmt.Sprint("volume-", i))
	}
	c := newCloud(t, shopID, volumes...)
	c.OnActivity("Delete", mock.Anything, mock.Anything).Return(func(_ context.Context, in *pb.StepInput) (*pb.StepReport, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		report := &pb.StepReport{}
		for _, r := range in.GetResources() {
			report.Gone = append(report.Gone, r.GetKey())
		}
		c.exists, c.deleted = nil, report.GetGone()
		return report, nil
	}).Once()
	require.NoError(t, c.run(true))
	assert.Len(t, c.deleted, len(volumes))
}
