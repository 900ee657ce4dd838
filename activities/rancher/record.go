package rancher

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/capi"
	"github.com/decom-project/decom/activities/manager"
	pb "github.com/decom-project/decom/api/decom/v1"
)

const (
	provisioningFinalizer = "wrangler.cattle.io/provisioning-cluster-remove"
	managementFinalizer   = "wrangler.cattle.io/mgmt-cluster-remove"
)

// finalizers are Rancher's own. Any other is someone else's.
var finalizers = append(strings.Fields(`
	wrangler.cattle.io/eks-controller-remove wrangler.cattle.io/gke-controller-remove
	wrangler.cattle.io/rke-cluster-remove wrangler.cattle.io/cloud-config-secret-remover wrangler.cattle.io/rke-control-plane-remove
	wrangler.cattle.io/machine-provision-remove wrangler.cattle.io/rke-bootstrap-etcd-removal
	controller.cattle.io/cluster-agent-controller-cleanup controller.cattle.io/cluster-provisioner-controller
	controller.cattle.io/cluster-scoped-gc controller.cattle.io/mgmt-cluster-rbac-remove`), provisioningFinalizer, managementFinalizer)

// With an id of this form, Rancher made the provisioning Cluster from the management one, and not the other way round.
var legacyID = regexp.MustCompile(`^(c-[a-z0-9]{5}|local)$`)

func (Dialect) Read(ctx context.Context, api *manager.API, target *pb.Target, roots []types.UID) (*manager.Record, error) {
	record, err := readRoots(ctx, api, target.GetRancher(), roots)
	if err != nil {
		return nil, err
	}
	management, provisioning := record.First(managementCluster), record.First(provisioningCluster)
	if record.Top = cmp.Or(provisioning, management); management != nil && legacyID.MatchString(management.GetName()) {
		record.Top = management
	}
	record.Shown, record.Vanished = cmp.Or(provisioning, management, record.First(configKinds...)), management == nil
	for _, o := range record.Objects {
		o.Root, o.Link, o.Builds = true, "Rancher's record of the cluster that you named", slices.Contains(configKinds, o.Kind())
		switch {
		case o.Builds && management != nil:
			o.Parent, o.Link = management, "its operator's config, under the cluster's id"
		case !o.Builds && o != record.Top:
			o.Parent, o.Link = record.Top, "Rancher's other record of it; deleting either deletes both"
		}
	}
	if err := readMachines(ctx, api, record, target.GetRancher(), roots); err != nil {
		return nil, err
	}
	for _, o := range record.Objects {
		o.Known = slices.Concat(o.Known, finalizers)
	}
	record.Broken = lostCredential(ctx, api, record)
	return record, nil
}

func readRoots(ctx context.Context, api *manager.API, target *pb.Rancher, roots []types.UID) (*manager.Record, error) {
	id := target.GetName()
	// A display name that named nothing need not be a name that the API takes.
	if !isObjectName(id) {
		return &manager.Record{}, nil
	}
	management, err := api.Get(ctx, managementCluster, "", id)
	if err != nil {
		return nil, err
	}
	provisioning, err := api.List(ctx, provisioningCluster, target.GetNamespace(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	objects := append([]*manager.Object{management}, provisioning...)
	for _, kind := range configKinds {
		config, err := api.Get(ctx, kind, configNamespace, id)
		if err != nil {
			return nil, err
		}
		objects = append(objects, config)
	}
	if management != nil && target.GetNamespace() != "" && roots == nil &&
		cmp.Or(management.Text("spec", "fleetWorkspaceName"), target.GetNamespace()) != target.GetNamespace() {
		return &manager.Record{}, nil
	}
	record := &manager.Record{}
	for _, o := range objects {
		switch {
		case o == nil:
		case slices.Contains(roots, o.GetUID()), idOf(o) == id && (roots == nil || slices.ContainsFunc(roots, o.OwnedBy)):
			record.Objects = append(record.Objects, o)
		case idOf(o) == id:
			record.Replaced = o
		}
	}
	return record, nil
}

// readMachines adds the Cluster API objects that Rancher made, and notes a Cluster of the same name that it did not.
func readMachines(ctx context.Context, api *manager.API, record *manager.Record, target *pb.Rancher, roots []types.UID) error {
	namespace, name := target.GetNamespace(), target.GetDisplayName()
	provisioning := record.First(provisioningCluster)
	if provisioning != nil {
		namespace, name = provisioning.GetNamespace(), provisioning.GetName()
	} else if roots == nil && len(record.Objects) > 0 && !administrated(record) || namespace == "" || !isObjectName(name) || legacyID.MatchString(target.GetName()) {
		return nil
	}
	cluster, err := api.Get(ctx, capi.ClusterKind, namespace, name)
	if err != nil {
		return err
	}
	ours := cluster != nil && (slices.Contains(roots, cluster.GetUID()) || provisioning != nil && cluster.OwnedBy(provisioning.GetUID()))
	var successor *manager.Object
	if provisioning == nil && !ours {
		if successor, err = api.Get(ctx, provisioningCluster, namespace, name); err != nil {
			return err
		}
		// With Rancher's cluster gone, the garbage collector deletes the Cluster that was its.
		if ours = cluster != nil && successor == nil && roots == nil && capi.OwnedByRancher(cluster); ours && !cluster.Deleting() {
			return activities.Waiting("the garbage collector to delete %s, whose owner has gone", cluster)
		}
	}
	if cluster != nil && !ours {
		noteNamesake(record)
		return nil
	}
	if provisioning != nil && !provisioning.Sets("spec", "rkeConfig") && !ours {
		return nil
	}
	tree, err := capi.ReadTree(ctx, api, namespace, name, cmp.Or(cluster, successor), ours, ec2Machine, rkeControlPlane, rkeBootstrap)
	// With the Cluster gone, only Rancher's own kinds tell its remains from a namesake's.
	if err != nil || !ours && tree.First(ec2Machine, rkeControlPlane, rkeBootstrap) == nil {
		return err
	}
	if ours {
		cluster.Root, cluster.Parent, cluster.Link = true, provisioning, "its owner reference has the UID of Rancher's cluster"
		if provisioning == nil {
			cluster.Link = "it was Rancher's cluster's, and is being deleted"
		}
	}
	if len(record.Objects) == 0 {
		for _, o := range tree.Objects {
			o.Root = o.Parent == nil
		}
	}
	record.Objects = append(record.Objects, tree.Objects...)
	capi.NoteMachineHooks(record)
	return nil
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

func isObjectName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

// lostCredential says why an operator will never finish: it reads the credential first, even for an imported cluster.
func lostCredential(ctx context.Context, api *manager.API, record *manager.Record) string {
	config := record.First(eksConfig, gkeConfig)
	if config == nil {
		return ""
	}
	credential := cmp.Or(config.Text("spec", "amazonCredentialSecret"), config.Text("spec", "googleCredentialSecret"))
	namespace, name, qualified := strings.Cut(credential, ":")
	if !qualified {
		return ""
	}
	// Whoever may not read the secret waits for the operator to stall instead.
	if secret, err := api.Secret(ctx, namespace, name); secret != nil || err != nil {
		return ""
	}
	return "its cloud credential " + credential + " is gone"
}
