package fleet

import (
	"cmp"
	"context"
	"slices"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const factInstaller = "installer"

// mayUninstall is false if the fleet's uninstall, which spares nothing, could
// take something that must stay. decom then removes the entry, and the parts one by one.
func (m *member) mayUninstall(in *installation) bool {
	if in.rival() != "" || len(in.strangers) > 0 || len(in.twins) > 0 || m.skips(UninstallKind) {
		return false
	}
	if in.upstream() && !plan.Included(m.options, m.installationID()) {
		return false
	}
	for kind, objects := range in.byKind() {
		for _, object := range objects {
			if m.keeps(m.resourceFor(kind, object)) || kind == DefinitionKind && m.foreignUser(in, object) != nil {
				return false
			}
		}
	}
	return true
}

func (m *member) observeUninstall(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
	i := m.installer(activities.Fact(r, factInstaller))
	entry, err := m.pollEntry(ctx, i.feature)
	switch {
	case entry.Key == "" || !i.on(entry.Spec) && i.progress(entry) == notInstalled:
		return nil, err
	case i.on(entry.Spec):
		return new(m.started.Sighting(ctx, r)), nil
	case !i.atWork(entry) && i.name != policyController.name:
		// Config Management stops reporting on a part that is off. What is left is found inside the cluster.
		return nil, nil
	}
	if i.name == configSync.name || i.progress(entry) == "" {
		in, err := m.inspect(ctx)
		if in == nil || i.progress(entry) == "" && len(in.controllers) == 0 {
			return nil, err
		}
		if slices.ContainsFunc(in.syncs(), func(sync kube.Object) bool { return terminatingFor(sync, finalizerGrace) }) {
			return &activities.Sighting{}, nil
		}
	}
	return &activities.Sighting{Busy: "the fleet to uninstall it (" + cmp.Or(i.progress(entry), "no state is reported") + ")"}, nil
}

func (m *member) uninstall(ctx context.Context, r *pb.Resource) error {
	i := m.installer(activities.Fact(r, factInstaller))
	in, err := m.inspect(ctx)
	if in == nil {
		return err
	}
	entry, err := m.pollEntry(ctx, i.feature)
	if err != nil {
		return err
	}
	if !i.on(entry.Spec) {
		// The fleet may remove the controllers before they have finalized the sync objects.
		if err := m.release(ctx, in); err != nil {
			return err
		}
		return activities.Waiting("the fleet to uninstall it")
	}
	if err := m.checkHarmless(in); err != nil {
		return err
	}
	if !m.mayUninstall(in) {
		return activities.HeldBy("what has appeared in its namespaces", "the fleet's uninstall would take something along that must stay")
	}
	if err := markDoomed(ctx, in); err != nil {
		return err
	}
	return m.rewrite(ctx, r, i.feature, i.turnOff)
}

func (m *member) observeEntry(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
	if entry, err := m.pollEntry(ctx, m.asked.GetFeature()); entry.Key == "" {
		return nil, err
	}
	return new(m.started.Sighting(ctx, r)), nil
}

func (m *member) removeEntry(ctx context.Context, r *pb.Resource) error {
	return m.rewrite(ctx, r, m.asked.GetFeature(), nil)
}
