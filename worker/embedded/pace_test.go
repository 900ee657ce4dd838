package embedded

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
)

func TestWritesWaitForTheirLikeAndNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const completion = workflowservice.WorkflowService_RespondActivityTaskCompleted_FullMethodName
		pace := paceWrites()
		wait := func(method string, takes time.Duration) (waited time.Duration) {
			began := time.Now()
			assert.NoError(t, pace(t.Context(), method, nil, nil, nil, func(context.Context, string, any, any, *grpc.ClientConn, ...grpc.CallOption) error {
				waited = time.Since(began)
				time.Sleep(takes)
				return nil
			}))
			return waited
		}
		var slow sync.WaitGroup
		for range writesAtOnce {
			slow.Go(func() { wait(completion, longestWriteWait+time.Second) })
		}
		synctest.Wait()
		assert.Zero(t, wait(workflowservice.WorkflowService_QueryWorkflow_FullMethodName, 0))
		assert.Zero(t, wait(workflowservice.WorkflowService_RecordActivityTaskHeartbeat_FullMethodName, 0))
		assert.Equal(t, longestWriteWait, wait(completion, 0))
		assert.Equal(t, time.Second, wait(completion, 0), "until a turn is free")
		slow.Wait()
	})
}
