package plan

import (
	"slices"
	"strings"

	pb "github.com/decom-project/decom/api/decom/v1"
)

// Owned reports whether there is evidence, with an anchor, that r is the cluster's.
func Owned(r *pb.Resource) bool {
	return r.GetEvidence() != nil && !r.GetClaim().GetUnanchored()
}

// Included reports whether the user vouched for the resource with these ids.
func Included(options *pb.Options, ids ...string) bool {
	return slices.ContainsFunc(ids, func(id string) bool {
		return id != "" && slices.Contains(options.GetInclude(), id)
	})
}

// Vouch adds the user's word to a resource that a kind has just found.
func Vouch(r *pb.Resource, options *pb.Options) {
	claim := r.GetClaim()
	if options.GetLeftovers() {
		claim.Unanchored = false
	}
	if !Included(options, r.GetId(), claim.GetAlias()) {
		return
	}
	if !Owned(r) {
		r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_USER, Detail: "named by --include"}
	}
	claim.Unanchored, claim.Bystander = false, false
	claim.Expendable, claim.Late = claim.GetData(), false
}

// LosesData reports whether the plan has r go although it is data.
func LosesData(r *pb.Resource) bool {
	return Remains(r) && r.GetClaim().GetData() && !precious(r)
}

// precious is true of data that nobody has agreed to lose. An approval covers
// what the same rules find later, except data.
func precious(r *pb.Resource) bool {
	claim := r.GetClaim()
	return claim.GetData() && (!claim.GetExpendable() || claim.GetLate())
}

// NamedToKeep also accepts a mere name: keeping too much is the safe mistake.
func NamedToKeep(options *pb.Options, r *pb.Resource) bool {
	return slices.ContainsFunc(options.GetKeep(), func(id string) bool { return answersTo(r, id) })
}

// Spared reports whether the options keep r, by name or by kind.
func Spared(options *pb.Options, r *pb.Resource) bool {
	return NamedToKeep(options, r) || slices.Contains(options.GetSkipKinds(), r.GetKind())
}

func answersTo(r *pb.Resource, id string) bool {
	return id != "" && (id == r.GetId() || id == r.GetName() || id == r.GetClaim().GetAlias())
}

func (p *planner) applyKeeps() {
	for _, n := range p.nodes {
		// A preparation that borrows its subject's id follows the subject instead.
		borrowed := n.subject != nil && n.subject.GetId() == n.GetId()
		if NamedToKeep(p.options, n.Resource) && !borrowed {
			n.keptBecause = "named by --keep"
			n.keepRelatives(true)
		}
	}
	for _, n := range p.nodes {
		switch {
		case p.skipped(n) && !n.preparation() && !n.ofClusterItself():
			n.keep("its kind is skipped", false)
		case !precious(n.Resource) || n.parent != nil:
		case n.GetClaim().GetExpendable():
			n.keep("it is data that appeared after the approval", true)
		default:
			n.keep(strings.TrimSuffix("it is data; "+n.GetDescription(), "; "), true)
		}
	}
}

func (p *planner) skipped(n *node) bool {
	return !n.kind.Vital && slices.Contains(p.options.GetSkipKinds(), n.GetKind())
}

// ofClusterItself is true of a part, such as a node, that cannot stay if the cluster is to go.
func (n *node) ofClusterItself() bool {
	for whole := n.parent; whole != nil; whole = whole.parent {
		if whole.GetClaim().GetSeparable() {
			return true
		}
	}
	return false
}

func (n *node) keep(reason string, whole bool) {
	if n.keptBecause == "" && Owned(n.Resource) {
		n.keptBecause = reason
		n.keepRelatives(whole)
	}
}

// keepRelatives keeps n's parts, what it needs, and its parent. When n stays
// only for another's sake, rather than whole, its separable parts still go.
func (n *node) keepRelatives(whole bool) {
	label := Label(n.Resource)
	for _, part := range n.children {
		claim := part.GetClaim()
		if goes := claim.GetSeparable() && (!whole || claim.GetTarget() || part.preparation()); !goes {
			part.keep("it is part of "+label+", which stays", whole)
		}
	}
	for _, needed := range n.holds {
		needed.loosen()
		needed.keep(label+" stays and needs it", false)
	}
	for _, bound := range n.bound {
		bound.keep(label+" stays", false)
	}
	if n.subject != nil {
		n.subject.loosen()
		n.subject.keep(label+" stays and needs it", false)
	}
	if n.parent != nil && !n.apart {
		n.parent.keep("deleting it would take "+label+" along", false)
	}
}

// loosen lets n's parent go first, where the parent leaves behind a part that is in use.
func (n *node) loosen() {
	if n.GetClaim().GetLoose() && n.parent != nil && !n.apart {
		n.apart = true
		n.parent.holds = append(n.parent.holds, n)
		n.holders = append(n.holders, n.parent)
	}
}

func (p *planner) assignFates() {
	for _, n := range p.nodes {
		n.assignFate()
	}
	for _, n := range p.nodes {
		if n.preparation() && Doomed(n.Resource) && (n.subject == nil || !Doomed(n.subject.Resource) || p.skipped(n)) {
			n.Fate = pb.Fate_FATE_KEEP
		}
	}
}

func (n *node) assignFate() {
	n.Reason = ""
	switch {
	case n.keptBecause != "":
		n.Fate, n.Reason = pb.Fate_FATE_KEEP, n.keptBecause
	case n.GetClaim().GetUnanchored():
		n.Fate, n.Reason = pb.Fate_FATE_UNPROVEN, n.GetEvidence().GetDetail()+", but nothing is left to tie that name to one cluster"
	case !Owned(n.Resource):
		n.Fate, n.Reason = pb.Fate_FATE_UNPROVEN, n.GetDescription()
	case n.parent != nil && n.parent.keptBecause == "" && !n.apart:
		n.Fate = pb.Fate_FATE_WITH_PARENT
	default:
		n.Fate = pb.Fate_FATE_DELETE
	}
}
