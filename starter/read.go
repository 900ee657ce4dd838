package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	taskqueuepb "go.temporal.io/api/taskqueue/v1"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/protobuf/proto"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
	"github.com/decom-project/decom/workflows"
)

const (
	// Watch asks this often whether the history has grown, and queries only if it has.
	// The pause grows with the quiet, so that a server can afford many watchers.
	quickestWatch, slowestWatch = 100 * time.Millisecond, time.Second
	defaultWait, maxWait        = 50 * time.Second, time.Hour
	// How long Watch rides out a server that is restarting or changing hands.
	outagePatience = time.Minute
	// A worker's poll lasts a minute, so one that has been silent for longer is gone.
	pollerSilence = 70 * time.Second
	// A server that was seen at work this recently is not asked after again.
	servedFor = 5 * time.Second

	maxIDLength = 255
)

type run = workflowpb.WorkflowExecutionInfo

func (s *Service) describe(ctx context.Context, id, runID string) (*run, error) {
	if id == "" || len(id) > maxIDLength || !utf8.ValidString(id) {
		return nil, unknown(id, serviceerror.NewNotFound(""))
	}
	described, err := s.client.DescribeWorkflowExecution(ctx, id, runID)
	if err == nil && described.GetWorkflowExecutionInfo().GetType().GetName() != workflows.DeleteWorkflow {
		err = serviceerror.NewNotFound("")
	}
	return described.GetWorkflowExecutionInfo(), unknown(id, err)
}

func open(r *run) bool { return r.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING }

// summaryOf reads a deletion's memo, which needs no worker and no replay.
func summaryOf(r *run) (*pb.Deletion, error) {
	summary := &pb.Deletion{Id: r.GetExecution().GetWorkflowId(), State: pb.State_STATE_PLANNING, RequestedAt: r.GetStartTime()}
	if memo := r.GetMemo().GetFields()[workflows.SummaryMemo]; memo != nil {
		if err := workflows.DataConverter().FromPayload(memo, summary); err != nil {
			return nil, fmt.Errorf("cannot read deletion %s: %w", r.GetExecution().GetWorkflowId(), err)
		}
	}
	if !open(r) && !Ended(summary) {
		summary.State, summary.EndedAt = pb.State_STATE_FAILED, r.GetCloseTime()
		summary.Message = "its workflow ended without a receipt, as " + r.GetStatus().String()
	}
	return summary, nil
}

// Get returns a deletion's progress, or its receipt.
func (s *Service) Get(ctx context.Context, in *pb.GetRequest) (*pb.GetResponse, error) {
	got, err := s.View(ctx, in)
	return proto.CloneOf(got), err
}

// View is Get for a caller that changes no resource, and so need not wait for thousands to be copied.
func (s *Service) View(ctx context.Context, in *pb.GetRequest) (*pb.GetResponse, error) {
	r, err := s.describe(ctx, in.GetId(), "")
	if err != nil {
		return nil, err
	}
	deletion, err := s.answers.get(ctx, r, in.GetBrief() && open(r), s.read)
	if err != nil {
		return nil, err
	}
	if in.GetBrief() && deletion.GetTally() == nil {
		deletion.Tally, deletion.Resources = plan.TallyOf(slices.Values(deletion.GetResources())), nil
	}
	return &pb.GetResponse{Deletion: deletion}, s.notePause(ctx, deletion)
}

func query[Argument any](ctx context.Context, c client.Client, r *run, name string, argument Argument, into proto.Message) error {
	answer, err := c.QueryWorkflow(ctx, r.GetExecution().GetWorkflowId(), r.GetExecution().GetRunId(), name, argument)
	if err != nil {
		return err
	}
	return answer.Get(into)
}

// read gives an ended deletion in full, even if it is asked to be brief.
func (s *Service) read(ctx context.Context, r *run, brief bool, earlier *pb.Changes) (*pb.Changes, error) {
	if !open(r) {
		receipt, err := s.receipt(ctx, r)
		return &pb.Changes{Deletion: receipt}, err
	}
	if !brief {
		changes := &pb.Changes{}
		err := query(ctx, s.client, r, workflows.ChangesQuery, earlier.GetDigests(), changes)
		// During an upgrade, the deletion may be with a worker that lacks this query.
		if _, refused := errors.AsType[*serviceerror.QueryFailed](err); !refused {
			return changes, cmp.Or(err, workflows.Complete(changes, earlier))
		}
	}
	progress := &pb.Deletion{}
	return &pb.Changes{Deletion: progress}, query(ctx, s.client, r, workflows.ProgressQuery, brief, progress)
}

func (s *Service) receipt(ctx context.Context, r *run) (*pb.Deletion, error) {
	deletion := &pb.Deletion{}
	err := s.client.GetWorkflow(ctx, r.GetExecution().GetWorkflowId(), r.GetExecution().GetRunId()).Get(ctx, deletion)
	if _, ended := errors.AsType[*temporal.WorkflowExecutionError](err); !ended {
		return deletion, err
	}
	if cancelled, ok := errors.AsType[*temporal.CanceledError](err); ok && cancelled.HasDetails() {
		return deletion, cancelled.Details(deletion)
	}
	failed, ok := errors.AsType[*temporal.ApplicationError](err)
	if ok && failed.HasDetails() {
		return deletion, failed.Details(deletion)
	}
	if deletion, err = summaryOf(r); ok && err == nil {
		deletion.Message = failed.Message()
	}
	return deletion, err
}

func queueOf(d *pb.Deletion) string {
	if d.GetAttended() {
		return workflows.AttendedQueue(d.GetId())
	}
	return workflows.TaskQueue
}

func (s *Service) notePause(ctx context.Context, d *pb.Deletion) error {
	if Ended(d) || !d.GetAttended() && time.Since(time.Unix(0, s.servedAt.Load())) < servedFor {
		return nil
	}
	described, err := s.client.DescribeTaskQueue(ctx, queueOf(d), enumspb.TASK_QUEUE_TYPE_ACTIVITY)
	d.Paused = !slices.ContainsFunc(described.GetPollers(), func(poller *taskqueuepb.PollerInfo) bool {
		return time.Since(poller.GetLastAccessTime().AsTime()) < pollerSilence
	})
	if !d.GetAttended() && !d.GetPaused() {
		s.servedAt.Store(time.Now().UnixNano())
	}
	return err
}

// Watch sends the deletion now and after each change, until it ends or send fails.
func (s *Service) Watch(ctx context.Context, in *pb.WatchRequest, send func(*pb.WatchResponse) error) error {
	var last *run
	for answered, changed := time.Now(), time.Now(); ; {
		current, deletion, err := s.next(ctx, in.GetId(), last)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, ErrUnknown), err != nil && time.Since(answered) > outagePatience:
			return err
		case err == nil:
			last, answered = current, time.Now()
		}
		if deletion != nil && err == nil {
			changed = time.Now()
			if err := send(&pb.WatchResponse{Deletion: deletion}); err != nil || Ended(deletion) {
				return err
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(max(time.Since(changed)/20, quickestWatch), slowestWatch)):
		}
	}
}

// Wait answers when the deletion has ended or needs a person, or else when the timeout has passed.
func (s *Service) Wait(ctx context.Context, in *pb.WaitRequest) (*pb.WaitResponse, error) {
	timeout := defaultWait
	if in.GetTimeout() != nil {
		timeout = in.GetTimeout().AsDuration()
	}
	if timeout < 0 || timeout > maxWait {
		return nil, Mark(ErrInvalid, fmt.Errorf("the timeout is %s; it must be from zero to %s", timeout, maxWait))
	}
	waiting, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	var settled *pb.Deletion
	err := s.Watch(waiting, &pb.WatchRequest{Id: in.GetId()}, func(news *pb.WatchResponse) error {
		if d := news.GetDeletion(); Ended(d) || NeedsPerson(d) && !in.GetUntilEnded() {
			settled = d
			stop()
		}
		return nil
	})
	if settled == nil && waiting.Err() != nil {
		got, err := s.Get(ctx, &pb.GetRequest{Id: in.GetId()})
		return &pb.WaitResponse{Deletion: got.GetDeletion()}, err
	}
	if settled == nil {
		return nil, err
	}
	return &pb.WaitResponse{Deletion: settled}, nil
}

// NeedsPerson reports whether a deletion is blocked or awaits approval.
func NeedsPerson(d *pb.Deletion) bool { return d.GetState().NeedsPerson() }

// next returns the deletion if it has changed since last. It stays with one
// run, since another deletion of the target may start the moment that this one ends.
func (s *Service) next(ctx context.Context, id string, last *run) (*run, *pb.Deletion, error) {
	current, err := s.describe(ctx, id, last.GetExecution().GetRunId())
	if current.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW {
		return s.next(ctx, id, nil)
	}
	if err != nil || current.GetHistoryLength() == last.GetHistoryLength() {
		return current, nil, err
	}
	deletion, err := s.answers.get(ctx, current, false, s.read)
	return current, proto.CloneOf(deletion), err
}
