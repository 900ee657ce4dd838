package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/decom-project/decom/api/decom/v1"
)

type set map[*node]bool

// graph says what each step's resource waits for. A resource that goes with a
// parent has no step: its needs become its root's.
type graph struct {
	waitsFor map[*node]set // root → landmarks
	holdsUp  map[*node]set // root → roots that wait for it or for a part of it
}

// landmark is the nearest thing whose going is observed and implies that n has gone.
func (n *node) landmark() *node {
	for n.GetFate() == pb.Fate_FATE_WITH_PARENT && !n.watched() {
		n = n.parent
	}
	return n
}

func (g graph) order(first, then *node) {
	if Doomed(first.Resource) && Doomed(then.Resource) && first.root() != then.root() {
		g.waitsFor[then.root()][first.landmark()] = true
		g.holdsUp[first.root()][then.root()] = true
	}
}

// graph has only the edges without which a delete would be refused or unsafe.
func (p *planner) graph() graph {
	g := graph{waitsFor: map[*node]set{}, holdsUp: map[*node]set{}}
	byKind := map[string][]*node{}
	// prepared has the roots that have, or had, a preparation of their own.
	type preparation struct {
		kind string
		root *node
	}
	prepared := map[preparation]bool{}
	for _, n := range p.nodes {
		if !Doomed(n.Resource) {
			continue
		}
		byKind[n.GetKind()] = append(byKind[n.GetKind()], n)
		g.waitsFor[n.root()], g.holdsUp[n.root()] = set{}, set{}
		if n.subject != nil {
			prepared[preparation{n.GetKind(), n.subject.root()}] = true
		}
		for _, kind := range n.doneFor {
			prepared[preparation{kind, n.root()}] = true
		}
	}
	for _, n := range p.nodes {
		for _, held := range n.holds {
			g.order(n, held)
		}
		for _, first := range n.after {
			g.order(first, n)
		}
		if n.subject != nil && !n.GetClaim().GetOverlaps() {
			g.order(n, n.subject)
		}
		if n.apart && n.GetClaim().GetSeparable() {
			g.order(n, n.parent)
		}
		for _, kind := range n.kind.Before {
			for _, later := range byKind[kind] {
				// A node group waits for its own drain, not for every other's.
				if !prepared[preparation{n.GetKind(), later.root()}] {
					g.order(n, later)
				}
			}
		}
	}
	p.leaveToManagers(g)
	return g
}

// finishable returns the roots that can go: neither stuck, nor behind
// something that is, nor waiting in a circle.
func (p *planner) finishable(g graph, stuck func(*node) bool) set {
	pending := map[*node]int{}
	for _, later := range g.holdsUp {
		for n := range later {
			pending[n]++
		}
	}
	for _, n := range p.nodes {
		if Doomed(n.Resource) && stuck(n) {
			pending[n.root()]++
		}
	}
	var free []*node
	for root := range g.waitsFor {
		if pending[root] == 0 {
			free = append(free, root)
		}
	}
	done := set{}
	for len(free) > 0 {
		n := free[0]
		free, done[n] = free[1:], true
		for later := range g.holdsUp[n] {
			if pending[later]--; pending[later] == 0 {
				free = append(free, later)
			}
		}
	}
	return done
}

// worthStarting is finishable, less what would be done in vain: work for the
// sake of something that cannot go.
func (p *planner) worthStarting(g graph, stuck func(*node) bool) set {
	vain := set{}
	for {
		finishable := p.finishable(g, func(n *node) bool { return vain[n] || stuck(n) })
		known := len(vain)
		for n := range finishable {
			if sake := cmp.Or(n.subject, n.onlyWith); sake != nil && !n.kind.Early && !finishable[sake.root()] {
				vain[n] = true
			}
		}
		if len(vain) == known {
			return finishable
		}
	}
}

func blocked(n *node) bool { return n.blocked }

// failing also counts a step that the cloud refused. It will be tried again,
// but nothing should wait for it that need not.
func failing(n *node) bool { return n.blocked || n.GetStatus() == pb.Status_STATUS_BLOCKED }

// goAroundStuckParents gives separable parts steps of their own, where that
// lets them go: a cluster still goes when its network must stay.
func (p *planner) goAroundStuckParents() {
	finishable := p.finishable(p.graph(), failing)
	var parts []*node
	for _, n := range p.nodes {
		if n.GetFate() == pb.Fate_FATE_WITH_PARENT && n.GetClaim().GetSeparable() && !finishable[n.root()] {
			parts = append(parts, n)
		}
	}
	if len(parts) == 0 {
		return
	}
	for _, n := range parts {
		n.apart = true
		n.assignFate()
	}
	finishable = p.finishable(p.graph(), blocked)
	for _, n := range parts {
		if !finishable[n] {
			n.apart = false
			n.assignFate()
		}
	}
}

// behind returns root and everything that waits for it, however indirectly.
func (g graph) behind(root *node) set {
	seen := set{root: true}
	for queue := []*node{root}; len(queue) > 0; queue = queue[1:] {
		for later := range g.holdsUp[queue[0]] {
			if !seen[later] {
				seen[later] = true
				queue = append(queue, later)
			}
		}
	}
	return seen
}

// putTargetLast makes the target wait for all that can go without it. While it
// lives it anchors the evidence, so a run on a fresh machine can finish the job.
func (p *planner) putTargetLast(g graph) {
	finishable := p.worthStarting(g, failing)
	for _, target := range p.nodes {
		if !target.GetClaim().GetTarget() && !target.kind.Anchor || !Doomed(target.Resource) {
			continue
		}
		if target.kind.Anchor {
			target = cmp.Or(target.taker(), target)
		}
		later := g.behind(target.root())
		for n := range finishable {
			if !later[n] && !n.preparation() {
				g.order(n, target)
			}
		}
	}
}

// delayPreparations runs each just before its subject goes, so that a rule is
// not revoked, nor a protection lifted, while there is still a use for it.
func (p *planner) delayPreparations(g graph) {
	for _, n := range p.nodes {
		if n.subject == nil || n.kind.Early || n.GetFate() != pb.Fate_FATE_DELETE {
			continue
		}
		later := g.behind(n)
		for first := range g.waitsFor[n.subject.root()] {
			// A manager is not waited for: the preparation is what clears its way.
			if first != n.subject.taker() && !later[first.root()] && (!first.preparation() || first.rank < n.rank) {
				g.order(first, n)
			}
		}
	}
}

func (p *planner) steps() []*pb.Step {
	g := p.graph()
	finishable := p.worthStarting(g, blocked)
	if len(finishable) < len(g.waitsFor) && !slices.ContainsFunc(p.nodes, blocked) {
		p.blockCircle(finishable)
	}
	p.putTargetLast(g)
	p.delayPreparations(g)

	var steps []*pb.Step
	stepOf := map[*node]*pb.Step{}
	alike := map[string]*pb.Step{}
	for _, n := range p.nodes {
		if !finishable[n] {
			continue
		}
		after := keys(g.waitsFor[n])
		signature := n.GetKind() + "\x00" + strings.Join(after, "\x00")
		step := alike[signature]
		if step == nil {
			step = &pb.Step{Activity: n.kind.Activity, UndoActivity: n.kind.UndoActivity, After: after, Policy: n.kind.Policy}
			alike[signature] = step
			steps = append(steps, step)
		}
		stepOf[n] = step
		step.Resources = append(step.Resources, n.GetKey())
		typical := n.typical()
		if n.kind.Serial {
			typical += step.GetTypical().AsDuration()
		}
		step.Typical = durationpb.New(max(typical, step.GetTypical().AsDuration()))
	}
	for _, n := range p.nodes {
		if step := stepOf[n.root()]; step != nil && n.root() != n && n.watched() {
			step.Watched = append(step.Watched, n.GetKey())
		}
		if step := stepOf[n.taker()]; step != nil && (n.root() == n || n.watched()) {
			step.Watched = append(step.Watched, n.GetKey())
		}
	}
	return steps
}

// typical is how long n takes: a parent is as slow as its slowest part.
func (n *node) typical() time.Duration {
	var slowest time.Duration
	for _, part := range n.children {
		if part.GetFate() == pb.Fate_FATE_WITH_PARENT {
			slowest = max(slowest, part.typical())
		}
	}
	return max(n.kind.Typical, slowest)
}

func (p *planner) blockCircle(finishable set) {
	var labels []string
	for _, n := range p.nodes {
		if n.GetFate() == pb.Fate_FATE_DELETE && !finishable[n] {
			labels = append(labels, Label(n.Resource))
		}
	}
	p.blockers = append(p.blockers, &pb.Blocker{
		Message: "no order lets these go, because some of them use each other: " + strings.Join(labels, ", "),
		Remedy:  "remove one of those uses yourself",
	})
}

func keys(nodes set) []string {
	var keys []string
	for n := range nodes {
		keys = append(keys, n.GetKey())
	}
	slices.Sort(keys)
	return keys
}
