package worker

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/workflows"
)

// errHandedBack lets Temporal cancel an activity, or give it to another worker, now rather than after its heartbeat timeout.
var errHandedBack = errors.New("its worker is stopping")

// surroundings gives workflows their worker's setting, hands activities back
// when the worker stops, and measures the work.
type surroundings struct {
	interceptor.WorkerInterceptorBase
	setting workflows.Setting
	// The SDK's own channel closes too late: only once the workflow pollers have stopped.
	stopping   context.Context
	handBack   context.CancelFunc
	ended      *prometheus.CounterVec
	activities *prometheus.HistogramVec
}

// newSurroundings keeps its measurements to itself if metrics is nil.
func newSurroundings(setting workflows.Setting, metrics prometheus.Registerer) *surroundings {
	s := &surroundings{
		setting: setting,
		ended: promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "decom_deletions_ended_total", Help: "Deletions that this worker saw to their end, by state.",
		}, []string{"state"}),
		activities: promauto.With(metrics).NewHistogramVec(prometheus.HistogramOpts{
			Name: "decom_activity_duration_seconds", Help: "Attempts at scans, steps and webhooks, by activity and result.",
			Buckets: []float64{1, 5, 15, 60, 300, 900, 3600},
		}, []string{"activity", "result"}),
	}
	s.stopping, s.handBack = context.WithCancel(context.Background())
	// An alert on an increase misses a series' first value unless a zero came before it.
	for _, state := range []pb.State{pb.State_STATE_DELETED, pb.State_STATE_NOT_FOUND, pb.State_STATE_CANCELLED, pb.State_STATE_FAILED} {
		s.ended.WithLabelValues(state.Name())
	}
	return s
}

func (s *surroundings) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &aroundWorkflow{interceptor.WorkflowInboundInterceptorBase{Next: next}, s}
}

func (s *surroundings) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &aroundActivity{interceptor.ActivityInboundInterceptorBase{Next: next}, s}
}

type aroundWorkflow struct {
	interceptor.WorkflowInboundInterceptorBase
	*surroundings
}

func (a *aroundWorkflow) ExecuteWorkflow(ctx workflow.Context, in *interceptor.ExecuteWorkflowInput) (any, error) {
	result, err := a.Next.ExecuteWorkflow(workflows.WithSetting(ctx, a.setting), in)
	if workflow.IsReplaying(ctx) || workflow.IsContinueAsNewError(err) || workflow.GetInfo(ctx).WorkflowType.Name != workflows.DeleteWorkflow {
		return result, err
	}
	state := pb.State_STATE_FAILED
	if receipt, ok := result.(*pb.Deletion); ok && err == nil {
		state = receipt.GetState()
	} else if temporal.IsCanceledError(err) {
		state = pb.State_STATE_CANCELLED
	}
	a.ended.WithLabelValues(state.Name()).Inc()
	return result, err
}

type aroundActivity struct {
	interceptor.ActivityInboundInterceptorBase
	*surroundings
}

func (a *aroundActivity) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	began, outcome := time.Now(), "ok"
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	defer context.AfterFunc(a.stopping, func() { interrupt(errHandedBack) })()
	result, err := a.Next.ExecuteActivity(ctx, in)
	if errors.Is(context.Cause(ctx), errHandedBack) {
		result, err = nil, errHandedBack
	}
	if ctx.Err() != nil {
		outcome = "interrupted"
	} else if err != nil {
		outcome = "error"
	}
	a.activities.WithLabelValues(activity.GetInfo(ctx).ActivityType.Name, outcome).Observe(time.Since(began).Seconds())
	return result, err
}
