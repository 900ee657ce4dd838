// Package capi is the dialect of Cluster API: its objects at whatever version
// is served, and what its AWS provider records of the cloud.
package capi

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/aws"
	"github.com/decom-project/decom/activities/eks"
	"github.com/decom-project/decom/activities/manager"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const (
	pausedAnnotation = "cluster.x-k8s.io/paused"
	// Cluster API ignores the annotation's value, so it can say who set it.
	byDecom = "decom"
)

func pausedByDecom(o *manager.Object) bool {
	return (o.Kind() == awsCluster || o.Kind() == awsControlPlane) && o.GetAnnotations()[pausedAnnotation] == byDecom
}

// Dialect reads Cluster API, and looks into AWS with these credentials.
type Dialect struct{ AWS *eks.Target }

func (Dialect) Name() string { return "Cluster API" }

func (Dialect) Where(target *pb.Target) (string, string) {
	return target.GetCapi().GetManager(), target.GetCapi().GetAccount()
}

func (Dialect) Resolve(_ context.Context, _ *manager.API, target *pb.Target, in string) (*pb.Target, error) {
	target = proto.CloneOf(target)
	target.GetCapi().Manager = in
	return target, nil
}

func (Dialect) Read(ctx context.Context, api *manager.API, target *pb.Target, roots []types.UID) (*manager.Record, error) {
	namespace, name := target.GetCapi().GetNamespace(), target.GetCapi().GetName()
	cluster, err := api.Get(ctx, ClusterKind, namespace, name)
	if err != nil {
		return nil, err
	}
	ours := cluster != nil && (roots == nil || slices.Contains(roots, cluster.GetUID()))
	record, err := ReadTree(ctx, api, namespace, name, cluster, ours)
	if err != nil {
		return nil, err
	}
	for _, o := range record.Objects {
		o.Root = o.Parent == nil
	}
	if !ours {
		record.Replaced = cluster
	}
	record.Shown, record.Vanished, record.Broken = record.Top, record.Top == nil, outOfOrder(record)
	if owner := networkOwner(record); owner != nil && pausedByDecom(owner) {
		owner.Hopeless = []string{awsClusterFinalizer, awsControlPlaneFinalizer}
		if ours {
			cluster.Queued = []string{clusterFinalizer}
		}
		// Cluster API deletes the infrastructure object only after this one.
		if owner.Kind() == awsControlPlane && owner.Deleting() {
			record.Broken = cmp.Or(record.Broken, "decom has paused "+owner.String())
		}
	}
	return record, readHooks(ctx, api, record)
}

func (Dialect) Objections(ctx context.Context, api *manager.API, record *manager.Record) ([]*pb.Blocker, error) {
	blockers := Pauses(record)
	top := record.Top
	if top == nil {
		return blockers, nil
	}
	for _, owner := range top.GetOwnerReferences() {
		if isRancherOwner(owner) && !top.Deleting() {
			blockers = append(blockers, manager.Objection(
				"delete it through Rancher, with decom delete rancher "+plan.ShellWord(owner.Name)+" -n "+top.GetNamespace(),
				"%s belongs to Rancher's cluster %s, which would make it again", top, owner.Name))
		}
	}
	host, err := api.Host(ctx)
	if endpoint, _ := url.Parse(host); endpoint != nil && endpoint.Host == endpointOf(top) {
		blockers = append(blockers, manager.Objection("move it to another management cluster first", "%s is the management cluster itself", top))
	}
	return blockers, err
}

// endpointOf is the API's host, and its port unless that is the usual one.
func endpointOf(o *manager.Object) string {
	host := o.Text("spec", "controlPlaneEndpoint", "host")
	if parsed, err := url.Parse(host); err == nil && parsed.Host != "" {
		return parsed.Host
	}
	if port, _, _ := unstructured.NestedInt64(o.Object, "spec", "controlPlaneEndpoint", "port"); port != 0 && port != 443 {
		return host + ":" + strconv.FormatInt(port, 10)
	}
	return host
}

// Pauses are objections, because a paused object takes a delete and then does nothing.
func Pauses(record *manager.Record) []*pb.Blocker {
	for _, o := range record.Objects {
		if _, annotated := o.GetAnnotations()[pausedAnnotation]; annotated && !pausedByDecom(o) || o.Kind() == ClusterKind && o.Flag("spec", "paused") {
			return []*pb.Blocker{manager.Objection(
				"if no move to another management cluster is under way, unpause it", "%s is paused, so Cluster API would not act on its deletion", o)}
		}
	}
	return nil
}

// Inside gives no way in once the last machine is going.
func (Dialect) Inside(ctx context.Context, d *manager.Deletion) (*rest.Config, error) {
	record, err := d.RecordForStep(ctx)
	if err != nil {
		return nil, err
	}
	cluster := record.First(ClusterKind)
	if cluster == nil || cluster.Deleting() && !slices.ContainsFunc(record.OfKind(MachineKind), func(machine *manager.Object) bool { return !machine.Deleting() }) {
		return nil, nil
	}
	return manager.WorkloadConfig(ctx, d.API, cluster.GetNamespace(), cluster.GetName())
}

func (Dialect) Classify(err error) *activities.Error { return aws.Classify(err) }

// Names keeps to the target's namespace, since another may be another tenant's.
func (Dialect) Names(ctx context.Context, api *manager.API, target *pb.Target) ([]string, error) {
	clusters, err := api.List(ctx, ClusterKind, target.GetCapi().GetNamespace(), metav1.ListOptions{})
	var names []string
	for _, cluster := range clusters {
		names = append(names, cluster.Path())
	}
	return names, err
}
