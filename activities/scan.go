package activities

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// Scan is one pass over all kinds, as their Find functions see it.
type Scan struct {
	target   Target
	in       *pb.ScanInput
	recorded map[string]*pb.Resource
	ofKind   map[string][]*pb.Resource
	started  bool
	refused  bool
	finds    map[string]func() finding

	// transient says that a read failed in a way that time may fix.
	transient bool
	// last says that this pass will not be repeated for that.
	last bool

	mu        sync.Mutex
	unchecked []string
	notices   []string
	blockers  []*pb.Blocker
	// protected names something that has the protect tag, by the key of what would take it along.
	protected map[string]string
}

// finding is what a scan learned of one kind.
type finding struct {
	present []*pb.Resource
	gone    []*pb.Resource
	err     error
	// waived says that the read failed, and that the user has skipped the kind.
	waived bool
}

func newScan(target Target, in *pb.ScanInput, last bool) *Scan {
	s := &Scan{target: target, in: in, last: last, recorded: map[string]*pb.Resource{}, ofKind: map[string][]*pb.Resource{}, finds: map[string]func() finding{}}
	s.protected = map[string]string{}
	for _, r := range in.GetRecorded() {
		s.recorded[r.GetKey()], s.ofKind[r.GetKind()] = r, append(s.ofKind[r.GetKind()], r)
		s.started = s.started || r.GetStartedAt() != nil
		s.refused = s.refused || r.GetStatus() == pb.Status_STATUS_BLOCKED
	}
	return s
}

// Of waits for the scan of other kinds and returns their resources. For a kind
// that could not be read it returns the record, so the caller must treat what
// it lacks as unproven. Kinds must not wait for each other in a circle.
func (s *Scan) Of(kinds ...string) []*pb.Resource {
	var resources []*pb.Resource
	for _, kind := range kinds {
		if find := s.finds[kind]; find != nil {
			resources = append(resources, find().present...)
		}
	}
	return resources
}

// Unknown reports whether a kind could not be read, with the cause unless the user has waived that.
func (s *Scan) Unknown(kind string) (bool, error) {
	found := s.finds[kind]()
	if found.err == nil {
		return found.waived, nil
	}
	return true, anothersError{found.err}
}

// anothersError is a kind's failure, as a kind that depends on it passes it on.
type anothersError struct{ error }

// Owned is Of, less what the cluster does not own.
func (s *Scan) Owned(kinds ...string) []*pb.Resource {
	return slices.DeleteFunc(s.Of(kinds...), func(r *pb.Resource) bool { return !plan.Owned(r) })
}

// Recorded is what earlier scans recorded under key, gone or not, or nil.
func (s *Scan) Recorded(key string) *pb.Resource { return s.recorded[key] }

// Unfinished is what earlier scans recorded and have not seen go.
func (s *Scan) Unfinished() []*pb.Resource {
	return slices.DeleteFunc(slices.Clone(s.in.GetRecorded()), plan.Gone)
}

// RecordedOf is Unfinished for one kind.
func (s *Scan) RecordedOf(kind string) []*pb.Resource {
	return slices.DeleteFunc(s.EverRecorded(kind), plan.Gone)
}

// EverRecorded is RecordedOf, with those that have gone.
func (s *Scan) EverRecorded(kind string) []*pb.Resource { return slices.Clone(s.ofKind[kind]) }

// EverOwned is what the cluster owns of these kinds, or was recorded to own
// before it went, by key.
func (s *Scan) EverOwned(kinds ...string) map[string]*pb.Resource {
	owned := map[string]*pb.Resource{}
	for _, kind := range kinds {
		for _, r := range s.ofKind[kind] {
			if plan.Owned(r) {
				owned[r.GetKey()] = r
			}
		}
	}
	for _, r := range s.Of(kinds...) {
		if delete(owned, r.GetKey()); plan.Owned(r) {
			owned[r.GetKey()] = r
		}
	}
	return owned
}

// First reports whether no earlier scan has recorded anything.
func (s *Scan) First() bool { return len(s.recorded) == 0 }

// Started reports whether any step has begun.
func (s *Scan) Started() bool { return s.started }

// Interim reports whether a kind may leave out what earlier scans have read. That is so only between
// the steps of a deletion that is under way: never for a plan or a verification, or after a pause or a failed read.
func (s *Scan) Interim() bool {
	return s.started && !s.in.GetResuming() && !s.in.GetVerify() && !s.in.GetIncomplete()
}

// Refused reports whether a step has given up on something that is still to go.
func (s *Scan) Refused() bool { return s.refused }

// OutOfPatience reports whether reads have been failing for too long to wait any more.
func (s *Scan) OutOfPatience() bool { return s.last }

// Late reports whether the resource with this key was first seen after a step
// began, which suggests that something is still making such resources.
func (s *Scan) Late(key string) bool {
	recorded := s.recorded[key]
	return recorded == nil && s.started || recorded.GetClaim().GetLate()
}

// WasUnchecked reports whether an earlier scan recorded a note that begins so.
func (s *Scan) WasUnchecked(prefix string) bool { return anyBegins(s.in.GetUnchecked(), prefix) }

// Missed reports whether the receipt will have a note that begins in one of these ways, given the reads that have ended.
func (s *Scan) Missed(prefixes ...string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return anyBegins(s.unchecked, prefix) || s.started && s.WasUnchecked(prefix) })
}

func anyBegins(notes []string, prefix string) bool {
	return slices.ContainsFunc(notes, func(note string) bool { return strings.HasPrefix(note, prefix) })
}

// Unchecked records, for the plan and the receipt, something that was not looked at.
func (s *Scan) Unchecked(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unchecked = append(s.unchecked, fmt.Sprintf(format, args...))
}

// Block records what must be settled and is about no resource.
func (s *Scan) Block(blockers ...*pb.Blocker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.blockers = append(s.blockers, blockers...)
}

// AskWhose keeps the deletion from ending until the user has said whether r, which nothing proves, is the cluster's.
// It returns r's new blocker, or nil if the user has said that it is.
func (s *Scan) AskWhose(r *pb.Resource, format string, args ...any) *pb.Blocker {
	if plan.Included(s.in.GetOptions(), r.GetId(), plan.Handle(r)) {
		return nil
	}
	r.Claim.Blocker = &pb.Blocker{
		Holder: r.GetId(), Message: fmt.Sprintf(format, args...),
		Remedy: "delete it too with --include, or keep it", Flags: []string{"--keep", r.GetId()},
	}
	return r.GetClaim().GetBlocker()
}

// Notice records something that a reader of the outcome must not miss.
func (s *Scan) Notice(notice string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notices = append(s.notices, notice)
}
