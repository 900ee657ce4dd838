package capi

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/decom-project/decom/activities/manager"
)

const (
	coreGroup           = "cluster.x-k8s.io"
	infrastructureGroup = "infrastructure." + coreGroup
	controlPlaneGroup   = "controlplane." + coreGroup
	clusterLabel        = coreGroup + "/cluster-name"

	clusterFinalizer         = "cluster." + coreGroup
	awsClusterFinalizer      = "awscluster." + infrastructureGroup
	awsControlPlaneFinalizer = "awsmanagedcontrolplane." + controlPlaneGroup
)

// The kinds of Cluster API itself that other packages read.
var (
	ClusterKind = schema.GroupKind{Group: coreGroup, Kind: "Cluster"}
	MachineKind = schema.GroupKind{Group: coreGroup, Kind: "Machine"}
)

var (
	machineDeployment   = schema.GroupKind{Group: coreGroup, Kind: "MachineDeployment"}
	machineSet          = schema.GroupKind{Group: coreGroup, Kind: "MachineSet"}
	machinePool         = schema.GroupKind{Group: coreGroup, Kind: "MachinePool"}
	kubeadmControlPlane = schema.GroupKind{Group: controlPlaneGroup, Kind: "KubeadmControlPlane"}

	awsCluster        = schema.GroupKind{Group: infrastructureGroup, Kind: "AWSCluster"}
	awsControlPlane   = schema.GroupKind{Group: controlPlaneGroup, Kind: "AWSManagedControlPlane"}
	awsMachine        = schema.GroupKind{Group: infrastructureGroup, Kind: "AWSMachine"}
	awsMachinePool    = schema.GroupKind{Group: infrastructureGroup, Kind: "AWSMachinePool"}
	awsNodeGroup      = schema.GroupKind{Group: infrastructureGroup, Kind: "AWSManagedMachinePool"}
	awsFargateProfile = schema.GroupKind{Group: infrastructureGroup, Kind: "AWSFargateProfile"}

	// These are few, and so are read whatever their labels.
	unlabelledKinds = []schema.GroupKind{awsCluster, awsControlPlane, awsFargateProfile}
	labelledKinds   = []schema.GroupKind{machineDeployment, machineSet, machinePool, MachineKind, kubeadmControlPlane, awsMachine, awsMachinePool, awsNodeGroup}
	buildingKinds   = []schema.GroupKind{awsCluster, awsControlPlane, awsMachinePool, awsNodeGroup, awsFargateProfile}
)

// finalizers are those that guard only the cloud, or the order of a deletion. Any other is someone else's.
var finalizers = append(strings.Fields(`
	machine.cluster.x-k8s.io machinepool.cluster.x-k8s.io kubeadm.controlplane.cluster.x-k8s.io
	cluster.x-k8s.io/machinedeployment cluster.x-k8s.io/machineset
	machinedeployment.topology.cluster.x-k8s.io machineset.topology.cluster.x-k8s.io
	awsmachine.infrastructure.cluster.x-k8s.io
	awsmachinepool.infrastructure.cluster.x-k8s.io awsmanagedmachinepools.infrastructure.cluster.x-k8s.io
	awsfargateprofile.infrastructure.cluster.x-k8s.io`), clusterFinalizer, awsClusterFinalizer, awsControlPlaneFinalizer)

type reference struct {
	kind schema.GroupKind
	name string
}

// referenceAt reads both forms: v1beta1 gives an API version, and v1beta2 a group.
func referenceAt(o *manager.Object, path ...string) reference {
	field := func(name string) string { return o.Text(append(slices.Clip(path), name)...) }
	group, _, _ := strings.Cut(field("apiVersion"), "/")
	return reference{schema.GroupKind{Group: cmp.Or(field("apiGroup"), group), Kind: field("kind")}, field("name")}
}

func infrastructureOf(o *manager.Object) reference {
	if o.Kind() == machinePool {
		return referenceAt(o, "spec", "template", "spec", "infrastructureRef")
	}
	return referenceAt(o, "spec", "infrastructureRef")
}

// referencesOf leaves out templates, which clusters share.
func referencesOf(o *manager.Object) []reference {
	var references []reference
	switch o.Kind() {
	case ClusterKind:
		references = []reference{infrastructureOf(o), referenceAt(o, "spec", "controlPlaneRef")}
	case MachineKind, machinePool:
		references = []reference{infrastructureOf(o), referenceAt(o, "spec", "bootstrap", "configRef")}
	}
	return slices.DeleteFunc(references, func(r reference) bool { return r.name == "" })
}

// InfrastructureKind is that of a Machine's infrastructure object, whether or not that still exists.
func InfrastructureKind(machine *manager.Object) schema.GroupKind {
	return infrastructureOf(machine).kind
}

// InfrastructureName is that object's name.
func InfrastructureName(machine *manager.Object) string { return infrastructureOf(machine).name }

// OwnedByRancher reports whether one of Rancher's provisioning clusters is, or was, an owner.
func OwnedByRancher(o *manager.Object) bool {
	return slices.ContainsFunc(o.GetOwnerReferences(), isRancherOwner)
}

func isRancherOwner(owner metav1.OwnerReference) bool {
	return owner.Kind == "Cluster" && strings.HasPrefix(owner.APIVersion, "provisioning.cattle.io/")
}

// tree gathers the objects that bear a cluster's name, and then works out which belong to it.
type tree struct {
	api             *manager.API
	namespace, name string
	listed          map[schema.GroupKind]bool
	candidates      []*manager.Object
	byReference     map[reference]*manager.Object
	referrers       map[types.UID]*manager.Object
}

// ReadTree returns a Cluster and what goes with it. The cluster is whichever has
// the name now, or nil. Unless it is ours, only an earlier one's remains count.
// More kinds may be given, to be found even when nothing refers to them any more.
func ReadTree(ctx context.Context, api *manager.API, namespace, name string, cluster *manager.Object, ours bool, more ...schema.GroupKind) (*manager.Record, error) {
	t := &tree{
		api: api, namespace: namespace, name: name,
		listed: map[schema.GroupKind]bool{}, byReference: map[reference]*manager.Object{}, referrers: map[types.UID]*manager.Object{},
	}
	record := &manager.Record{}
	if ours {
		record.Top, cluster.Link = cluster, "the Cluster that you named"
		t.add(cluster)
	}
	if err := t.gather(ctx, more); err != nil {
		return nil, err
	}
	byUID := map[types.UID]*manager.Object{}
	for _, o := range t.candidates {
		byUID[o.GetUID()] = o
	}
	for _, o := range t.candidates {
		t.link(o, record.Top, byUID)
	}
	for _, o := range t.candidates {
		root := o
		for root.Parent != nil {
			root = root.Parent
		}
		if root == record.Top || belongsAlone(root, cluster, ours) {
			o.Known, o.Builds = finalizers, slices.Contains(buildingKinds, o.Kind())
			record.Objects = append(record.Objects, o)
		}
	}
	return record, nil
}

// belongsAlone judges an object that no owner or reference ties to the Cluster.
func belongsAlone(o, cluster *manager.Object, ours bool) bool {
	switch {
	case ours:
		// What an earlier Cluster of the name left is not this one's.
		return !slices.ContainsFunc(o.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.Kind == ClusterKind.Kind })
	case cluster != nil:
		return o.Deleting() && !o.OwnedBy(cluster.GetUID()) && o.GetCreationTimestamp().Time.Before(cluster.GetCreationTimestamp().Time)
	}
	// An object with no owner yet may be the first of a new cluster.
	return o.Deleting() || len(o.GetOwnerReferences()) > 0
}

func (t *tree) add(o *manager.Object) {
	if r := (reference{o.Kind(), o.GetName()}); t.byReference[r] == nil {
		t.byReference[r], t.candidates = o, append(t.candidates, o)
	}
}

func (t *tree) gather(ctx context.Context, more []schema.GroupKind) error {
	for _, kind := range slices.Concat(unlabelledKinds, labelledKinds, more) {
		if err := t.list(ctx, kind); err != nil {
			return err
		}
	}
	// The list grows as references are followed.
	for followed := 0; followed < len(t.candidates); {
		o := t.candidates[followed]
		followed++
		for _, r := range referencesOf(o) {
			if err := t.follow(ctx, r); err != nil {
				return err
			}
			if referred := t.byReference[r]; referred != nil {
				t.referrers[referred.GetUID()] = o
			}
		}
	}
	return nil
}

func (t *tree) follow(ctx context.Context, r reference) error {
	if err := t.list(ctx, r.kind); err != nil || t.byReference[r] != nil {
		return err
	}
	o, err := t.api.Get(ctx, r.kind, t.namespace, r.name)
	if o != nil && cmp.Or(o.GetLabels()[clusterLabel], t.name) == t.name {
		t.add(o)
	}
	return err
}

func (t *tree) list(ctx context.Context, kind schema.GroupKind) error {
	if t.listed[kind] {
		return nil
	}
	t.listed[kind] = true
	var options metav1.ListOptions
	if !slices.Contains(unlabelledKinds, kind) {
		options.LabelSelector = labels.Set{clusterLabel: t.name}.String()
	}
	objects, err := t.api.List(ctx, kind, t.namespace, options)
	for _, o := range objects {
		if ClusterNameOf(o) == t.name {
			t.add(o)
		}
	}
	return err
}

// ClusterNameOf is the name of the Cluster that o is part of, whether or not that still exists.
func ClusterNameOf(o *manager.Object) string {
	for _, owner := range o.GetOwnerReferences() {
		if owner.Kind == ClusterKind.Kind && strings.HasPrefix(owner.APIVersion, coreGroup+"/") {
			return owner.Name
		}
	}
	return cmp.Or(o.GetLabels()[clusterLabel], o.Text("spec", "clusterName"))
}

// link prefers a nearer owner to the Cluster, which also owns some of its grandchildren.
func (t *tree) link(o, top *manager.Object, byUID map[types.UID]*manager.Object) {
	if o == top {
		return
	}
	o.Link = "it has the cluster's name in its label or spec"
	if referrer := t.referrers[o.GetUID()]; referrer != nil && !descends(referrer, o) {
		o.Parent, o.Link = referrer, "the object above refers to it"
	}
	for _, reference := range o.GetOwnerReferences() {
		if owner := byUID[reference.UID]; owner != nil && !descends(owner, o) && (o.Parent == nil || owner != top || o.Parent == top) {
			o.Parent, o.Link = owner, "its owner reference has the UID of the object above"
		}
	}
}

// descends keeps owner references that run in a circle from becoming a loop.
func descends(o, from *manager.Object) bool {
	for ; o != nil; o = o.Parent {
		if o == from {
			return true
		}
	}
	return false
}
