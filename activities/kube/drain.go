package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// DrainKind is the pods on a group of nodes.
const DrainKind = "drain"

const (
	// cordonMark is on the nodes that decom cordoned, so that an undo leaves other cordons alone.
	cordonMark     = "decom/cordoned"
	factInstances  = "instances"
	factOwnerWaits = "owner-waits"
	parallelCalls  = 32
)

// Nodes are the instances that go with one resource.
type Nodes struct {
	Owner     *pb.Resource
	Instances []string
	// OwnerWaits is the longest grace period that the owner's own deletion is sure
	// to wait out, with nothing taken from the pods meanwhile. It must be zero
	// unless the whole cluster goes: one group's nodes stay if their drain times out.
	OwnerWaits time.Duration
}

// EveryNode stands in Instances for all of a cluster's nodes, where the cloud does not show them.
const EveryNode = "*"

// drainer stops pods gracefully. When the whole cluster goes no budget can ever
// be met, so pods are deleted; when one group goes they are evicted.
type drainer struct {
	*Cluster
	groups func(*activities.Scan) []Nodes
	// seen is the last observation, which Delete acts on.
	seen *occupancy
	// watched are the nodes of all the drains in that observation, and cordoning the one request to close them.
	watched   []node
	cordoning *activities.Once[bool]
}

// Drains is the kind for draining the nodes that groups names.
func (c *Cluster) Drains(groups func(*activities.Scan) []Nodes) activities.Kind {
	d := &drainer{Cluster: c, groups: groups}
	kind := activities.Kind{
		Name: DrainKind, Activity: "DrainNodeGroup", UndoActivity: "UncordonNodeGroup", Typical: 30 * time.Second,
		Stake: "pods die with their nodes",
		// Each attempt gets the whole timeout, so that a pause never cuts a grace period.
		Policy:   activities.Retry(time.Second, 10*time.Second, 10),
		Patience: plan.DrainTimeout(c.options),
		Find:     d.find, Observe: d.observe, Delete: d.drain, Undo: d.uncordon,
	}
	if c.whole {
		kind.Effort = activities.TimeLimited
	}
	return kind
}

func (d *drainer) find(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	groups := d.groups(scan)
	api, err := d.reach(ctx, scan)
	if err != nil || len(groups) == 0 || api == nil && (d.whole || d.unreachable == "") {
		return nil, err
	}
	var now *occupancy
	if api != nil {
		nodes, err := d.scannedNodes(ctx, api)
		if err == nil {
			now, err = d.occupancy(ctx, api, nodes)
		}
		if err != nil {
			return nil, classify(err)
		}
	}
	var found []*pb.Resource
	for _, group := range groups {
		r := activities.NewResource(DrainKind, group.Owner.GetId(), "of "+plan.Label(group.Owner))
		r.Claim.Prepares, r.Claim.Facts[factInstances] = group.Owner.GetKey(), strings.Join(group.Instances, " ")
		r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_SERVES, Detail: "its pods are stopped gracefully first"}
		if api == nil {
			r.Claim.Blocker = waivable(&activities.Error{
				Message: "the Kubernetes API is unreachable (" + d.unreachable + "), so its pods' disruption budgets cannot be honoured",
				Remedy:  "run decom where it can reach the cluster",
			}).Blocker("cannot drain " + plan.Label(group.Owner))
			found = append(found, r)
			continue
		}
		r.StartedAt = scan.Recorded(r.GetKey()).GetStartedAt()
		nodes, pods := now.of(r, d.whole)
		// A drain that ran out of time is over, unless a node has joined since.
		if !slices.ContainsFunc(nodes, node.open) && (len(pods) == 0 || plan.Gone(scan.Recorded(r.GetKey()))) {
			continue
		}
		if problem := now.hopelessBudget(pods); problem != nil {
			r.Claim.Blocker = problem.Blocker("cannot drain " + plan.Label(group.Owner))
		}
		if group.OwnerWaits > 0 {
			r.Claim.Facts[factOwnerWaits] = group.OwnerWaits.String()
			r.Claim.Overlaps = ownerCanFinish(r, nodes, pods)
		}
		found = append(found, r)
	}
	return found, nil
}

// ownerCanFinish reports whether all that is left of a drain is to wait, and
// the nodes' owner would wait too. Its deletion can then start.
func ownerCanFinish(drain *pb.Resource, nodes []node, pods []corev1.Pod) bool {
	waits, err := time.ParseDuration(activities.Fact(drain, factOwnerWaits))
	return err == nil && !slices.ContainsFunc(nodes, node.open) && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		return pod.DeletionGracePeriodSeconds == nil || *pod.DeletionGracePeriodSeconds > int64(waits.Seconds())
	})
}

func waivable(problem *activities.Error) *activities.Error {
	problem.Remedy += ", or let the nodes go undrained"
	problem.Flags = []string{"--skip-kind", DrainKind}
	return problem
}

func (d *drainer) observe(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
	api, err := d.connect(ctx)
	if api == nil {
		return nil, err
	}
	nodes, err := listNodes(ctx, api)
	if err == nil {
		d.seen, err = d.occupancy(ctx, api, nodes)
	}
	if err != nil {
		return nil, classify(err)
	}
	sightings := activities.Sightings{}
	d.watched, d.cordoning = nil, new(activities.Once[bool])
	for _, r := range resources {
		nodes, pods := d.seen.of(r, d.whole)
		if d.watched = append(d.watched, nodes...); len(pods) > 0 || slices.ContainsFunc(nodes, node.open) {
			sightings[r.GetKey()] = activities.Sighting{}
		}
	}
	return sightings, nil
}

// drain cordons, asks every pod to stop, and says what it waits for. It is
// called at every poll, since a budget may allow one more eviction each time.
func (d *drainer) drain(ctx context.Context, r *pb.Resource) error {
	api, err := d.connect(ctx)
	if api == nil {
		return err
	}
	nodes, pods := d.seen.of(r, d.whole)
	if problem := d.seen.hopelessBudget(pods); problem != nil {
		return problem
	}
	cordon := fmt.Sprintf(`{"metadata":{"annotations":{%q:"true"}},"spec":{"unschedulable":true}}`, cordonMark)
	// All nodes close before any pod stops, or its replacement would start on one that is next.
	if _, err := d.cordoning.Get(func() (bool, error) { return true, patchNodes(ctx, api, d.watched, node.open, cordon) }); err != nil {
		return err
	}
	refused := make([]error, len(pods))
	if err := forEach(pods, func(i int, pod corev1.Pod) error {
		err := d.stop(ctx, api, pod)
		if _, ok := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); ok || apierrors.IsInternalError(err) {
			refused[i], err = err, nil
		}
		return err
	}); err != nil {
		return err
	}
	if i := slices.IndexFunc(refused, func(err error) bool { return err != nil }); i >= 0 {
		problem := activities.Waiting("disruption budget %s to allow an eviction", strings.Join(d.seen.budgetNames(pods[i]), " and "))
		problem.Remedy = "make room for its pods elsewhere, or relax the budget"
		return waivable(problem)
	}
	// No count or name here: each change of this text is an event in the workflow's history.
	problem := activities.Waiting("its pods to stop")
	problem.Remedy, problem.Rescan = "give them longer with --drain-timeout", ownerCanFinish(r, nodes, pods)
	return waivable(problem)
}

// stop leaves the grace period to the pod, and cannot hit a later pod of the same name.
func (d *drainer) stop(ctx context.Context, api *clients, pod corev1.Pod) error {
	if pod.DeletionTimestamp != nil {
		return nil
	}
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	if d.whole {
		return api.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options)
	}
	// The client would sleep through a budget's ten-second hints; the runner does the waiting.
	return api.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").MaxRetries(0).
		Body(&policyv1.Eviction{Namespace: pod.Namespace, Name: pod.Name, DeleteOptions: &options}).Do(ctx).Error()
}

func (d *drainer) uncordon(ctx context.Context, r *pb.Resource) error {
	api, err := d.connect(ctx)
	if api == nil {
		return err
	}
	byInstance, err := listNodes(ctx, api)
	if err != nil {
		return classify(err)
	}
	nodes, _ := (&occupancy{nodes: byInstance}).of(r, d.whole)
	uncordon := fmt.Sprintf(`{"metadata":{"annotations":{%q:null}},"spec":{"unschedulable":null}}`, cordonMark)
	return patchNodes(ctx, api, nodes, func(n node) bool { return n.cordonedByDecom }, uncordon)
}

func patchNodes(ctx context.Context, api *clients, nodes []node, which func(node) bool, patch string) error {
	return forEach(nodes, func(_ int, n node) (err error) {
		if which(n) {
			_, err = api.CoreV1().Nodes().Patch(ctx, n.name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		}
		return err
	})
}

// forEach writes to many objects at once. One that has gone, or been replaced, needs no write.
func forEach[T any](items []T, write func(int, T) error) error {
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for i, item := range items {
		group.Go(func() error {
			if err := write(i, item); !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
				return err
			}
			return nil
		})
	}
	problem, failed := errors.AsType[*activities.Error](classify(group.Wait()))
	if !failed {
		return nil
	}
	if problem.Class == activities.Blocked {
		problem = waivable(problem)
	}
	return problem
}
