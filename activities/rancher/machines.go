package rancher

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/capi"
	"github.com/decom-project/decom/activities/manager"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// nameHolder is whatever has a cluster's name among Cluster API's objects.
type nameHolder struct {
	// cluster is Cluster API's, or nil, and ours says that Rancher made it for this record.
	cluster *manager.Object
	ours    bool
	// successor is a provisioning Cluster that has taken the name since this record's went.
	successor *manager.Object
}

// readMachines adds the Cluster API objects that Rancher made, and notes a Cluster of the same name that it did not.
func readMachines(ctx context.Context, api *manager.API, record *manager.Record, target *pb.Rancher, roots []types.UID) error {
	name, mayHave := nameInClusterAPI(record, target, roots)
	if !mayHave {
		return nil
	}
	provisioning := record.First(provisioningCluster)
	holder, err := holderOf(func(kind schema.GroupKind) (*manager.Object, error) {
		return api.Get(ctx, kind, name.Namespace, name.Name)
	}, provisioning, roots)
	switch {
	case err != nil:
		return err
	case holder.ours:
	case holder.cluster != nil:
		noteNamesake(record)
		return nil
	case provisioning != nil && !provisioning.Sets("spec", "rkeConfig"):
		return nil
	}
	tree, err := capi.ReadTree(ctx, api, name.Namespace, name.Name, cmp.Or(holder.cluster, holder.successor), holder.ours, ec2Machine, rkeControlPlane, rkeBootstrap)
	// With the Cluster gone, only Rancher's own kinds tell its remains from a namesake's.
	if err == nil && (holder.ours || tree.First(ec2Machine, rkeControlPlane, rkeBootstrap) != nil) {
		graft(record, tree)
	}
	return err
}

// nameInClusterAPI is the provisioning Cluster's name. With that gone, it is what the target remembers.
func nameInClusterAPI(record *manager.Record, target *pb.Rancher, roots []types.UID) (name types.NamespacedName, mayHave bool) {
	if provisioning := record.First(provisioningCluster); provisioning != nil {
		return types.NamespacedName{Namespace: provisioning.GetNamespace(), Name: provisioning.GetName()}, true
	}
	name = types.NamespacedName{Namespace: target.GetNamespace(), Name: target.GetDisplayName()}
	hostedOrImported := legacyID.MatchString(target.GetName()) || roots == nil && len(record.Objects) > 0 && !administrated(record)
	return name, !hostedOrImported && name.Namespace != "" && isObjectName(name.Name)
}

func holderOf(named func(schema.GroupKind) (*manager.Object, error), provisioning *manager.Object, roots []types.UID) (nameHolder, error) {
	cluster, err := named(capi.ClusterKind)
	ours := cluster != nil && (slices.Contains(roots, cluster.GetUID()) || provisioning != nil && cluster.OwnedBy(provisioning.GetUID()))
	if err != nil || ours || provisioning != nil {
		return nameHolder{cluster: cluster, ours: ours}, err
	}
	successor, err := named(provisioningCluster)
	// With Rancher's cluster gone, the garbage collector deletes the Cluster that was its.
	orphaned := err == nil && cluster != nil && successor == nil && roots == nil && capi.OwnedByRancher(cluster)
	if orphaned && !cluster.Deleting() {
		err = activities.Waiting("the garbage collector to delete %s, whose owner has gone", cluster)
	}
	return nameHolder{cluster, orphaned, successor}, err
}

// graft puts Cluster API's objects below Rancher's, or in their place if those have gone.
func graft(record, tree *manager.Record) {
	if cluster := tree.Top; cluster != nil {
		cluster.Root, cluster.Link = true, "it was Rancher's cluster's, and is being deleted"
		if cluster.Parent = record.First(provisioningCluster); cluster.Parent != nil {
			cluster.Link = "its owner reference has the UID of Rancher's cluster"
		}
	}
	if len(record.Objects) == 0 {
		for _, o := range tree.Objects {
			o.Root = o.Parent == nil
		}
	}
	record.Objects = append(record.Objects, tree.Objects...)
	capi.NoteMachineHooks(record)
}

// administrated is true of an RKE2 or K3s cluster that Rancher made. Its management Cluster otherwise looks imported.
func administrated(record *manager.Record) bool {
	management := record.First(managementCluster)
	return management != nil && management.GetAnnotations()["provisioning.cattle.io/administrated"] == "true"
}

// noteNamesake marks the finalizer that waits for the namesake to go, and the one that waits for that finalizer.
func noteNamesake(record *manager.Record) {
	management, provisioning := record.First(managementCluster), record.First(provisioningCluster)
	if provisioning == nil {
		return
	}
	provisioning.Hopeless = []string{provisioningFinalizer}
	if management != nil && record.Top == provisioning {
		management.Queued = []string{managementFinalizer}
	}
}
