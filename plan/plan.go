// Package plan turns what the kinds found into a decision: the fate of each
// resource, the graph of steps, and what blocks them. It is pure: no I/O, no
// clock, no Temporal and no knowledge of any cloud's resources.
package plan

import (
	"cmp"
	"slices"
	"time"

	pb "github.com/decom-project/decom/api/decom/v1"
)

// Kind is what the planner knows about a kind of resource.
type Kind struct {
	Name string
	// Activity deletes resources of this kind. Without one, they go only with a parent.
	Activity string
	// UndoActivity reverses Activity when a deletion is cancelled.
	UndoActivity string
	Policy       *pb.Policy
	Typical      time.Duration
	// Serial kinds go one at a time.
	Serial bool
	// Rescan kinds take parts along or leave things behind, so a scan follows
	// each one that goes, even if it goes with a parent.
	Rescan bool
	// Numerous kinds are not watched one by one when they go with a parent.
	Numerous bool
	// Early preparations run at once, rather than just before their subject goes.
	Early bool
	// Safeguard preparations prevent a loss, so no manager is asked before them.
	Safeguard bool
	// Anchor kinds hold the evidence for others, as a target does, so they and their manager go as late.
	Anchor bool
	// Before names the kinds whose resources wait for all of this kind.
	Before []string
	// MayHold names more kinds that wait while this one cannot be read.
	MayHold []string
	// Vital kinds hold up every other kind while they cannot be read.
	Vital bool
	// Gate kinds look for a reason to touch nothing, so they do likewise, but can be skipped.
	Gate bool
}

// Input is everything that one scan knows.
type Input struct {
	Kinds []Kind
	// Resources includes those that are gone.
	Resources []*pb.Resource
	// Unread names the kinds whose read failed. They are unknown, never empty.
	Unread  []string
	Options *pb.Options
}

// Plan is the decision.
type Plan struct {
	// Resources are the input's, with their fates set, less those that do not matter.
	Resources []*pb.Resource
	// Steps delete everything that no blocker holds up.
	Steps    []*pb.Step
	Blockers []*pb.Blocker
	// Unmatched are the ids and kinds in the options that name nothing.
	Unmatched []string
}

// Build decides. It sets Fate and Reason on the input's resources.
func Build(in Input) Plan {
	p := newPlanner(in)
	p.applyKeeps()
	p.assignFates()
	p.findBlockers()
	p.goAroundStuckParents()
	steps := p.steps()
	unmatched := p.unmatched(in)
	return Plan{Resources: p.listed(in), Steps: steps, Blockers: p.blockers, Unmatched: unmatched}
}

// Key is the key of the resource of a kind with a cloud id.
func Key(kind, id string) string { return kind + "/" + id }

// Doomed reports whether the plan has r go, on its own or with a parent.
func Doomed(r *pb.Resource) bool {
	return r.GetFate() == pb.Fate_FATE_DELETE || r.GetFate() == pb.Fate_FATE_WITH_PARENT
}

// Gone reports whether r was seen to go.
func Gone(r *pb.Resource) bool { return r.GetStatus() == pb.Status_STATUS_GONE }

// Remains reports whether r has to go and has not.
func Remains(r *pb.Resource) bool { return Doomed(r) && !Gone(r) }

// Label names r in a message.
func Label(r *pb.Resource) string {
	return r.GetKind() + " " + cmp.Or(r.GetName(), r.GetId())
}

// Handle is the shortest id by which options can name r.
func Handle(r *pb.Resource) string { return cmp.Or(r.GetClaim().GetAlias(), r.GetId()) }

// node is a resource that still exists.
type node struct {
	*pb.Resource
	kind     Kind
	rank     int // of its kind, in the target's list
	parent   *node
	subject  *node // what it prepares
	onlyWith *node
	leftTo   *node
	after    []*node
	children []*node
	holds    []*node
	holders  []*node
	bound    []*node // those that go only with it
	// doneFor has the kinds of its preparations that are over.
	doneFor []string

	keptBecause string
	apart       bool // it goes, or stays, without its parent
	blocked     bool
}

type planner struct {
	options  *pb.Options
	nodes    []*node // sorted by key, so that a plan is the same each time
	unread   []Kind
	anchored bool // something is, or was, provably the cluster's
	blockers []*pb.Blocker
}

func newPlanner(in Input) *planner {
	p := &planner{options: in.Options}
	ranks := map[string]int{}
	for rank, kind := range in.Kinds {
		ranks[kind.Name] = rank
		if slices.Contains(in.Unread, kind.Name) {
			p.unread = append(p.unread, kind)
		}
	}
	byKey := map[string]*node{}
	for _, r := range in.Resources {
		p.anchored = p.anchored || Owned(r)
		if Gone(r) {
			continue
		}
		n := &node{Resource: r, kind: Kind{Name: r.GetKind()}}
		if rank, known := ranks[r.GetKind()]; known {
			n.kind, n.rank = in.Kinds[rank], rank
		}
		byKey[r.GetKey()] = n
		p.nodes = append(p.nodes, n)
	}
	for _, r := range in.Resources {
		if subject := byKey[r.GetClaim().GetPrepares()]; subject != nil && Gone(r) {
			subject.doneFor = append(subject.doneFor, r.GetKind())
		}
	}
	slices.SortFunc(p.nodes, func(a, b *node) int { return cmp.Compare(a.GetKey(), b.GetKey()) })
	for _, n := range p.nodes {
		n.subject, n.leftTo = byKey[n.GetClaim().GetPrepares()], byKey[n.GetClaim().GetLeftTo()]
		if n.leftTo == nil && n.Claim != nil {
			n.Claim.LeftTo = ""
		}
		if n.onlyWith = byKey[n.GetClaim().GetOnlyWith()]; n.onlyWith != nil {
			n.onlyWith.bound = append(n.onlyWith.bound, n)
		}
		for _, key := range n.GetClaim().GetAfter() {
			if first := byKey[key]; first != nil {
				n.after = append(n.after, first)
			}
		}
		if parent := byKey[n.GetParent()]; parent != nil && Owned(parent.Resource) {
			n.parent = parent
			parent.children = append(parent.children, n)
		}
		for _, key := range n.GetClaim().GetHolds() {
			if held := byKey[key]; held != nil && held != n {
				n.holds = append(n.holds, held)
				held.holders = append(held.holders, n)
			}
		}
	}
	return p
}

func (n *node) preparation() bool { return n.GetClaim().GetPrepares() != "" }

// watched reports whether n's going is observed for itself, even with a parent.
func (n *node) watched() bool { return n.kind.Rescan && !n.kind.Numerous }

// root is the resource whose step takes n away.
func (n *node) root() *node {
	for n.GetFate() == pb.Fate_FATE_WITH_PARENT {
		n = n.parent
	}
	return n
}

// listed leaves out bystanders that are in nobody's way, and preparations for
// things that are not going.
func (p *planner) listed(in Input) []*pb.Resource {
	var listed []*pb.Resource
	for _, r := range in.Resources {
		if Gone(r) {
			listed = append(listed, r)
		}
	}
	for _, n := range p.nodes {
		inTheWay := slices.ContainsFunc(n.holds, func(held *node) bool { return Owned(held.Resource) })
		switch {
		case Doomed(n.Resource):
		case n.preparation():
			if !slices.Contains(p.options.GetKeep(), n.GetId()) {
				continue
			}
		case n.GetClaim().GetBystander() && !inTheWay && !NamedToKeep(p.options, n.Resource):
			continue
		}
		listed = append(listed, n.Resource)
	}
	return listed
}
