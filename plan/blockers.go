package plan

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "github.com/decom-project/decom/api/decom/v1"
)

// StopsEverything reports whether one of the blockers lets no step start.
func StopsEverything(blockers []*pb.Blocker) bool {
	return slices.ContainsFunc(blockers, (*pb.Blocker).GetStopsEverything)
}

func (p *planner) findBlockers() {
	for _, n := range p.nodes {
		switch {
		case Doomed(n.Resource):
			p.blockIfUndeletable(n)
			p.blockIfHeld(n)
			p.holdIfUnread(n)
		case n.GetClaim().GetTarget() && n.GetFate() == pb.Fate_FATE_KEEP:
			p.block(n, &pb.Blocker{
				Message:         fmt.Sprintf("%s is what you asked to delete, but it would stay: %s", Label(n.Resource), n.GetReason()),
				Remedy:          "cancel this deletion, and start one that does not keep or skip that",
				StopsEverything: true,
			})
		}
		moot := n.GetFate() == pb.Fate_FATE_KEEP || n.preparation() && !Doomed(n.Resource)
		if found := n.GetClaim().GetBlocker(); found != nil && !moot {
			p.block(n, proto.CloneOf(found))
		}
	}
	p.blockIfOnlyMarksAreLeft()
	p.blockIfManagerWouldTake()
}

func (p *planner) block(n *node, blocker *pb.Blocker) {
	n.blocked = true
	blocker.Resource = n.GetKey()
	p.blockers = append(p.blockers, blocker)
}

func (p *planner) blockIfUndeletable(n *node) {
	id := Handle(n.Resource)
	switch {
	case precious(n.Resource):
		p.block(n, &pb.Blocker{
			Message: fmt.Sprintf("deleting %s would take %s along, which may hold data (%s)", Label(n.root().Resource), id, n.GetDescription()),
			Remedy:  "delete it too with --include " + id + ", or keep both",
			Flags:   []string{"--keep", id},
		})
	// While a vital kind cannot be read, this may only lack the parent that takes it along.
	case n.GetFate() == pb.Fate_FATE_DELETE && n.kind.Activity == "" && !p.blind():
		p.block(n, &pb.Blocker{
			Message: Label(n.Resource) + " still exists, and decom cannot delete that kind on its own",
			Remedy:  "delete it yourself, or keep it",
			Flags:   []string{"--keep", id},
		})
	}
}

func (p *planner) blind() bool {
	return slices.ContainsFunc(p.unread, func(kind Kind) bool { return kind.Vital })
}

// blockIfHeld makes an owned thing stay while an outsider uses it.
func (p *planner) blockIfHeld(n *node) {
	outsiders := slices.DeleteFunc(slices.Clone(n.holders), func(h *node) bool { return h.GetFate() != pb.Fate_FATE_UNPROVEN })
	if len(outsiders) == 0 {
		return
	}
	n.loosen()
	n.assignFate()
	for _, outsider := range outsiders {
		blocker := &pb.Blocker{
			Holder: outsider.GetId(),
			Message: fmt.Sprintf("%s %s is in use by %s %s (%s)",
				n.GetKind(), Handle(n.Resource), outsider.GetKind(), Handle(outsider.Resource), outsider.GetReason()),
			Remedy: "remove or move " + Handle(outsider.Resource),
		}
		// Nothing can be kept from a manager.
		if n.taker() == nil {
			blocker.Remedy, blocker.Flags = blocker.GetRemedy()+", or keep what it uses", []string{"--keep", Handle(n.Resource)}
		}
		p.block(n, blocker)
	}
}

// holdIfUnread adds no blocker: the failed read already is one.
func (p *planner) holdIfUnread(n *node) {
	for _, unread := range p.unread {
		if unread.Vital || unread.Gate || unread.Name == n.GetKind() ||
			slices.Contains(unread.Before, n.GetKind()) || slices.Contains(unread.MayHold, n.GetKind()) {
			n.loosen()
			n.assignFate()
			n.blocked = true
		}
	}
}

func (p *planner) blockIfOnlyMarksAreLeft() {
	marked := func(n *node) bool {
		return n.GetClaim().GetUnanchored() && n.GetFate() == pb.Fate_FATE_UNPROVEN && !precious(n.Resource)
	}
	if !p.anchored && slices.ContainsFunc(p.nodes, marked) {
		p.blockers = append(p.blockers, &pb.Blocker{
			Message:         "the cluster is gone and only tags link these resources to its name, which another cluster may have had",
			Remedy:          "if they are all leftovers of this cluster, say so",
			Flags:           []string{"--leftovers"},
			StopsEverything: true,
		})
	}
}

// deleted tells what this deletion took from what merely vanished.
func deleted(r *pb.Resource) bool {
	return Gone(r) && r.GetClaim().GetPrepares() == "" && (Doomed(r) || r.GetStartedAt() != nil)
}

// unmatched catches a misspelt option, which would otherwise let the very
// thing go that the user meant to keep.
func (p *planner) unmatched(in Input) []string {
	var unmatched []string
	refuse := func(flag, value, why string) {
		unmatched = append(unmatched, value)
		p.blockers = append(p.blockers, &pb.Blocker{
			Message:         fmt.Sprintf("%s %s %s", flag, value, why),
			Remedy:          "run the command again with that flag corrected or left out",
			StopsEverything: true,
		})
	}
	var kinds []string
	for _, kind := range in.Kinds {
		if !kind.Vital {
			kinds = append(kinds, kind.Name)
		}
	}
	for _, kind := range p.options.GetSkipKinds() {
		if !slices.Contains(kinds, kind) {
			refuse("--skip-kind", kind, "is not one of "+strings.Join(kinds, ", "))
		}
	}
	for _, id := range p.options.GetKeep() {
		if slices.ContainsFunc(in.Resources, func(r *pb.Resource) bool { return answersTo(r, id) && deleted(r) }) {
			refuse("--keep", id, "came too late: it has been deleted")
		}
	}
	// With nothing that can be deleted, no harm can come.
	if p.blind() || !slices.ContainsFunc(in.Resources, Remains) {
		return unmatched
	}
	for _, id := range p.options.GetKeep() {
		if !slices.ContainsFunc(in.Resources, func(r *pb.Resource) bool { return answersTo(r, id) }) {
			refuse("--keep", id, "names nothing that decom could find")
		}
	}
	if len(p.unread) == 0 {
		for _, id := range IncludedInVain(p.options, in.Resources) {
			refuse("--include", id, "is not the id of anything that decom found")
		}
	}
	return unmatched
}

// IncludedInVain returns the included ids that none of the resources has.
func IncludedInVain(options *pb.Options, resources []*pb.Resource) []string {
	return slices.DeleteFunc(slices.Clone(options.GetInclude()), func(id string) bool {
		return slices.ContainsFunc(resources, func(r *pb.Resource) bool { return id == r.GetId() || id == Handle(r) })
	})
}
