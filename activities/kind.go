// Package activities is the contract between decom's engine and the kinds of
// resource, and the code that they all share: one scan, and one runner that
// deletes and waits. The kinds themselves are in the packages below it.
package activities

import (
	"context"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// Kind is one kind of resource. Its functions must be safe to run twice, and
// beside an attempt of their own that has timed out.
type Kind struct {
	plan.Kind

	// Find returns the resources that exist now, each with its evidence, if it
	// has any, and with what it holds. The planner decides their fates.
	Find func(context.Context, *Scan) ([]*pb.Resource, error)
	// Observe asks by id which of the resources remain. Only one that is absent
	// from an error-free answer is gone.
	Observe func(context.Context, []*pb.Resource) (Sightings, error)
	// Delete asks once for a deletion, without waiting for it. It looks for
	// dependents first, so that the cloud has nothing to refuse.
	Delete func(context.Context, *pb.Resource) error
	// DeleteMany, if set, is Delete for up to Batch resources in one call. If it fails, each is asked for singly.
	DeleteMany func(context.Context, []*pb.Resource) error
	Batch      int
	// Undo reverses Delete, for kinds with an UndoActivity.
	Undo func(context.Context, *pb.Resource) error

	// Doing says in the progress what Delete does, if that is not to delete something.
	Doing string
	// Stake says what may be lost if the kind cannot be read and is skipped, where that is more than its own resources.
	Stake string
	// Patience is how long the runner waits before it says that a person should look.
	Patience time.Duration
	Effort   Effort
	// Linger is how long a resource must stay away to count as gone, for a kind
	// that its service brings back.
	Linger time.Duration
	// Stir is called whenever something that a step watches has gone, or is being deleted.
	Stir func()
	// LeavesNothing is true of a resource whose going frees and leaks nothing, though its kind asks for a rescan.
	LeavesNothing func(*pb.Resource) bool
	// Needs names the permissions that Delete uses, and on what, where the cloud can be asked.
	Needs func(*pb.Resource) (actions []string, resource string)
}

// The stakes that kinds of several clouds have.
const (
	StopsHalfway   = "a missing permission stops the deletion halfway"
	HarmsANamesake = "what goes belongs to a live cluster of this name"
)

// Effort is what happens when a resource will not go.
type Effort int

const (
	// Required resources block.
	Required Effort = iota
	// TimeLimited ones count as done when patience runs out, and block on an error.
	TimeLimited
	// Optional ones never block. They only make the rest go more smoothly.
	Optional
)

// Sightings are the resources that remain, by key.
type Sightings map[string]Sighting

// Sighting is the state of a resource that still exists. The zero value is one
// that can be deleted now.
type Sighting struct {
	// Busy is what the cloud is doing that time will finish, deletion included.
	Busy string
	// Frees, with Busy, says that the deletion has got far enough for a new plan to let more go.
	Frees bool
	// Failure is why the cloud gave up on the last deletion.
	Failure string
	// Over says how it ended, where that is worth a line in the receipt. It counts as gone.
	Over string
	// Protected says that it has the protect tag, which may be newer than the plan.
	Protected bool
}

// Passing is Busy for a resource in a state, as its cloud spells it, that time will end.
func Passing(state string) string {
	if strings.EqualFold(state, "deleting") {
		return "its deletion to end"
	}
	return "it to leave the state " + state
}

// Target is one kind of target, such as EKS.
type Target interface {
	// Resolve fills in what a target leaves to the credentials and settings, and fails if they cannot reach it.
	Resolve(context.Context, *pb.Target) (*pb.Target, error)
	// Identify pins the incarnation that the input names.
	Identify(context.Context, *pb.IdentifyInput) (*pb.Identity, error)
	// Open binds the target's kinds to an incarnation, for one scan or one step.
	Open(context.Context, *pb.Identity, *pb.Options) (*Session, error)
	// Classify turns an error of the target's services into an *Error.
	Classify(error) *Error
}

// Session is a target's kinds, bound to one incarnation.
type Session struct {
	Kinds []Kind
	// Check runs at the end of each scan until the first step starts. It
	// returns what must be settled before anything is touched.
	Check func(context.Context, *Scan, []*pb.Resource) []*pb.Blocker
	// Guard runs just before each round of deletes, however old the plan is.
	Guard func(context.Context) error
	// NotFound runs when a scan finds nothing. It says where decom looked, or
	// returns "" if the target is known to have been there once.
	NotFound func(context.Context) (string, error)
	// Announce, if set, gets the news of a deletion that has begun. It must not block.
	Announce func(context.Context, News)
}

// forStep keeps only what a running step needs. All the kinds are some 30 KB, for each of thousands of steps.
func (s *Session) forStep(watched []*pb.Resource) *Session {
	step := &Session{Guard: s.Guard, Announce: s.Announce}
	for _, kind := range s.Kinds {
		if slices.ContainsFunc(watched, func(r *pb.Resource) bool { return r.GetKind() == kind.Name }) {
			step.Kinds = append(step.Kinds, kind)
		}
	}
	return step
}

// Retry is a retry policy: the first and the slowest pause, and how many
// attempts end in a blocker. The scan adds the timeout, from the kind's patience.
func Retry(first, slowest time.Duration, attempts int32) *pb.Policy {
	return &pb.Policy{FirstRetry: durationpb.New(first), SlowestRetry: durationpb.New(slowest), Attempts: attempts}
}

// NewResource is a resource with no evidence yet.
func NewResource(kind, id, name string) *pb.Resource {
	return &pb.Resource{
		Key: plan.Key(kind, id), Kind: kind, Id: id, Name: name,
		Claim: &pb.Claim{Facts: map[string]string{}},
	}
}

// Fact is a value that a kind recorded about r.
func Fact(r *pb.Resource, name string) string { return r.GetClaim().GetFacts()[name] }

// AssumePresent is Observe for a kind that decom lists and never deletes.
func AssumePresent(_ context.Context, resources []*pb.Resource) (Sightings, error) {
	sightings := Sightings{}
	for _, r := range resources {
		sightings[r.GetKey()] = Sighting{}
	}
	return sightings, nil
}
