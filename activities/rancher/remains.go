package rancher

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/decom-project/decom/activities/capi"
	"github.com/decom-project/decom/activities/manager"
)

// remains has the RKE2 and K3s clusters by their Cluster API objects, which can outlast both of Rancher's records.
func remains(ctx context.Context, api *manager.API, workspace string) ([]*entry, error) {
	var entries []*entry
	seen := map[types.NamespacedName]bool{}
	for _, kind := range machineKinds {
		objects, err := api.List(ctx, kind, workspace, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			cluster := types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}
			if kind == ec2Machine {
				cluster.Name = capi.ClusterNameOf(o)
			}
			if seen[cluster] || kind == capi.ClusterKind && !capi.OwnedByRancher(o) {
				continue
			}
			seen[cluster] = true
			// Only the control plane, which is listed first, has the id.
			id := cmp.Or(o.Text("spec", "managementClusterName"), cluster.Name)
			entries = append(entries, &entry{id: id, workspace: cluster.Namespace, names: []string{cluster.Name}})
		}
	}
	return entries, nil
}
