package workflows_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/workflows"
)

const shopID = "eks/111122223333/us-west-2/shop"

var shop = &pb.Eks{Name: "shop", Region: "us-west-2", Account: "111122223333"}

// cloud stands in for the activities. Each thing in it has a step of its own.
type cloud struct {
	*testsuite.TestWorkflowEnvironment
	t *testing.T

	mu      sync.Mutex
	exists  []string
	deleted []string
	scans   int
	asked   *pb.ScanInput
	// onScan may change the cloud, or what a scan says of it.
	onScan func(*pb.ScanResult)
	broken error
}

func newCloud(t *testing.T, id string, exists ...string) *cloud {
	t.Helper()
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	c := &cloud{TestWorkflowEnvironment: suite.NewTestWorkflowEnvironment(), t: t, exists: exists, onScan: func(*pb.ScanResult) {}}
	c.SetDataConverter(workflows.DataConverter()).SetStartWorkflowOptions(client.StartWorkflowOptions{ID: id}).
		SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute}).SetTestTimeout(time.Minute)
	c.RegisterActivityWithOptions(func(context.Context, *pb.IdentifyInput) (*pb.IdentifyResult, error) {
		return &pb.IdentifyResult{Identity: &pb.Identity{Target: &pb.Target{Target: &pb.Target_Eks{Eks: shop}}}}, nil
	}, activity.RegisterOptions{Name: pb.IdentifyActivity})
	c.RegisterActivityWithOptions(c.scan, activity.RegisterOptions{Name: pb.ScanActivity})
	c.RegisterActivityWithOptions(c.delete, activity.RegisterOptions{Name: "Delete"})
	return c
}

func (c *cloud) scan(_ context.Context, in *pb.ScanInput) (*pb.ScanResult, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.scans++
	c.asked = in
	result := &pb.ScanResult{}
	c.onScan(result)
	for _, key := range c.exists {
		r := &pb.Resource{Key: key, Fate: pb.Fate_FATE_DELETE, Claim: &pb.Claim{Data: key == "disk", Expendable: true}}
		if !slices.ContainsFunc(in.GetRecorded(), func(old *pb.Resource) bool { return old.GetKey() == key && old.GetStatus() != pb.Status_STATUS_GONE }) {
			r.Status = pb.Status_STATUS_PRESENT
		}
		result.Changed = append(result.Changed, r)
		result.Steps = append(result.Steps, &pb.Step{Activity: "Delete", Resources: []string{key}, Policy: &pb.Policy{Timeout: durationpb.New(time.Hour), Attempts: 2}})
	}
	return result, nil
}

func (c *cloud) delete(_ context.Context, in *pb.StepInput) (*pb.StepReport, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.broken != nil {
		return nil, c.broken
	}
	key := in.GetResources()[0].GetKey()
	c.exists, c.deleted = slices.DeleteFunc(c.exists, func(k string) bool { return k == key }), append(c.deleted, key)
	return &pb.StepReport{Gone: []string{key}}, nil
}

func (c *cloud) at(delay time.Duration, act func(progress *pb.Deletion)) {
	c.RegisterDelayedCallback(func() {
		answer, err := c.QueryWorkflow(workflows.ProgressQuery)
		require.NoError(c.t, err)
		progress := &pb.Deletion{}
		require.NoError(c.t, answer.Get(progress))
		act(progress)
	}, delay)
}

func (c *cloud) run(approved bool) error {
	c.ExecuteWorkflow(workflows.DeleteCluster, &pb.Request{Target: &pb.Request_Eks{Eks: shop}, Approved: approved}, &pb.Checkpoint{})
	return c.GetWorkflowError()
}

func TestUnderAnotherIDNothingChanges(t *testing.T) {
	c := newCloud(t, "my-deletion", "cluster")
	require.ErrorContains(t, c.run(true), "must run under the workflow id "+shopID)
	assert.Empty(t, c.deleted)
}

func TestSuccessNeedsTwoCleanScansInARow(t *testing.T) {
	c := newCloud(t, shopID, "cluster")
	c.onScan = func(result *pb.ScanResult) {
		switch c.scans {
		case 3: // the second pass of the first verification
			c.exists = []string{"cluster"}
		case 6:
			result.Blockers = []*pb.Blocker{{Message: "a read failed"}}
		}
	}
	require.NoError(t, c.run(true))
	assert.Equal(t, []string{"cluster", "cluster"}, c.deleted)
	assert.Equal(t, 9, c.scans, "one more round, and two passes, after the scan with the error")
}

func TestAReadThatFailsOnlyInVerificationBlocks(t *testing.T) {
	c := newCloud(t, shopID, "cluster")
	denied := true
	c.onScan = func(result *pb.ScanResult) {
		if denied && c.asked.GetVerify() {
			result.Blockers = []*pb.Blocker{{Message: "a read failed"}}
		}
	}
	c.at(24*time.Hour, func(progress *pb.Deletion) {
		assert.Equal(t, pb.State_STATE_BLOCKED, progress.GetState())
		denied = false
	})
	require.NoError(t, c.run(true))
}

func TestAPlanThatIsApprovedLateIsDiscoveredAgain(t *testing.T) {
	c := newCloud(t, shopID, "cluster")
	c.at(24*time.Hour, func(progress *pb.Deletion) {
		assert.Equal(t, pb.State_STATE_AWAITING_APPROVAL, progress.GetState())
		c.exists = append(c.exists, "disk")
		c.SignalWorkflow(workflows.Approve, nil)
	})
	c.at(25*time.Hour, func(progress *pb.Deletion) {
		assert.Equal(t, pb.State_STATE_AWAITING_APPROVAL, progress.GetState(), "the approval did not cover the new data")
		c.SignalWorkflow(workflows.Approve, &pb.Approval{Revision: progress.GetRevision() - 1})
	})
	c.at(26*time.Hour, func(progress *pb.Deletion) {
		assert.Empty(t, c.deleted, "an approval of an older revision does nothing")
		c.SignalWorkflow(workflows.Approve, &pb.Approval{Revision: progress.GetRevision()})
	})
	require.NoError(t, c.run(false))
	assert.ElementsMatch(t, []string{"cluster", "disk"}, c.deleted)
}

func TestAMistakenRequestDoesNotFireLater(t *testing.T) {
	c := newCloud(t, shopID, "cluster")
	c.onScan = func(result *pb.ScanResult) {
		if c.scans < 4 {
			result.Blockers = []*pb.Blocker{{Message: "protected", StopsEverything: true}}
		}
	}
	c.at(30*24*time.Hour, func(progress *pb.Deletion) {
		assert.Equal(t, pb.State_STATE_AWAITING_APPROVAL, progress.GetState())
		c.CancelWorkflow()
	})
	require.True(t, temporal.IsCanceledError(c.run(true)))
	assert.Empty(t, c.deleted)
}

func TestABrokenStepBlocksAndGoesOnByItself(t *testing.T) {
	c := newCloud(t, shopID, "cluster")
	c.broken = errors.New("a bug")
	c.at(24*time.Hour, func(progress *pb.Deletion) {
		assert.Equal(t, pb.State_STATE_BLOCKED, progress.GetState())
		assert.Equal(t, "Delete keeps failing: a bug", progress.GetBlockers()[0].GetMessage())
		assert.Less(t, c.scans, 150, "rechecks back off")
		c.broken = nil
	})
	require.NoError(t, c.run(true))
}

func TestContinuingAsNewKeepsTheRecordAndTheApproval(t *testing.T) {
	c := newCloud(t, shopID, "nodes")
	c.onScan = func(result *pb.ScanResult) { result.Blockers = []*pb.Blocker{{Message: "a stranger"}} }
	c.at(time.Hour, func(*pb.Deletion) { c.SetContinueAsNewSuggested(true) })
	next, ok := errors.AsType[*workflow.ContinueAsNewError](c.run(true))
	require.True(t, ok)
	request, checkpoint := &pb.Request{}, &pb.Checkpoint{}
	require.NoError(t, workflows.DataConverter().FromPayloads(next.Input, request, checkpoint))

	c = newCloud(t, shopID, "network")
	c.ExecuteWorkflow(workflows.DeleteCluster, request, checkpoint)
	receipt := &pb.Deletion{}
	require.NoError(t, c.GetWorkflowResult(receipt))
	assert.Equal(t, pb.State_STATE_DELETED, receipt.GetState())
	assert.Len(t, receipt.GetResources(), 2)
}

func TestInputThatAPersonTyped(t *testing.T) {
	typed := func(json string) (request *pb.Request, err error) {
		payload := &commonpb.Payload{Metadata: map[string][]byte{"encoding": []byte("json/plain")}, Data: []byte(json)}
		err = workflows.DataConverter().FromPayload(payload, &request)
		return request, err
	}
	request, err := typed(`{"eks":{"name":"shop","region":"us-west-2"},"approved":true}`)
	require.NoError(t, err)
	assert.Equal(t, "shop", request.GetEks().GetName())
	assert.True(t, request.GetApproved())

	_, err = typed(`{"eks":{"name":"shop"},"options":{"kepe":["vpc-1"]}}`)
	require.ErrorContains(t, err, "kepe")
}

func TestOnlyLargePayloadsAreCompressed(t *testing.T) {
	for size, encoding := range map[int]string{10: "json/protobuf", 20_000: "binary/zlib"} {
		sent := &pb.Deletion{Resources: slices.Repeat([]*pb.Resource{{Key: "network-interface/eni-0123456789abcdef0"}}, size)}
		payload, err := workflows.DataConverter().ToPayload(sent)
		require.NoError(t, err)
		assert.Equal(t, encoding, string(payload.GetMetadata()["encoding"]))
		received := &pb.Deletion{}
		require.NoError(t, workflows.DataConverter().FromPayload(payload, received))
		assert.Len(t, received.GetResources(), size)
	}
}
