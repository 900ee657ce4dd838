// Package rancher is the dialect of Rancher: its two records of each cluster,
// the configs of its hosted clusters, and the machines that it runs on EC2.
package rancher

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/eks"
	"github.com/decom-project/decom/activities/gke"
	"github.com/decom-project/decom/activities/manager"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// The configs of hosted clusters are here, each under its cluster's id.
const configNamespace = "cattle-global-data"

var (
	managementCluster   = schema.GroupKind{Group: "management.cattle.io", Kind: "Cluster"}
	provisioningCluster = schema.GroupKind{Group: "provisioning.cattle.io", Kind: "Cluster"}
	eksConfig           = schema.GroupKind{Group: "eks.cattle.io", Kind: "EKSClusterConfig"}
	gkeConfig           = schema.GroupKind{Group: "gke.cattle.io", Kind: "GKEClusterConfig"}

	configKinds = []schema.GroupKind{
		eksConfig, gkeConfig, {Group: "aks.cattle.io", Kind: "AKSClusterConfig"}, {Group: "ali.cattle.io", Kind: "AliClusterConfig"},
	}
)

// Dialect reads Rancher, and looks into the clouds with these credentials.
type Dialect struct {
	AWS *eks.Target
	GKE *gke.Target
}

func (Dialect) Name() string { return "Rancher" }

func (Dialect) Where(target *pb.Target) (string, string) {
	return target.GetRancher().GetManager(), target.GetRancher().GetAccount()
}

// entry is a cluster as a person might name it.
type entry struct {
	id, workspace string
	// names has the display name first.
	names []string
}

// directory has every cluster of which one of Rancher's records is left.
func directory(ctx context.Context, api *manager.API) ([]*entry, error) {
	var entries []*entry
	known := map[string]*entry{}
	for _, kind := range slices.Concat([]schema.GroupKind{managementCluster, provisioningCluster}, configKinds) {
		namespace := ""
		if slices.Contains(configKinds, kind) {
			namespace = configNamespace
		}
		objects, err := api.List(ctx, kind, namespace, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			id, key := idOf(o), idOf(o)
			// Until it has an id, its name is unique only in its workspace.
			if kind == provisioningCluster && o.Text("status", "clusterName") == "" && !legacyID.MatchString(id) {
				key = o.Path()
			}
			if known[key] == nil {
				known[key] = &entry{id: id}
				entries = append(entries, known[key])
			}
			switch e := known[key]; {
			case kind == managementCluster:
				e.workspace, e.names = o.Text("spec", "fleetWorkspaceName"), []string{cmp.Or(o.Text("spec", "displayName"), id)}
			case kind == provisioningCluster:
				e.workspace, e.names = cmp.Or(e.workspace, o.GetNamespace()), append(e.names, o.GetName())
			case len(e.names) == 0 || e.names[0] == id:
				e.names = []string{cmp.Or(o.Text("spec", "displayName"), o.Text("spec", "clusterName"), id)}
			}
		}
	}
	return entries, nil
}

// idOf is the name of the management Cluster that o belongs to. A provisioning
// Cluster that has none yet is known by its own name.
func idOf(o *manager.Object) string {
	if o.Kind() == provisioningCluster {
		return cmp.Or(o.Text("status", "clusterName"), o.GetName())
	}
	return o.GetName()
}

// Resolve turns a display name into the id. If nothing has the name, it leaves no display name.
func (Dialect) Resolve(ctx context.Context, api *manager.API, target *pb.Target, in string) (*pb.Target, error) {
	target = proto.CloneOf(target)
	asked := target.GetRancher()
	asked.Manager = in
	entries, err := directory(ctx, api)
	if entries = meant(entries, asked); err == nil && len(entries) == 0 {
		entries, err = remains(ctx, api, asked.GetNamespace())
		entries = meant(entries, asked)
	}
	if err != nil {
		return nil, err
	}
	switch len(entries) {
	case 0:
		return target, nil
	case 1:
		asked.Name, asked.DisplayName, asked.Namespace = entries[0].id, entries[0].names[0], cmp.Or(entries[0].workspace, asked.GetNamespace())
		return target, nil
	}
	var ids []string
	for _, e := range entries {
		if e.id == asked.GetName() {
			e.id += " with --namespace " + e.workspace
		}
		ids = append(ids, e.id)
	}
	return nil, &activities.Error{
		Class: activities.Fatal, Message: fmt.Sprintf("the name %s is ambiguous in Rancher; give one of the ids %s", asked.GetName(), strings.Join(ids, ", ")),
	}
}

// meant returns the entries that answer to what was asked for.
func meant(entries []*entry, asked *pb.Rancher) []*entry {
	var byID, byName []*entry
	for _, e := range entries {
		switch in := asked.GetNamespace(); {
		case in != "" && cmp.Or(e.workspace, in) != in:
		case e.id == asked.GetName():
			byID = append(byID, e)
		case slices.Contains(e.names, asked.GetName()):
			byName = append(byName, e)
		}
	}
	// An id wins, whatever display name another cluster has been given.
	if len(byID) > 0 {
		return byID
	}
	return byName
}

func (Dialect) Names(ctx context.Context, api *manager.API, _ *pb.Target) ([]string, error) {
	entries, err := directory(ctx, api)
	var names []string
	for _, e := range entries {
		names = append(names, e.names[0], e.id)
	}
	return slices.Compact(names), err
}
