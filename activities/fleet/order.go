package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/gcp"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const (
	constraintGroup    = "constraints.gatekeeper.sh"
	templateDefinition = "constrainttemplates.templates.gatekeeper.sh"
)

// removal is one member's resources, by kind.
type removal map[string][]*pb.Resource

func (rm removal) add(r *pb.Resource) *pb.Resource {
	rm[r.GetKind()] = append(rm[r.GetKind()], r)
	return r
}

func (rm removal) of(kinds ...string) []*pb.Resource {
	var resources []*pb.Resource
	for _, kind := range kinds {
		resources = append(resources, rm[kind]...)
	}
	return resources
}

func keys(resources []*pb.Resource) []string {
	var keys []string
	for _, r := range resources {
		keys = append(keys, r.GetKey())
	}
	return keys
}

// after makes resources wait for others.
func after(later, first []*pb.Resource) {
	for _, r := range later {
		r.Claim.After = append(r.Claim.After, keys(first)...)
	}
}

// need also keeps what is needed while its user stays.
func need(users, needed []*pb.Resource) {
	for _, r := range users {
		r.Claim.Holds = append(r.Claim.Holds, keys(needed)...)
	}
}

// plan lists what goes from a member, and in what order. A member with no cluster has only its entry.
func (m *member) plan(ctx context.Context, scan *activities.Scan, hub map[string]*gcp.Feature, entry *pb.Resource, in *installation) []*pb.Resource {
	rm := removal{}
	if entry != nil {
		rm.add(entry)
	}
	if in == nil {
		scan.Unchecked("the inside of %s: its membership or its cluster is gone", m.link.Name)
		return rm.of(kindNames...)
	}
	m.addCopies(rm, in)
	evidence := m.prove(scan, hub, in)
	installation := m.unproven(in)
	kept := plan.NamedToKeep(m.options, installation)
	switch {
	case kept, evidence == nil && len(in.namespaces)+len(in.webhooks) > 0:
		rm.add(installation)
	case plan.Included(m.options, installation.GetId()):
		// It is listed so that the flag names something, and is gone when its parts are.
		installation.Claim.Blocker, installation.Description = nil, ""
		if len(in.controllers)+len(in.webhooks) > 0 || len(in.parts()) > 0 && !scan.Started() {
			rm.add(installation)
		}
	}
	if evidence != nil {
		m.addParts(rm, in, evidence)
	}
	if evidence != nil && !kept || len(in.parts()) == 0 {
		m.addUninstalls(rm, hub, in)
	}
	m.keptInPart(ctx, scan, hub, rm, kept)
	m.order(rm, in)
	if evidence == nil && len(in.parts()) > 0 {
		m.disown(scan, rm, in)
	}
	if kept {
		for _, r := range rm.of(slices.Concat(partKinds, []string{SaveKind})...) {
			r.Claim.OnlyWith = installation.GetKey()
		}
	}
	return rm.of(kindNames...)
}

func (m *member) addCopies(rm removal, in *installation) {
	for _, held := range in.copies {
		r := rm.add(m.resourceFor(CopyKind, held))
		r.Evidence, r.Claim.Data = gcp.Evidence(pb.Basis_BASIS_SERVES, "decom made it"), true
		r.Description = fmt.Sprintf("%d of your objects, saved as YAML in %s", len(strings.Fields(held.GetAnnotations()[versionsNote])), describe(held))
		if held.GetAnnotations()[secretNote] != "" {
			r.Description += ", and their credentials in the Secret of that name"
		}
	}
}

func (m *member) addParts(rm removal, in *installation, evidence *pb.Evidence) {
	for _, kind := range partKinds {
		for _, object := range in.byKind()[kind] {
			r := rm.add(m.resourceFor(kind, object))
			switch user, tool := m.strangerIn(in, r), otherInstaller(object); {
			case tool != "" && kind != SyncKind && kind != NamespaceKind:
				r.Description = tool + " installed it"
			case kind == AccessKind && len(in.twins) > 0:
				r.Description = describe(in.twins[0]) + " may need it"
			case kind == DefinitionKind && user != nil:
				r.Description = describe(*user) + " needs it"
			case user != nil:
				r.Evidence, r.Claim.Blocker = evidence, &pb.Blocker{
					Holder: describe(*user), Message: fmt.Sprintf("deleting %s would take %s along, which is not part of %s", plan.Label(r), describe(*user), m.feature.title),
					Remedy: "move that, or keep the namespace", Flags: []string{"--keep", r.GetId()},
				}
			default:
				r.Evidence = evidence
			}
			if kind == SyncKind && !orphans(object) {
				policy := rm.add(m.resourceFor(OrphanKind, object))
				policy.Evidence = gcp.Evidence(pb.Basis_BASIS_SERVES, "set to Orphan first, so that what it synced stays")
				policy.Claim.Prepares, policy.Claim.Facts[factPolicy] = r.GetKey(), object.GetAnnotations()[policyNote]
			}
		}
	}
	for _, object := range slices.Concat(in.parts(), in.objects) {
		if all := rm.of(partKinds...); activities.Protected(object.GetLabels()) && len(all) > 0 {
			all[0].Claim.Blocker = activities.ProtectBlocker(describe(object) + " in " + m.link.Name)
		}
	}
	if unsaved := m.unsaved(in); len(unsaved) > 0 {
		r := rm.add(m.newResource(SaveKind, "unsaved", "your objects"))
		r.Evidence = gcp.Evidence(pb.Basis_BASIS_SERVES, "%d saved first, in namespace %s", len(unsaved), savedNamespace)
	}
}

// addUninstalls has the fleet take off what it can.
func (m *member) addUninstalls(rm removal, hub map[string]*gcp.Feature, in *installation) {
	for _, i := range m.installers() {
		entry := gcp.EntryOf(hub[i.feature], m.link)
		older := i.name == olderPolicyController.name
		if !i.atWork(entry) || !m.mayUninstall(in) && (!older || !i.on(entry.Spec)) || older && !i.on(entry.Spec) && len(rm[gcp.EntryKind]) > 0 {
			continue
		}
		r := rm.add(m.newResource(UninstallKind, i.name, m.feature.title))
		r.Evidence, r.Claim.Facts[factInstaller] = gcp.Evidence(pb.Basis_BASIS_SERVICE, "the %s feature installs it, and is told to take it off", i.feature), i.name
		if !older {
			r.Claim.Prepares = rm[gcp.EntryKind][0].GetKey()
		} else if !m.mayUninstall(in) {
			// This form has no entry of its own to remove, so the fleet cannot be made to abandon it.
			r.Claim.Blocker = &pb.Blocker{
				Message: "in " + m.link.Name + ", the fleet's uninstall of Policy Controller would take along something that must stay",
				Remedy:  "move what is not Policy Controller's out of its namespace, and keep none of its parts",
			}
		}
		if i.name == configSync.name && stopping(entry) != "" {
			stop := rm.add(m.newResource(StopKind, "syncing", "by Config Sync"))
			stop.Evidence, stop.Claim.Prepares = gcp.Evidence(pb.Basis_BASIS_SERVES, "stopped first, so that it puts nothing back"), r.GetClaim().GetPrepares()
			for fact, field := range map[string]string{factWasStopped: "stopSyncing", factPreventDrift: "preventDrift"} {
				if isTrue(entry.Spec, syncField(field)...) {
					stop.Claim.Facts[fact] = "true"
				}
			}
		}
	}
}

func (m *member) order(rm removal, in *installation) {
	parts := rm.of(WebhookKind, ControllerKind, NamespaceKind, DefinitionKind, AccessKind)
	// The fleet would put back whatever went before it had let go.
	need(rm.of(gcp.EntryKind, UninstallKind), parts)
	// A webhook with no backend refuses writes, and a controller makes its webhook again.
	need(rm[WebhookKind], rm.of(ControllerKind, NamespaceKind))
	need(rm[ControllerKind], rm.of(NamespaceKind, DefinitionKind, AccessKind))
	// Kubernetes collects a constraint's definition once its template has gone.
	for _, r := range rm[DefinitionKind] {
		if strings.HasSuffix(activities.Fact(r, factName), "."+constraintGroup) && m.keeps(r) {
			need([]*pb.Resource{r}, slices.DeleteFunc(rm.of(DefinitionKind), func(other *pb.Resource) bool { return activities.Fact(other, factName) != templateDefinition }))
		}
	}
	after(rm[InstallationKind], parts)
	after(rm.of(StopKind, OrphanKind, SyncKind, UninstallKind, NamespaceKind, DefinitionKind), rm[SaveKind])
	if len(rm.of(gcp.EntryKind, UninstallKind)) > 0 {
		after(rm[gcp.EntryKind], rm[SaveKind])
		for _, save := range rm[SaveKind] {
			save.Claim.OnlyWith = rm.of(gcp.EntryKind, UninstallKind)[0].GetKey()
		}
	} else {
		// An abandoned webhook may be dead, and would refuse the save.
		after(rm[SaveKind], rm[WebhookKind])
	}
	// Each of Config Sync's controllers makes the next again.
	rank := func(r *pb.Resource) int {
		return cmp.Or(slices.Index([]string{operatorName, managerName}, activities.Fact(r, factName))+1, 3)
	}
	for _, r := range rm[ControllerKind] {
		need([]*pb.Resource{r}, slices.DeleteFunc(rm.of(ControllerKind), func(other *pb.Resource) bool { return rank(other) <= rank(r) }))
	}
	m.orderSyncs(rm, in.syncs())
}

// orderSyncs has each sync object set to Orphan while nothing can set it back.
func (m *member) orderSyncs(rm removal, syncs []kube.Object) {
	after(rm.of(SyncKind, UninstallKind, NamespaceKind, DefinitionKind), rm[OrphanKind])
	for i, r := range rm[SyncKind] {
		sync, one := syncs[i], rm[SyncKind][i:i+1]
		need(one, slices.DeleteFunc(rm.of(NamespaceKind, DefinitionKind), func(container *pb.Resource) bool {
			return !slices.Contains([]string{sync.GetNamespace(), sync.Resource.GroupResource().String()}, activities.Fact(container, factName))
		}))
		if len(rm[UninstallKind]) > 0 && fleetMark(sync) == "" && sync.GetName() != "root-sync" {
			// The user's own go while syncing is stopped: turning Config Sync off may start it again.
			after(rm[UninstallKind], one)
			after(one, rm[StopKind])
			r.Claim.OnlyWith = rm[gcp.EntryKind][0].GetKey()
		} else {
			need(rm[gcp.EntryKind], one)
		}
	}
	if len(rm[UninstallKind]) > 0 {
		after(rm.of(OrphanKind, UninstallKind), rm[StopKind])
	} else {
		// A controller that stays would set the policy back.
		after(rm[OrphanKind], rm[ControllerKind])
		need(rm[ControllerKind], rm[SyncKind])
	}
}
