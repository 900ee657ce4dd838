// Package starter is the deletion service on a Temporal client: it starts,
// watches, approves, amends and cancels deletions. Its methods are those of
// decom.v1.DeletionService. It does none of the work, and stores nothing.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
	"github.com/decom-project/decom/workflows"
)

// A plan whose command has died is given up after this long.
const planTimeout = 30 * time.Minute

const (
	requestIDMemo      = "request-id"
	maxRequestIDLength = 128
)

// Service is the deletion service.
type Service struct {
	client  client.Client
	answers answers
	// servedAt is when a server was last seen polling, in Unix nanoseconds.
	servedAt atomic.Int64
}

// New returns the service. The client must use workflows.DataConverter.
func New(c client.Client) *Service {
	return &Service{client: c, answers: answers{pending: map[string]*answer{}, kept: map[string]*answer{}}}
}

// PlanID is the id under which a plan with this request id runs.
func PlanID(requestID string) string { return "plan/" + requestID }

// Ended reports whether a deletion is over.
func Ended(d *pb.Deletion) bool { return workflows.Ended(d.GetState()) }

func validate(request *pb.Request) (*pb.Target, string, error) {
	target, err := plan.TargetOf(request)
	if err != nil {
		return nil, "", Mark(ErrInvalid, err)
	}
	id, err := plan.ID(target)
	return target, id, Mark(ErrInvalid, errors.Join(err, plan.ValidateOptions(request.GetOptions())))
}

// Plan says what a deletion would do, and changes nothing.
func (s *Service) Plan(ctx context.Context, in *pb.PlanRequest) (*pb.PlanResponse, error) {
	_, id, err := validate(in.GetRequest())
	if err != nil {
		return nil, err
	}
	checkpoint, err := s.earlier(ctx, id)
	if err != nil {
		return nil, err
	}
	request := proto.CloneOf(in.GetRequest())
	// A delete would join an open deletion, whose earlier choices then count.
	if s.mustBeOpen(ctx, id) == nil {
		open, err := s.View(ctx, &pb.GetRequest{Id: id})
		if err != nil {
			return nil, err
		}
		request.Options, _ = plan.Amend(open.GetDeletion(), request.GetOptions())
	}
	run, err := s.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: PlanID(in.GetRequestId()), TaskQueue: workflows.TaskQueue,
		WorkflowExecutionTimeout: planTimeout, WorkflowTaskTimeout: workflows.TaskTimeout,
	}, workflows.PlanWorkflow, request, checkpoint)
	if err != nil {
		return nil, err
	}
	planned := &pb.Deletion{}
	return &pb.PlanResponse{Deletion: planned}, plainly(run.Get(ctx, planned))
}

// Create starts a deletion, or joins and amends the one that is open for the target.
func (s *Service) Create(ctx context.Context, in *pb.CreateRequest) (*pb.CreateResponse, error) {
	request := in.GetRequest()
	target, id, err := validate(request)
	if err != nil {
		return nil, err
	}
	if len(in.GetRequestId()) > maxRequestIDLength {
		return nil, Mark(ErrInvalid, fmt.Errorf("the request id is longer than %d bytes", maxRequestIDLength))
	}
	if len(request.GetSelectedBy()) > plan.MaxSelectorText {
		return nil, Mark(ErrInvalid, fmt.Errorf("selected_by is longer than %d bytes", plan.MaxSelectorText))
	}
	// The loop goes round again only if the open deletion ends between the two calls.
	for {
		if repeated, err := s.startedBy(ctx, id, in.GetRequestId()); repeated || err != nil {
			return &pb.CreateResponse{Id: id, Joined: true}, err
		}
		// This comes after the check for a repeat, whose time may well have passed.
		if err := plan.ValidateSchedule(request.GetSchedule(), time.Now()); err != nil {
			return nil, Mark(ErrInvalid, err)
		}
		checkpoint, err := s.earlier(ctx, id)
		if err != nil {
			return nil, err
		}
		memo := map[string]any{workflows.SummaryMemo: &pb.Deletion{
			Format: workflows.Format, Id: id, State: pb.State_STATE_PLANNING, Target: target,
			Attended: request.GetAttended(), RequestedAt: timestamppb.Now(), RequestedBy: request.GetCaller().GetName(),
		}}
		if in.GetRequestId() != "" {
			memo[requestIDMemo] = in.GetRequestId()
		}
		_, err = s.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
			ID: id, TaskQueue: workflows.TaskQueue, WorkflowTaskTimeout: taskTimeout(request),
			StaticSummary: "Delete " + plan.Describe(target), Memo: memo,
			// By default the client hides a second start, and the new options would be lost.
			WorkflowExecutionErrorWhenAlreadyStarted: true,
			// A worker in this process gets the first task with the reply, which saves a write and a queue.
			EnableEagerStart: true,
		}, workflows.DeleteWorkflow, request, checkpoint)
		if !temporal.IsWorkflowExecutionAlreadyStartedError(err) {
			return &pb.CreateResponse{Id: id}, err
		}
		if in.GetLeaveOpen() {
			return &pb.CreateResponse{Id: id, Joined: true}, nil
		}
		amendment := &pb.Amendment{
			Options: cmp.Or(request.GetOptions(), &pb.Options{}), Approved: request.GetApproved(),
			Attended: request.GetAttended(), Caller: request.GetCaller(), Schedule: request.GetSchedule(),
		}
		if _, err = s.Amend(ctx, &pb.AmendRequest{Id: id, Amendment: amendment}); !errors.Is(err, ErrEnded) {
			return &pb.CreateResponse{Id: id, Joined: true}, err
		}
	}
}

func taskTimeout(request *pb.Request) time.Duration {
	if request.GetAttended() {
		return workflows.TaskTimeout
	}
	return workflows.ServedTaskTimeout
}

// startedBy reports whether the latest deletion with this id was started by that request.
func (s *Service) startedBy(ctx context.Context, id, requestID string) (bool, error) {
	if requestID == "" {
		return false, nil
	}
	run, err := s.describe(ctx, id, "")
	if errors.Is(err, ErrUnknown) {
		return false, nil
	}
	var startedBy string
	if memo := run.GetMemo().GetFields()[requestIDMemo]; memo != nil {
		err = workflows.DataConverter().FromPayload(memo, &startedBy)
	}
	return startedBy == requestID, err
}

// earlier hands on what the last deletion of a target pinned. That anchors its
// leftovers, and lets a repeated command say "deleted" rather than "not found".
func (s *Service) earlier(ctx context.Context, id string) (*pb.Checkpoint, error) {
	run, err := s.describe(ctx, id, "")
	if errors.Is(err, ErrUnknown) {
		return &pb.Checkpoint{}, nil
	}
	if err != nil {
		return nil, err
	}
	last, err := summaryOf(run)
	if err != nil {
		return nil, err
	}
	if last.GetState() != pb.State_STATE_DELETED && last.GetStartedAt() == nil {
		return &pb.Checkpoint{}, nil
	}
	return &pb.Checkpoint{Earlier: last.GetIdentity()}, nil
}

// Approve says yes to a plan.
func (s *Service) Approve(ctx context.Context, in *pb.ApproveRequest) (*pb.ApproveResponse, error) {
	return &pb.ApproveResponse{}, s.update(ctx, in.GetId(), workflows.Approve, cmp.Or(in.GetApproval(), &pb.Approval{}))
}

// Amend adds to a deletion's options and has it look afresh.
func (s *Service) Amend(ctx context.Context, in *pb.AmendRequest) (*pb.AmendResponse, error) {
	amendment := proto.CloneOf(cmp.Or(in.GetAmendment(), &pb.Amendment{}))
	if err := cmp.Or(plan.ValidateOptions(amendment.GetOptions()), plan.ValidateSchedule(amendment.GetSchedule(), time.Now())); err != nil {
		return nil, Mark(ErrInvalid, err)
	}
	if amendment.GetAttended() {
		// A server would go on after the command has gone, so the deletion stays with it.
		served, err := s.served(ctx, in.GetId())
		if err != nil {
			return nil, err
		}
		amendment.Attended = !served
	}
	return &pb.AmendResponse{}, s.update(ctx, in.GetId(), workflows.Amend, amendment)
}

// served reports whether a server is driving a deletion. Before a scheduled one's time, nothing else can.
func (s *Service) served(ctx context.Context, id string) (bool, error) {
	run, err := s.describe(ctx, id, "")
	if err != nil {
		return false, err
	}
	d, err := summaryOf(run)
	if err != nil || d.GetAttended() {
		return false, err
	}
	if err = s.notePause(ctx, d); err == nil && d.GetPaused() && plan.Early(d, time.Now()) {
		err = Mark(ErrRefused, fmt.Errorf("%s is scheduled for %s and its server is not running; start decom serve, or cancel it",
			id, plan.Instant(d.GetScheduledFor().AsTime())))
	}
	return !d.GetPaused(), err
}

func (s *Service) update(ctx context.Context, id, name string, message proto.Message) error {
	if err := s.mustBeOpen(ctx, id); err != nil {
		return err
	}
	handle, err := s.client.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: id, UpdateName: name, Args: []any{message}, WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err == nil {
		err = handle.Get(ctx, nil)
	}
	return s.explain(ctx, id, err)
}

// explain says why a deletion did not take a message.
func (s *Service) explain(ctx context.Context, id string, err error) error {
	if err != nil && errors.Is(s.mustBeOpen(ctx, id), ErrEnded) {
		return ErrEnded
	}
	return plainly(err)
}

// Cancel starts no new step and undoes the reversible ones.
func (s *Service) Cancel(ctx context.Context, in *pb.CancelRequest) (*pb.CancelResponse, error) {
	if err := s.mustBeOpen(ctx, in.GetId()); err != nil {
		return nil, err
	}
	err := s.client.SignalWorkflow(ctx, in.GetId(), "", workflows.CancellerSignal, cmp.Or(in.GetCaller(), &pb.Caller{}))
	if err == nil {
		err = s.client.CancelWorkflow(ctx, in.GetId(), "")
	}
	if err != nil {
		return nil, s.explain(ctx, in.GetId(), err)
	}
	// A query is answered only after the workflow has seen the request. Until
	// then a worker that starts could still be handed a step.
	r, err := s.describe(ctx, in.GetId(), "")
	if err == nil {
		_, err = s.read(ctx, r, true, nil)
	}
	return &pb.CancelResponse{}, err
}

func (s *Service) mustBeOpen(ctx context.Context, id string) error {
	run, err := s.describe(ctx, id, "")
	if err == nil && run.GetStatus() != enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return ErrEnded
	}
	return err
}
