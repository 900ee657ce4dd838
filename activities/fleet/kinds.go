package fleet

import (
	"context"
	"slices"
	"time"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/gcp"
	pb "github.com/decom-project/decom/api/decom/v1"
)

const (
	// MemberKind is a membership. It stays, and is listed only if it is kept or cannot be read.
	MemberKind = "fleet-member"
	// InstallationKind is a feature's software as a whole, where nothing shows that the fleet installed it.
	InstallationKind = "feature-installation"
	// SaveKind is the lack of a copy of the user's objects.
	SaveKind = "unsaved-objects"
	// CopyKind is a ConfigMap in which decom saved them.
	CopyKind = "saved-objects"
	// StopKind is Config Sync at work.
	StopKind = "syncing"
	// OrphanKind is a sync object's power to delete what it synced.
	OrphanKind = "sync-cascade"
	// SyncKind is a RootSync or a RepoSync.
	SyncKind = "sync-object"
	// UninstallKind is the fleet's intent to have the feature installed.
	UninstallKind = "feature-install"
	// WebhookKind is an admission webhook whose backend is the feature's.
	WebhookKind = "feature-webhook"
	// ControllerKind is one of the feature's Deployments.
	ControllerKind = "feature-controller"
	// NamespaceKind is one of the feature's namespaces.
	NamespaceKind = "feature-namespace"
	// DefinitionKind is one of the feature's CustomResourceDefinitions.
	DefinitionKind = "feature-crd"
	// AccessKind is one of the feature's ClusterRoles or their bindings.
	AccessKind = "feature-rbac"
)

var (
	partKinds = []string{WebhookKind, ControllerKind, SyncKind, NamespaceKind, DefinitionKind, AccessKind}
	kindNames = slices.Concat([]string{MemberKind, InstallationKind, CopyKind, SaveKind, StopKind, OrphanKind, UninstallKind, gcp.EntryKind}, partKinds)
)

// Catalogue describes every kind. They are bound to no fleet, so their functions must not be called.
func Catalogue() []activities.Kind { return new(scope).kinds() }

// kinds lists the kinds. Their order is not here but in order.go, since it holds for each member alone.
func (s *scope) kinds() []activities.Kind {
	step := func(name, activity string, typical time.Duration,
		observe func(*member, context.Context, *pb.Resource) (*activities.Sighting, error), remove func(*member, context.Context, *pb.Resource) error,
	) activities.Kind {
		return activities.Kind{
			// Each write follows a fresh read and is safe to repeat, so a retry can be quick.
			Name: name, Activity: activity, Typical: typical, Policy: activities.Retry(time.Second, 10*time.Second, 10),
			// The fleet reports on a member only every few minutes.
			Patience: 20 * time.Minute,
			Observe:  s.observe(observe), Delete: s.act(remove),
		}
	}
	updatesFeature := func(*pb.Resource) ([]string, string) { return []string{"gkehub.features.update"}, s.asked.GetProject() }

	stop := step(StopKind, "StopSyncing", 30*time.Second, (*member).observeStop, (*member).stopSyncing)
	stop.UndoActivity, stop.Undo, stop.Needs = "ResumeSyncing", s.act((*member).resumeSyncing), updatesFeature
	orphan := step(OrphanKind, "OrphanSyncedObjects", time.Second, (*member).observePolicy, (*member).orphan)
	orphan.UndoActivity, orphan.Undo = "RestoreSyncPolicy", s.act((*member).restorePolicy)
	uninstall := step(UninstallKind, "UninstallFeature", time.Minute, (*member).observeUninstall, (*member).uninstall)
	uninstall.Needs = updatesFeature
	save := step(SaveKind, "SaveObjects", 2*time.Second, (*member).observeSave, (*member).save)
	save.Doing, stop.Doing, orphan.Doing, uninstall.Doing = "saving", "stopping", "setting to Orphan", "uninstalling"
	entry := gcp.EntryKindOf()
	entry.Observe, entry.Delete = s.observe((*member).observeEntry), s.act((*member).removeEntry)

	kinds := []activities.Kind{
		{Name: MemberKind, Vital: true, Observe: activities.AssumePresent},
		step(InstallationKind, "ConfirmFeatureRemoved", time.Second, (*member).observeInstallation, (*member).awaitParts),
		{Name: CopyKind, Observe: s.observe((*member).observeObject)},
		save, stop, orphan,
		step(SyncKind, "DeleteSyncObject", 10*time.Second, (*member).observeObject, (*member).deleteSync),
		uninstall, entry,
		step(WebhookKind, "DeleteFeatureWebhook", time.Second, (*member).observeObject, (*member).deletePart),
		step(ControllerKind, "DeleteFeatureController", time.Second, (*member).observeObject, (*member).deletePart),
		step(NamespaceKind, "DeleteFeatureNamespace", 30*time.Second, (*member).observeObject, (*member).deleteContainer),
		step(DefinitionKind, "DeleteFeatureCRD", 5*time.Second, (*member).observeObject, (*member).deleteContainer),
		step(AccessKind, "DeleteFeatureRBAC", time.Second, (*member).observeObject, (*member).deletePart),
	}
	for i, kind := range kinds {
		kinds[i].Find = func(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
			found, err := s.found.Get(func() ([]*pb.Resource, error) { return s.findAll(ctx, scan) })
			if err != nil && kind.Name != MemberKind {
				// The vital kind reports it once, and holds up the rest.
				return cloned(scan.RecordedOf(kind.Name)), nil
			}
			return slices.DeleteFunc(slices.Clone(found), func(r *pb.Resource) bool { return r.GetKind() != kind.Name }), err
		}
	}
	return append(kinds, gcp.Permissions())
}
