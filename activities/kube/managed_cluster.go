package kube

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// ManagedClusterKind is another cluster that this one manages. It has no
// resources, and is a kind so that its check can be skipped.
const ManagedClusterKind = "managed-cluster"

var managedClusters = []schema.GroupResource{{Group: "cluster.x-k8s.io", Resource: "clusters"}, {Group: "management.cattle.io", Resource: "clusters"}}

// ManagedClusters is the kind that stops the deletion of a management cluster.
// What it manages would run on, with nothing left that knows how to delete it.
func (c *Cluster) ManagedClusters() activities.Kind {
	return activities.Kind{
		Name: ManagedClusterKind, Gate: true, Stake: "other clusters lose their manager",
		Find: func(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
			if scan.Started() || slices.Contains(c.options.GetSkipKinds(), ManagedClusterKind) {
				return nil, nil
			}
			api, err := c.reach(ctx, scan)
			if c.narrow {
				api, err = c.connect(ctx)
			}
			if api == nil {
				return nil, err
			}
			names, err := c.listManaged(ctx, api)
			if len(names) > 0 {
				scan.Block(&pb.Blocker{
					Holder:  names[0],
					Message: fmt.Sprintf("the cluster still manages others (%.300s)", strings.Join(names, ", ")),
					Remedy:  "delete or move those first", StopsEverything: true,
				})
			}
			return nil, classify(err)
		},
	}
}

func (c *Cluster) listManaged(ctx context.Context, api *clients) (names []string, err error) {
	served, err := c.served(api, among(managedClusters))
	if err != nil {
		return nil, err
	}
	for _, resource := range served {
		if !slices.Contains(managedClusters, resource.GroupResource()) {
			continue
		}
		objects, err := listObjects(ctx, api, resource.GroupVersionResource)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			// Rancher, and its agent in every cluster that it manages, calls the one that it runs in "local".
			if name := path.Join(object.GetNamespace(), object.GetName()); name != "local" && name != "fleet-local/local" {
				names = append(names, name)
			}
		}
	}
	return names, nil
}
