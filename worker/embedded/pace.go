package embedded

import (
	"context"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
)

const (
	// Two keep the database busy: one is prepared while the other is written.
	writesAtOnce = 2
	// A call that has waited this long goes ahead, with half of the SDK's timeout left.
	longestWriteWait = 5 * time.Second
)

// paceWrites has a burst of new work wait in the client. SQLite writes one at a time
// anyway, and in the server the burst would be ahead of every query and every workflow task.
func paceWrites() grpc.UnaryClientInterceptor {
	turns := map[string]chan struct{}{}
	for _, method := range []string{
		workflowservice.WorkflowService_StartWorkflowExecution_FullMethodName,
		workflowservice.WorkflowService_SignalWorkflowExecution_FullMethodName,
		workflowservice.WorkflowService_RespondActivityTaskCompleted_FullMethodName,
		workflowservice.WorkflowService_RecordActivityTaskHeartbeat_FullMethodName,
	} {
		turns[method] = make(chan struct{}, writesAtOnce)
	}
	return func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		if turn := turns[method]; turn != nil {
			select {
			case turn <- struct{}{}:
				defer func() { <-turn }()
			case <-time.After(longestWriteWait):
			case <-ctx.Done():
			}
		}
		return invoke(ctx, method, request, reply, conn, options...)
	}
}
