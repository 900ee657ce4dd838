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
