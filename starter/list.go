package starter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"path"
	"slices"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/protobuf/proto"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
	"github.com/decom-project/decom/workflows"
)

const (
	defaultPageSize, maxPageSize = 100, 1000
	// A filter that little passes gets a short page rather than a slow one.
	maxReadsPerPage = 20
	// A page with more open deletions than this takes the index's word for those that a server drives.
	mostDescribed = 16
)

func pageSize(asked int32) int { return min(cmp.Or(max(int(asked), 0), defaultPageSize), maxPageSize) }

// List returns a page of deletions without their resources. It needs no worker, and so resumes none.
func (s *Service) List(ctx context.Context, in *pb.ListRequest) (*pb.ListResponse, error) {
	return s.ListVisible(ctx, in, func(string) bool { return true })
}

// ListVisible is List for a caller who may see only some ids. It filters on ids
// and memos, because not every Temporal has decom's search attributes.
func (s *Service) ListVisible(ctx context.Context, in *pb.ListRequest, visible func(id string) bool) (*pb.ListResponse, error) {
	pattern := cmp.Or(in.GetName(), "*")
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, Mark(ErrInvalid, fmt.Errorf("%.120q is not a pattern of names", pattern))
	}
	query := "WorkflowType = '" + workflows.DeleteWorkflow + "' AND ExecutionStatus != 'ContinuedAsNew'"
	if in.GetOpen() {
		query += " AND ExecutionStatus = 'Running'"
	}
	token, err := unseal(in.GetPageToken())
	if err != nil {
		return nil, err
	}
	out, size := &pb.ListResponse{}, pageSize(in.GetPageSize())
	paused := map[string]bool{}
	for range maxReadsPerPage {
		page, err := s.client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{
			Query: query, PageSize: int32(size - len(out.GetDeletions())), NextPageToken: token,
		})
		if err != nil {
			return nil, err
		}
		few := len(slices.DeleteFunc(slices.Clone(page.GetExecutions()), closed)) <= mostDescribed
		for _, r := range page.GetExecutions() {
			id := r.GetExecution().GetWorkflowId()
			if subject := plan.SubjectOfID(id); !subject.Fits(pattern) || !inPlace(subject, in) || !visible(id) {
				continue
			}
			d, err := s.listed(ctx, r, few, paused)
			if err != nil {
				return nil, err
			}
			if (len(in.GetStates()) == 0 || slices.Contains(in.GetStates(), d.GetState())) && (!in.GetOpen() || !Ended(d)) {
				out.Deletions = append(out.Deletions, d)
			}
		}
		if token = page.GetNextPageToken(); len(token) == 0 || len(out.GetDeletions()) >= size {
			break
		}
	}
	out.NextPageToken = seal(token)
	return out, nil
}

func inPlace(subject plan.Subject, in *pb.ListRequest) bool {
	within := func(realm plan.Realm, place string) bool {
		return place == "" || subject.Realm == realm && subject.Place == place
	}
	return within(plan.Account, in.GetAccount()) && within(plan.Project, in.GetProject()) && within(plan.Manager, in.GetManager())
}

// seal adds a checksum to a page token. Temporal takes a damaged one for an outage, and retries it.
func seal(token []byte) []byte {
	if len(token) == 0 {
		return nil
	}
	return binary.BigEndian.AppendUint32(slices.Clone(token), crc32.ChecksumIEEE(token))
}

func unseal(sealed []byte) ([]byte, error) {
	token := sealed[:max(len(sealed)-crc32.Size, 0)]
	if !bytes.Equal(seal(token), sealed) {
		return nil, Mark(ErrInvalid, errors.New("the page token is not one that a list gave"))
	}
	return token, nil
}

func closed(r *run) bool { return !open(r) }

// listed asks once about each task queue, and keeps the answer in paused.
func (s *Service) listed(ctx context.Context, r *run, few bool, paused map[string]bool) (*pb.Deletion, error) {
	d, err := summaryOf(r)
	// The index lags, most of all when a command exits the moment that its deletion ends.
	if err == nil && open(r) && (few || d.GetAttended()) {
		if r, err = s.describe(ctx, r.GetExecution().GetWorkflowId(), r.GetExecution().GetRunId()); err == nil {
			d, err = summaryOf(r)
		}
	}
	if err != nil || Ended(d) {
		return d, err
	}
	var known bool
	if d.Paused, known = paused[queueOf(d)]; !known {
		err = s.notePause(ctx, d)
		paused[queueOf(d)] = d.GetPaused()
	}
	return d, err
}

// Resources returns a page of a deletion's resources. The token is the last
// key, so resources that are found between two pages shift nothing.
func (s *Service) Resources(ctx context.Context, in *pb.ResourcesRequest) (*pb.ResourcesResponse, error) {
	got, err := s.View(ctx, &pb.GetRequest{Id: in.GetId()})
	if err != nil {
		return nil, err
	}
	rest := slices.DeleteFunc(got.GetDeletion().GetResources(), func(r *pb.Resource) bool { return r.GetKey() <= string(in.GetPageToken()) })
	page := &pb.ResourcesResponse{Resources: rest}
	if size := pageSize(in.GetPageSize()); len(rest) > size {
		page.Resources, page.NextPageToken = rest[:size], []byte(rest[size-1].GetKey())
	}
	return proto.CloneOf(page), nil
}

// AllPages gathers every page that list gives for a request.
func AllPages(ctx context.Context, list func(context.Context, *pb.ListRequest) (*pb.ListResponse, error), in *pb.ListRequest) ([]*pb.Deletion, error) {
	var all []*pb.Deletion
	for in.PageSize = maxPageSize; ; {
		page, err := list(ctx, in)
		all = append(all, page.GetDeletions()...)
		if in.PageToken = page.GetNextPageToken(); len(in.GetPageToken()) == 0 {
			return all, err
		}
	}
}
