package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/decom-project/decom/api/access"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/api/decom/v1/decomv1connect"
	"github.com/decom-project/decom/plan"
	"github.com/decom-project/decom/starter"
)

// service is the deletion service for callers who are not trusted. Each method
// authorizes its call before it hands it on.
type service struct{ Options }

func denied(format string, args ...any) error {
	return starter.Mark(starter.ErrDenied, fmt.Errorf(format, args...))
}

// authorize insists on one of the roles. It goes by the id alone, which is the
// resolved target, so that a refusal does not tell whether the deletion exists.
func authorize(ctx context.Context, id string, anyOf ...access.Role) error {
	who := principal(ctx)
	if slices.ContainsFunc(anyOf, func(role access.Role) bool { return who.May(role, plan.SubjectOfID(id)) }) {
		return nil
	}
	return denied("%s does not have the role %s on %.300q", who.Name, anyOf[0], id)
}

// authorizeIncludes keeps a grant on some names from reaching the rest of the
// account: an included id may be any cluster's stack or volume.
func authorizeIncludes(ctx context.Context, id string, options *pb.Options) error {
	who := principal(ctx)
	switch subject := plan.SubjectOfID(id); {
	case len(options.GetInclude()) == 0:
	case !who.MayInWholePlace(access.Requester, subject):
		return denied("include can name anything in %s %.40q, and %s may delete only some of its clusters", subject.Realm, subject.Place, who.Name)
	case subject.Realm == plan.Manager && (!who.MayEverywhere(access.Requester, plan.Account) || !who.MayEverywhere(access.Requester, plan.Project)):
		return denied("include can name anything in the cluster's cloud, and %s does not have all accounts and projects", who.Name)
	}
	return nil
}

// caller is the record of who is calling. A request may not bring its own, or
// ask to be attended: that would tie the deletion to a queue that no server polls.
func (s service) caller(ctx context.Context, claimed *pb.Caller, attended bool) (*pb.Caller, error) {
	if claimed != nil || attended {
		return nil, starter.Mark(starter.ErrInvalid, errors.New("only the server sets the fields caller and attended"))
	}
	return &pb.Caller{Name: principal(ctx).Name, Served: true, NeedsSecondPerson: s.SecondPerson, Webhooks: s.Webhooks}, nil
}

// authorizeOwnApproval is for a create or an amendment that carries its own approval.
func (s service) authorizeOwnApproval(ctx context.Context, id string, approved bool) error {
	switch {
	case !approved:
		return nil
	case s.SecondPerson:
		return denied("this server needs a second person's approval; ask without approving, and have someone else approve %s", id)
	default:
		return authorize(ctx, id, access.Approver)
	}
}

// admit resolves a request's target and authorizes the request on it.
func (s service) admit(ctx context.Context, asked *pb.Request) (admitted *pb.Request, id string, err error) {
	caller, err := s.caller(ctx, asked.GetCaller(), asked.GetAttended())
	if err != nil {
		return nil, "", err
	}
	target, err := plan.TargetOf(asked)
	if err := errors.Join(err, plan.ValidateOptions(asked.GetOptions())); err != nil {
		return nil, "", starter.Mark(starter.ErrInvalid, err)
	}
	// Resolving uses the server's credentials, so what is known is checked first.
	if who, subject := principal(ctx), plan.SubjectOf(target); !who.MayFindOut(access.Requester, subject) {
		return nil, "", denied("%s does not have the role %s on %s in %s",
			who.Name, access.Requester, cmp.Or(subject.Name, "every cluster"), cmp.Or(subject.Place, "any "+string(subject.Realm)))
	}
	resolved, err := s.Resolve(ctx, target)
	if err != nil {
		return nil, "", starter.Mark(starter.ErrRefused, fmt.Errorf("the server cannot reach the target: %w", err))
	}
	if target, err = s.Deletions.Recall(ctx, target, resolved, s.Resolve); err != nil {
		return nil, "", err
	}
	if id, err = plan.ID(target); err != nil {
		return nil, "", err
	}
	admitted = plan.RequestFor(target)
	admitted.Options, admitted.Caller = asked.GetOptions(), caller
	return admitted, id, cmp.Or(authorize(ctx, id, access.Requester), authorizeIncludes(ctx, id, asked.GetOptions()))
}

func (s service) Plan(ctx context.Context, in *pb.PlanRequest) (*pb.PlanResponse, error) {
	request, _, err := s.admit(ctx, in.GetRequest())
	if err != nil {
		return nil, err
	}
	// With an id of their choosing a caller could join someone else's plan.
	return s.Deletions.Plan(ctx, &pb.PlanRequest{Request: request, RequestId: rand.Text()})
}

func (s service) Create(ctx context.Context, in *pb.CreateRequest) (*pb.CreateResponse, error) {
	request, id, err := s.admit(ctx, in.GetRequest())
	if err != nil {
		return nil, err
	}
	request.Approved, request.Schedule = in.GetRequest().GetApproved(), in.GetRequest().GetSchedule()
	request.SelectedBy = in.GetRequest().GetSelectedBy()
	if err := s.authorizeOwnApproval(ctx, id, request.GetApproved()); err != nil {
		return nil, err
	}
	return s.Deletions.Create(ctx, &pb.CreateRequest{Request: request, RequestId: in.GetRequestId(), LeaveOpen: in.GetLeaveOpen()})
}

func (s service) Approve(ctx context.Context, in *pb.ApproveRequest) (*pb.ApproveResponse, error) {
	caller, err := s.caller(ctx, in.GetApproval().GetCaller(), false)
	if err := cmp.Or(authorize(ctx, in.GetId(), access.Approver), err); err != nil {
		return nil, err
	}
	return s.Deletions.Approve(ctx, &pb.ApproveRequest{Id: in.GetId(), Approval: &pb.Approval{Revision: in.GetApproval().GetRevision(), Caller: caller}})
}

func (s service) Amend(ctx context.Context, in *pb.AmendRequest) (*pb.AmendResponse, error) {
	id, asked := in.GetId(), in.GetAmendment()
	caller, err := s.caller(ctx, asked.GetCaller(), asked.GetAttended())
	if err := cmp.Or(authorize(ctx, id, access.Requester), authorizeIncludes(ctx, id, asked.GetOptions()), s.authorizeOwnApproval(ctx, id, asked.GetApproved()), err); err != nil {
		return nil, err
	}
	return s.Deletions.Amend(ctx, &pb.AmendRequest{Id: id, Amendment: &pb.Amendment{
		Options: asked.GetOptions(), Approved: asked.GetApproved(), Caller: caller, Schedule: asked.GetSchedule(),
	}})
}

func (s service) Cancel(ctx context.Context, in *pb.CancelRequest) (*pb.CancelResponse, error) {
	caller, err := s.caller(ctx, in.GetCaller(), false)
	if err := cmp.Or(authorize(ctx, in.GetId(), access.Requester, access.Approver), err); err != nil {
		return nil, err
	}
	return s.Deletions.Cancel(ctx, &pb.CancelRequest{Id: in.GetId(), Caller: caller})
}

func (s service) Get(ctx context.Context, in *pb.GetRequest) (*pb.GetResponse, error) {
	if err := authorize(ctx, in.GetId(), access.Viewer); err != nil {
		return nil, err
	}
	return s.Deletions.View(ctx, in)
}

func (s service) Wait(ctx context.Context, in *pb.WaitRequest) (*pb.WaitResponse, error) {
	if err := authorize(ctx, in.GetId(), access.Viewer); err != nil {
		return nil, err
	}
	return s.Deletions.Wait(ctx, in)
}

func (s service) Watch(ctx context.Context, in *pb.WatchRequest, stream decomv1connect.DeletionServiceWatchServerStream) error {
	if err := authorize(ctx, in.GetId(), access.Viewer); err != nil {
		return err
	}
	return s.Deletions.Watch(ctx, in, stream.Send)
}

func (s service) Resources(ctx context.Context, in *pb.ResourcesRequest) (*pb.ResourcesResponse, error) {
	if err := authorize(ctx, in.GetId(), access.Viewer); err != nil {
		return nil, err
	}
	return s.Deletions.Resources(ctx, in)
}

func (s service) List(ctx context.Context, in *pb.ListRequest) (*pb.ListResponse, error) {
	return s.Deletions.ListVisible(ctx, in, func(id string) bool { return authorize(ctx, id, access.Viewer) == nil })
}
