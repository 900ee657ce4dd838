package starter

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"google.golang.org/protobuf/proto"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/workflows"
)

// counted is a Temporal with many open deletions, which counts its calls.
type counted struct {
	client.Client
	historyLength, calls, queries atomic.Int64
	// answer stands in for the worker.
	answer func(query string, digests []byte) (proto.Message, error)
}

func (c *counted) run(id string) *run {
	return &run{
		Execution: &commonpb.WorkflowExecution{WorkflowId: id, RunId: "run of " + id}, Type: &commonpb.WorkflowType{Name: workflows.DeleteWorkflow},
		Status: enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING, HistoryLength: c.historyLength.Load(),
	}
}

func (c *counted) ListWorkflow(_ context.Context, in *workflowservice.ListWorkflowExecutionsRequest) (*workflowservice.ListWorkflowExecutionsResponse, error) {
	c.calls.Add(1)
	page := &workflowservice.ListWorkflowExecutionsResponse{}
	for i := range in.GetPageSize() {
		page.Executions = append(page.Executions, c.run(fmt.Sprint("eks/111122223333/us-west-2/shop-", i)))
	}
	return page, nil
}

func (c *counted) DescribeWorkflowExecution(_ context.Context, id, _ string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	c.calls.Add(1)
	return &workflowservice.DescribeWorkflowExecutionResponse{WorkflowExecutionInfo: c.run(id)}, nil
}

func (c *counted) DescribeTaskQueue(context.Context, string, enumspb.TaskQueueType) (*workflowservice.DescribeTaskQueueResponse, error) {
	c.calls.Add(1)
	return &workflowservice.DescribeTaskQueueResponse{}, nil
}

func (c *counted) QueryWorkflow(_ context.Context, _, _, query string, arguments ...any) (converter.EncodedValue, error) {
	c.queries.Add(1)
	time.Sleep(time.Second)
	digests, _ := arguments[0].([]byte)
	answer, err := c.answer(query, digests)
	if err != nil {
		return nil, err
	}
	payloads, err := converter.GetDefaultDataConverter().ToPayloads(answer)
	return client.NewValue(payloads), err
}

func TestAFullPageOfTheListTakesTwoCalls(t *testing.T) {
	temporal := &counted{}
	page, err := New(temporal).List(t.Context(), &pb.ListRequest{})
	require.NoError(t, err)
	require.Len(t, page.GetDeletions(), defaultPageSize)
	assert.True(t, page.GetDeletions()[defaultPageSize-1].GetPaused())
	assert.EqualValues(t, 2, temporal.calls.Load())
}

func TestThoseWhoAskAtOneMomentShareAQuery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		temporal := &counted{}
		temporal.answer = func(string, []byte) (proto.Message, error) {
			return &pb.Changes{Deletion: &pb.Deletion{Revision: int32(temporal.historyLength.Load())}}, nil
		}
		service := New(temporal)
		for events := range 2 {
			var asking sync.WaitGroup
			temporal.historyLength.Store(int64(events))
			for range 50 {
				asking.Go(func() {
					got, err := service.Get(t.Context(), &pb.GetRequest{Id: "shop"})
					if assert.NoError(t, err) {
						assert.EqualValues(t, events, got.GetDeletion().GetRevision())
					}
				})
			}
			asking.Wait()
		}
		assert.EqualValues(t, 2, temporal.queries.Load())
	})
}

func TestALargeDeletionIsSentInFullOnlyAfterALongSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var inFull int
		temporal := &counted{answer: func(_ string, known []byte) (proto.Message, error) {
			changes := &pb.Changes{Deletion: &pb.Deletion{}}
			for i := range leastResourcesKept {
				if changes.Digests = fmt.Appendf(changes.Digests, "%8d", i); len(known) == 0 {
					changes.Deletion.Resources = append(changes.Deletion.Resources, &pb.Resource{Key: fmt.Sprint("volume/", i)})
				}
			}
			inFull += min(len(changes.GetDeletion().GetResources()), 1)
			return changes, nil
		}}
		service := New(temporal)
		for _, turn := range []struct {
			pause                   time.Duration
			events, queries, inFull int
		}{
			{0, 0, 1, 1},
			{time.Second, 0, 1, 1},
			{time.Second, 1, 2, 1},
			{answerLife, 1, 3, 1},
			{keptFor - time.Second, 2, 4, 1},
			{keptFor + time.Second, 2, 5, 2},
		} {
			time.Sleep(turn.pause)
			temporal.historyLength.Store(int64(turn.events))
			got, err := service.Get(t.Context(), &pb.GetRequest{Id: "shop"})
			require.NoError(t, err)
			resources := got.GetDeletion().GetResources()
			require.Len(t, resources, leastResourcesKept)
			assert.Equal(t, "volume/7", resources[7].GetKey())
			resources[7].Key = "the caller's own to change"
			assert.EqualValues(t, turn.queries, temporal.queries.Load(), turn)
			assert.Equal(t, turn.inFull, inFull, turn)
		}
	})
}

func TestAWorkerThatLacksTheChangesQueryStillGivesTheProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		temporal := &counted{answer: func(query string, _ []byte) (proto.Message, error) {
			if query != workflows.ProgressQuery {
				return nil, serviceerror.NewQueryFailed("unknown queryType " + query)
			}
			return &pb.Deletion{Resources: []*pb.Resource{{Key: "control-plane/shop"}}}, nil
		}}
		got, err := New(temporal).Get(t.Context(), &pb.GetRequest{Id: "shop"})
		require.NoError(t, err)
		assert.Len(t, got.GetDeletion().GetResources(), 1)
	})
}
