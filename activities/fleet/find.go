package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/gcp"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// findAll looks at every member once, for all kinds. One that cannot be read holds up no other.
func (s *scope) findAll(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	hub, err := s.readFeatures(ctx)
	if err != nil {
		return nil, err
	}
	found, err := activities.Each(ctx, s.sortedMembers(), func(ctx context.Context, m *member) ([]*pb.Resource, error) { return m.find(ctx, scan, hub) })
	feature := hub[s.asked.GetFeature()]
	if feature != nil && len(feature.Default) > 0 {
		scan.Notice("The fleet's default still has " + s.feature.title + ", so a cluster that joins, or joins again, may get it.")
	}
	others := slices.DeleteFunc(gcp.MembersOf(feature), func(link gcp.Link) bool { return s.covers(link) && s.members[link.Name] != nil })
	if s.asked.GetAllMemberships() && len(others) > 0 {
		scan.Notice(elsewhere(s.feature.title+" stays on members that joined later or are in another location: ", others) + ".")
	}
	if slices.ContainsFunc(found, func(r *pb.Resource) bool { return r.GetKind() == CopyKind }) {
		scan.Notice(s.restoreNotice())
	}
	return found, err
}

func (m *member) find(ctx context.Context, scan *activities.Scan, hub map[string]*gcp.Feature) ([]*pb.Resource, error) {
	self := activities.NewResource(MemberKind, m.link.String(), m.link.Name)
	self.Claim.Target = !m.asked.GetAllMemberships()
	entry := m.entryResource(hub)
	if err := m.checkSettled(scan, hub, self); err != nil {
		return nil, err
	}
	if plan.NamedToKeep(m.options, self) {
		return m.keptWhole(ctx, scan, hub, m.onHold(scan, self, entry)), nil
	}
	in, err := m.look(ctx)
	if err == nil {
		return m.plan(ctx, scan, hub, entry, in), nil
	}
	problem := *gcp.Classify(err)
	if problem.Class == activities.Wait && (scan.Started() || !strings.HasPrefix(problem.Message, unreachable)) && !scan.OutOfPatience() {
		return nil, err
	}
	if m.asked.GetAllMemberships() && !problem.General {
		problem.Remedy, problem.Flags = strings.TrimPrefix(problem.Remedy+", or leave this member as it is", ", or "), []string{"--keep", m.link.Name}
	}
	self.Description = problem.Message
	self.Claim.Blocker = problem.Blocker("cannot remove " + m.feature.title + " from " + m.link.Name)
	self.Claim.Blocker.StopsEverything = problem.General && !scan.Started()
	return m.onHold(scan, self, entry), nil
}

const unreachable = "its Kubernetes API is unreachable"

func (m *member) look(ctx context.Context) (*installation, error) {
	api, err := m.api(ctx)
	if api == nil {
		return nil, err
	}
	if cause := api.Probe(ctx); cause != "" {
		problem := activities.Waiting("%s (%s), so nothing can be saved or verified", unreachable, cause)
		problem.Remedy = "run decom where it can reach the cluster"
		return nil, problem
	}
	return m.inspect(ctx)
}

// onHold is the record of a member that is kept or cannot be read. None of it goes.
func (m *member) onHold(scan *activities.Scan, self, entry *pb.Resource) []*pb.Resource {
	var held []*pb.Resource
	if entry != nil {
		held = append(held, entry)
	}
	for _, kind := range kindNames {
		for _, r := range m.own(scan.RecordedOf(kind)) {
			if r.GetClaim().GetPrepares() == "" && r.GetKey() != entry.GetKey() {
				held = append(held, proto.CloneOf(r))
			}
		}
	}
	for _, r := range held {
		r.Claim.OnlyWith, r.Claim.Blocker = self.GetKey(), nil
	}
	return append(held, self)
}

func (m *member) entryResource(hub map[string]*gcp.Feature) *pb.Resource {
	entry := gcp.EntryOf(hub[m.asked.GetFeature()], m.link)
	if entry.Key == "" {
		return nil
	}
	r := gcp.NewEntry(m.featureLink(m.asked.GetFeature()), m.link)
	r.Claim.Facts[factMember] = m.link.Name
	if problem := m.otherTenant(entry); problem != nil {
		r.Claim.Blocker = problem.Blocker("cannot remove " + m.feature.title + " from " + m.link.Name)
	}
	return r
}

func (in *installation) byKind() map[string][]kube.Object {
	return map[string][]kube.Object{
		WebhookKind: in.webhooks, ControllerKind: in.controllers, SyncKind: in.syncs(),
		NamespaceKind: in.namespaces, DefinitionKind: in.definitions, AccessKind: in.access,
	}
}

// prove is the evidence that the fleet installed the software in a cluster, or nil.
func (m *member) prove(scan *activities.Scan, hub map[string]*gcp.Feature, in *installation) *pb.Evidence {
	atWork := slices.ContainsFunc(m.installers(), func(i installer) bool { return i.atWork(gcp.EntryOf(hub[i.feature], m.link)) })
	var vouched, recorded *pb.Evidence
	for _, kind := range []string{NamespaceKind, WebhookKind, DefinitionKind, AccessKind} {
		for _, object := range in.byKind()[kind] {
			r := m.resourceFor(kind, object)
			if old := scan.Recorded(r.GetKey()); plan.Owned(old) && old.GetEvidence().GetBasis() != pb.Basis_BASIS_USER {
				recorded = old.GetEvidence()
			}
		}
	}
	if plan.Included(m.options, m.installationID()) {
		vouched = gcp.Evidence(pb.Basis_BASIS_USER, "part of the installation that --include names")
	}
	switch {
	case in.rival() != "":
		return nil
	case in.upstream():
		// The fleet fails to install over someone's own Gatekeeper, so its entry says nothing of that. Nor does an earlier look.
		return vouched
	case recorded != nil:
		return recorded
	case atWork:
		return gcp.Evidence(pb.Basis_BASIS_SERVICE, "the fleet installed %s on this member", m.feature.title)
	case in.mark() != "":
		return gcp.Evidence(pb.Basis_BASIS_MARK, "the fleet installed it: %s", in.mark())
	case in.wasProved():
		return gcp.Evidence(pb.Basis_BASIS_MARK, "decom's saved objects record that the fleet installed it")
	}
	return vouched
}

// disown takes the evidence from what earlier scans planned to delete. Merely left out, it would keep its record, and go.
func (m *member) disown(scan *activities.Scan, rm removal, in *installation) {
	const why = "the installation is no longer shown to be the fleet's"
	for _, kind := range partKinds {
		for _, object := range in.byKind()[kind] {
			r := m.resourceFor(kind, object)
			switch old := scan.Recorded(r.GetKey()); {
			case plan.Owned(old):
				rm.add(r).Description = why
			case old != nil:
				rm.add(r).Description = old.GetDescription()
			}
		}
	}
	for _, old := range m.own(slices.Concat(scan.RecordedOf(SaveKind), scan.RecordedOf(UninstallKind))) {
		if old.GetClaim().GetPrepares() == "" && old.GetStartedAt() == nil {
			r := rm.add(activities.NewResource(old.GetKind(), old.GetId(), old.GetName()))
			r.Description, r.Claim.Facts = why, maps.Clone(old.GetClaim().GetFacts())
		}
	}
}

func (m *member) installationID() string { return m.link.Name + "/" + m.asked.GetFeature() }

func (m *member) installationResource() *pb.Resource {
	return m.newResource(InstallationKind, m.asked.GetFeature(), m.feature.title)
}

// unproven stands for a whole installation that is not shown to be the fleet's, so that one flag settles it.
func (m *member) unproven(in *installation) *pb.Resource {
	r := m.installationResource()
	var seen []string
	for _, object := range slices.Concat(in.namespaces, in.webhooks) {
		seen = append(seen, describe(object))
	}
	if tool := in.rival(); tool != "" {
		r.Description = tool + " installed " + strings.Join(seen, ", ")
		return r
	}
	r.Description = "nothing shows that the fleet installed " + strings.Join(seen, ", ")
	r.Claim.Blocker = &pb.Blocker{
		Holder: r.GetId(), Message: fmt.Sprintf("in %s, %s", m.link.Name, r.GetDescription()),
		Remedy: "if the fleet did, remove it with --include " + r.GetId() + "; otherwise keep it", Flags: []string{"--keep", r.GetId()},
	}
	return r
}

func (m *member) observeInstallation(ctx context.Context, _ *pb.Resource) (*activities.Sighting, error) {
	in, err := m.inspect(ctx)
	if in == nil || len(in.controllers)+len(in.webhooks) == 0 {
		return nil, err
	}
	return &activities.Sighting{}, nil
}

// awaitParts has nothing to delete: an installation that the user vouched for goes by its parts.
func (m *member) awaitParts(context.Context, *pb.Resource) error {
	return activities.HeldBy("the tool that installed it", "its controllers are still there")
}

func cloned(resources []*pb.Resource) []*pb.Resource {
	for i, r := range resources {
		resources[i] = proto.CloneOf(r)
	}
	return resources
}
