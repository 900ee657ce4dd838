package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// timeoutMargin lets a runner that is out of patience say why before Temporal times it out.
const timeoutMargin = 10 * time.Minute

// mostNamed bounds a notice.
const mostNamed = 20

// wholeTarget stands for a kind in errors that are about no one kind.
var wholeTarget = Kind{Name: "cluster", Vital: true}

// run reads every kind, has the planner decide, and returns what has changed.
func (s *Scan) run(ctx context.Context) (*pb.ScanResult, error) {
	session, err := s.target.Open(ctx, s.in.GetIdentity(), s.in.GetOptions())
	if err != nil {
		return &pb.ScanResult{Blockers: []*pb.Blocker{s.unreadable(wholeTarget, err)}}, nil
	}
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	size := sizeLimit{started: s.started, exceeded: stopReading}
	input, blockers := s.findAll(reading, session.Kinds, &size)
	if err := size.check(int(size.owned.Load())); err != nil {
		return nil, err
	}
	decided := plan.Build(input)
	if err := size.checkPlan(decided.Resources); err != nil {
		return nil, err
	}
	s.noticeLost(decided.Resources)
	s.blockIfProtectedWouldGo(decided.Resources)
	result := s.differences(decided.Resources)
	result.Steps, result.Unmatched = decided.Steps, decided.Unmatched
	slices.SortFunc(s.blockers, func(a, b *pb.Blocker) int { return strings.Compare(a.GetMessage(), b.GetMessage()) })
	blockers = slices.Concat(s.blockers, blockers, decided.Blockers, s.keptTooLate(ctx, session.Kinds, decided.Resources))

	traced := slices.ContainsFunc(decided.Resources, plan.Owned)
	switch {
	case !traced && len(blockers) == 0:
		// Most kinds are read only near the cluster, so these may still exist.
		for _, id := range plan.IncludedInVain(s.in.GetOptions(), decided.Resources) {
			s.Unchecked("--include %s: it has gone, or nothing is left that leads to it", id)
		}
		if result.NotFound, err = session.NotFound(ctx); err != nil {
			blockers = append(blockers, s.unreadable(wholeTarget, err))
		}
	case !s.started && slices.ContainsFunc(decided.Resources, plan.Remains):
		if err := session.Guard(ctx); err != nil && !plan.StopsEverything(blockers) {
			blockers = append(blockers, s.unreadable(wholeTarget, err))
		}
		blockers = append(blockers, session.Check(ctx, s, decided.Resources)...)
	}
	result.Blockers = blockers
	if s.started && !s.transient {
		session.announceBlocked(ctx, blockers)
	}
	slices.Sort(s.unchecked)
	slices.Sort(s.notices)
	result.Unchecked, result.Notice = s.unchecked, strings.Join(s.notices, " ")
	return result, nil
}

// noticeLost keeps a receipt from passing over what was to stay and has gone. A cloud's own delete may take such things.
func (s *Scan) noticeLost(resources []*pb.Resource) {
	var lost []string
	for _, r := range resources {
		if s.started && plan.Gone(r) && r.GetFate() == pb.Fate_FATE_KEEP && r.GetStartedAt() == nil && r.GetClaim().GetPrepares() == "" {
			lost = append(lost, r.GetKind()+" "+plan.Handle(r))
		}
	}
	if len(lost) > mostNamed {
		lost = append(lost[:mostNamed], fmt.Sprintf("and %d more", len(lost)-mostNamed))
	}
	if len(lost) > 0 {
		s.Notice("The cloud or someone else has deleted what was to stay: " + strings.Join(lost, ", ") + ".")
	}
}

// keptTooLate stops a receipt from calling something kept while the cloud is still deleting it.
func (s *Scan) keptTooLate(ctx context.Context, kinds []Kind, resources []*pb.Resource) []*pb.Blocker {
	var blockers []*pb.Blocker
	for _, kind := range kinds {
		for _, r := range resources {
			if r.GetKind() != kind.Name || plan.Doomed(r) || plan.Gone(r) || r.GetStartedAt() == nil {
				continue
			}
			sightings, err := kind.Observe(ctx, []*pb.Resource{r})
			if err != nil {
				blockers = append(blockers, s.unreadable(kind, err))
			} else if busy := sightings[r.GetKey()].Busy; busy != "" {
				blockers = append(blockers, &pb.Blocker{
					Resource: r.GetKey(), Remedy: "that cannot be stopped; let it end",
					Message: "it may be too late to keep " + plan.Label(r) + ": its deletion had begun, and is waiting for " + busy,
				})
			}
		}
	}
	return blockers
}

func (s *Scan) findAll(ctx context.Context, kinds []Kind, size *sizeLimit) (plan.Input, []*pb.Blocker) {
	for _, kind := range kinds {
		s.finds[kind.Name] = sync.OnceValue(func() finding {
			found := s.find(ctx, kind)
			size.add(found.present)
			return found
		})
	}
	for _, find := range s.finds {
		go find()
	}
	input := plan.Input{Options: s.in.GetOptions()}
	var blockers []*pb.Blocker
	for _, kind := range kinds {
		if kind.Policy != nil {
			kind.Policy.Timeout = durationpb.New(kind.Patience + timeoutMargin)
		}
		found := s.finds[kind.Name]()
		input.Kinds = append(input.Kinds, kind.Kind)
		input.Resources = slices.Concat(input.Resources, found.present, found.gone)
		if found.err != nil {
			input.Unread = append(input.Unread, kind.Name)
			// Skipping a safeguard is no cure for another kind's failure, which has its own blocker.
			if _, inherited := errors.AsType[anothersError](found.err); !inherited {
				blockers = append(blockers, s.unreadable(kind, found.err))
			}
		}
	}
	return input, blockers
}

func (s *Scan) unreadable(kind Kind, err error) *pb.Blocker {
	problem := classify(s.target, err)
	s.transient = s.transient || problem.Class == Wait
	blocker := problem.Blocker("cannot read " + kind.Name + " resources")
	blocker.Cause = pb.Cause_CAUSE_UNREAD
	if !kind.Vital && !problem.General {
		blocker.Remedy = orElse(blocker.GetRemedy(), "go on without looking at that kind")
		if kind.Stake != "" {
			blocker.Remedy += ", at the risk that " + kind.Stake
		}
		blocker.Flags = []string{"--skip-kind", kind.Name}
	}
	// Once work has begun, expired credentials cost time, not the approval.
	blocker.StopsEverything = (kind.Vital || kind.Gate) && !s.started
	return blocker
}

func orElse(remedy, other string) string {
	if remedy == "" {
		return other
	}
	return remedy + ", or " + other
}

// find reads one kind, then asks by id about each recorded resource that the
// read no longer shows: a listing may be stale, or blind once its anchor has gone.
func (s *Scan) find(ctx context.Context, kind Kind) finding {
	var record finding
	for _, r := range s.ofKind[kind.Name] {
		if r = proto.CloneOf(r); plan.Gone(r) {
			record.gone = append(record.gone, r)
		} else {
			record.present = append(record.present, r)
		}
	}
	// A skipped kind is still read if it can be: what it finds keeps other things safe.
	skipped := !kind.Vital && slices.Contains(s.in.GetOptions().GetSkipKinds(), kind.Name)
	if skipped {
		s.Unchecked("%s resources: skipped with --skip-kind", kind.Name)
	}
	unread := func(err error) finding {
		if skipped {
			return finding{gone: record.gone, waived: true}
		}
		record.err = err
		return record
	}
	found, err := kind.Find(ctx, s)
	if err != nil {
		return unread(err)
	}

	var result finding
	seen := map[string]bool{}
	for _, r := range found {
		if !seen[r.GetKey()] {
			seen[r.GetKey()], r.Claim.Doing = true, kind.Doing
			result.present = append(result.present, s.update(r))
		}
	}
	var doubtful []*pb.Resource
	for _, r := range slices.Concat(record.present, record.gone) {
		preparation := r.GetClaim().GetPrepares() != ""
		switch {
		case seen[r.GetKey()]:
		case plan.Gone(r) && (!s.in.GetVerify() || preparation || kind.Activity == ""):
			result.gone = append(result.gone, r)
		case preparation && (r.GetStartedAt() != nil || r.GetFate() == pb.Fate_FATE_WITH_PARENT):
			r.Status = pb.Status_STATUS_GONE
			result.gone = append(result.gone, r)
		case !preparation && plan.Owned(r):
			doubtful = append(doubtful, r)
		}
	}
	if len(doubtful) == 0 {
		return result
	}
	sightings, err := kind.Observe(ctx, doubtful)
	if err != nil {
		return unread(err)
	}
	for _, r := range doubtful {
		if seen, remains := sightings[r.GetKey()]; remains && seen.Over == "" {
			result.present = append(result.present, s.update(r))
		} else {
			r.Status = pb.Status_STATUS_GONE
			result.gone = append(result.gone, r)
		}
	}
	return result
}

// update gives a resource that exists the progress that the record has for it.
func (s *Scan) update(r *pb.Resource) *pb.Resource {
	r.Claim.Late = s.Late(r.GetKey())
	plan.Vouch(r, s.in.GetOptions())
	r.Status = pb.Status_STATUS_PRESENT
	if old := s.recorded[r.GetKey()]; old != nil {
		r.Detail, r.StartedAt, r.GoneAt, r.WaitedFor = old.GetDetail(), old.GetStartedAt(), old.GetGoneAt(), old.GetWaitedFor()
		if !plan.Gone(old) {
			r.Status = old.GetStatus()
		}
	}
	return r
}

// differences keeps a rescan's result small. It leaves an unchanged status
// unset, because steps that ran beside the scan may have moved it on.
func (s *Scan) differences(resources []*pb.Resource) *pb.ScanResult {
	result := &pb.ScanResult{}
	listed := map[string]bool{}
	for _, r := range resources {
		listed[r.GetKey()] = true
		old := s.recorded[r.GetKey()]
		if proto.Equal(old, r) {
			continue
		}
		if r = proto.CloneOf(r); r.GetStatus() == old.GetStatus() {
			r.Status = pb.Status_STATUS_UNSPECIFIED
		}
		result.Changed = append(result.Changed, r)
	}
	for _, r := range s.in.GetRecorded() {
		if !listed[r.GetKey()] {
			result.Dropped = append(result.Dropped, r.GetKey())
		}
	}
	return result
}
