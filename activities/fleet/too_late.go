package fleet

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/gcp"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// This file stops a receipt from calling something kept that the fleet's uninstall takes.

func (s *scope) keeps(r *pb.Resource) bool { return plan.Spared(s.options, r) }

// requested are the uninstalls that this deletion began, and that the fleet has accepted.
func (m *member) requested(scan *activities.Scan, hub map[string]*gcp.Feature) []*pb.Resource {
	return slices.DeleteFunc(m.own(scan.EverRecorded(UninstallKind)), func(r *pb.Resource) bool {
		i := m.installer(activities.Fact(r, factInstaller))
		return r.GetStartedAt() == nil || i.on(gcp.EntryOf(hub[i.feature], m.link).Spec)
	})
}

// checkSettled waits while something is to stay, and an uninstall may have been asked for that the fleet does not show yet.
func (m *member) checkSettled(scan *activities.Scan, hub map[string]*gcp.Feature, self *pb.Resource) error {
	unshown := slices.ContainsFunc(m.own(scan.RecordedOf(UninstallKind)), func(r *pb.Resource) bool {
		i := m.installer(activities.Fact(r, factInstaller))
		return r.GetStartedAt() != nil && hub[i.feature].Updating() && i.on(gcp.EntryOf(hub[i.feature], m.link).Spec)
	})
	whole := plan.NamedToKeep(m.options, self) || plan.NamedToKeep(m.options, m.installationResource())
	if unshown && (whole || slices.ContainsFunc(m.own(scan.Unfinished()), m.keeps)) {
		return activities.Waiting("the fleet to apply a change, which may be the uninstall of %s in %s", m.feature.title, m.link.Name)
	}
	return nil
}

// underWay are those that are not seen to have ended.
func (m *member) underWay(ctx context.Context, uninstalls []*pb.Resource) []*pb.Resource {
	return slices.DeleteFunc(slices.Clone(uninstalls), func(r *pb.Resource) bool {
		seen, err := m.observeUninstall(ctx, r)
		return seen == nil && err == nil
	})
}

func (m *member) tooLate(what string) *pb.Blocker {
	return &pb.Blocker{
		Message: "it is too late to keep " + what + ": the fleet has been told to uninstall " + m.feature.title + ", and spares nothing",
		Remedy:  "let that end, or cancel this deletion; then install it again",
	}
}

// keptInPart blocks on each kept part until the uninstall has ended. What is left then can be kept.
func (m *member) keptInPart(ctx context.Context, scan *activities.Scan, hub map[string]*gcp.Feature, rm removal, whole bool) {
	requested := m.requested(scan, hub)
	if len(requested) == 0 {
		return
	}
	whole = whole || slices.ContainsFunc(rm[gcp.EntryKind], m.keeps)
	kept := func(r *pb.Resource) bool { return whole || m.keeps(r) }
	parts := rm.of(partKinds...)
	m.noticeTaken(scan, parts, kept)
	if parts = slices.DeleteFunc(parts, func(r *pb.Resource) bool { return !kept(r) }); len(parts) == 0 {
		return
	}
	for _, r := range m.underWay(ctx, requested) {
		for _, part := range parts {
			scan.Block(m.tooLate(plan.Label(part)))
		}
		// It stays in the plan, so that the entry, which alone shows the fleet's progress, waits for it.
		if !slices.Contains(keys(rm[UninstallKind]), r.GetKey()) {
			r = rm.add(proto.CloneOf(r))
			r.Claim.After, r.Claim.Holds = nil, nil
		}
	}
}

// keptWhole corrects the record of a kept member, which is otherwise not looked at.
func (m *member) keptWhole(ctx context.Context, scan *activities.Scan, hub map[string]*gcp.Feature, held []*pb.Resource) []*pb.Resource {
	requested := m.requested(scan, hub)
	if len(requested) == 0 {
		return held
	}
	unsure := len(m.underWay(ctx, requested)) > 0
	held = slices.DeleteFunc(held, func(r *pb.Resource) bool {
		if unsure || !slices.Contains(partKinds, r.GetKind()) {
			return false
		}
		seen, err := m.observeObject(ctx, r)
		unsure = err != nil
		return seen == nil && err == nil
	})
	if unsure {
		scan.Block(m.tooLate(m.link.Name))
	} else {
		m.noticeTaken(scan, held, func(*pb.Resource) bool { return true })
	}
	return held
}

func (m *member) noticeTaken(scan *activities.Scan, present []*pb.Resource, kept func(*pb.Resource) bool) {
	exists := keys(present)
	for _, kind := range partKinds {
		if slices.ContainsFunc(m.own(scan.EverRecorded(kind)), func(r *pb.Resource) bool { return kept(r) && !slices.Contains(exists, r.GetKey()) }) {
			scan.Notice("In " + m.link.Name + ", the uninstall had already been asked for, and some of what was to stay has gone.")
			return
		}
	}
}
