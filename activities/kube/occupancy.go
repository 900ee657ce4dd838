package kube

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// occupancy is one look at which pods are on which nodes.
type occupancy struct {
	nodes   map[string]node         // by instance id
	pods    map[string][]corev1.Pod // by node name
	budgets []policyv1.PodDisruptionBudget
}

type node struct {
	name                      string
	cordoned, cordonedByDecom bool
}

func (n node) open() bool { return !n.cordoned }

// listNodes keys nodes by the instance in their provider id. A node's labels are
// its own to set, so they prove nothing about which group it is in.
func listNodes(ctx context.Context, api *clients) (map[string]node, error) {
	nodes, err := list(ctx, metav1.ListOptions{}, api.CoreV1().Nodes().List, func(page *corev1.NodeList) []corev1.Node { return page.Items })
	byInstance := map[string]node{}
	for _, n := range nodes {
		id := cmp.Or(n.Spec.ProviderID[strings.LastIndex(n.Spec.ProviderID, "/")+1:], "node/"+n.Name)
		byInstance[id] = node{name: n.Name, cordoned: n.Spec.Unschedulable, cordonedByDecom: n.Annotations[cordonMark] != ""}
	}
	return byInstance, err
}

// scannedNodes is listNodes, once for a whole scan.
func (c *Cluster) scannedNodes(ctx context.Context, api *clients) (map[string]node, error) {
	return c.nodes.Get(func() (map[string]node, error) { return listNodes(ctx, api) })
}

// Instances returns the ids of the instances that have joined the cluster.
func (c *Cluster) Instances(ctx context.Context, scan *activities.Scan) (map[string]bool, error) {
	nodes, err := look(ctx, c, scan, "nodes", func(api *clients) (map[string]node, error) { return c.scannedNodes(ctx, api) })
	joined := map[string]bool{}
	for id := range nodes {
		joined[id] = true
	}
	return joined, err
}

func (c *Cluster) occupancy(ctx context.Context, api *clients, nodes map[string]node) (*occupancy, error) {
	o := &occupancy{nodes: nodes, pods: map[string][]corev1.Pod{}}
	running := metav1.ListOptions{FieldSelector: "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"}
	pods, err := list(ctx, running, api.CoreV1().Pods("").List, func(page *corev1.PodList) []corev1.Pod {
		return slices.DeleteFunc(page.Items, func(pod corev1.Pod) bool { return boundToNode(pod) || c.provided(pod.Namespace) })
	})
	for _, pod := range pods {
		o.pods[pod.Spec.NodeName] = append(o.pods[pod.Spec.NodeName], pod)
	}
	if err == nil && !c.whole {
		o.budgets, err = list(ctx, metav1.ListOptions{}, api.PolicyV1().PodDisruptionBudgets("").List,
			func(page *policyv1.PodDisruptionBudgetList) []policyv1.PodDisruptionBudget { return page.Items })
	}
	return o, err
}

// boundToNode is true of pods that would only be started again on the same node.
func boundToNode(pod corev1.Pod) bool {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOf(&pod)
	return mirror || owner != nil && owner.Kind == "DaemonSet"
}

func toleratesCordon(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return (t.Key == corev1.TaintNodeUnschedulable || t.Key == "" && t.Operator == corev1.TolerationOpExists) &&
			(t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule)
	})
}

// madeDuring tells a replacement from a pod whose node was cordoned before it could be told to stop.
func madeDuring(drain *pb.Resource, pod corev1.Pod) bool {
	return drain.GetStartedAt() != nil && pod.CreationTimestamp.After(drain.GetStartedAt().AsTime())
}

// of returns a drain's nodes, and the pods on them that it waits for.
func (o *occupancy) of(drain *pb.Resource, wholeCluster bool) (nodes []node, pods []corev1.Pod) {
	instances := strings.Fields(activities.Fact(drain, factInstances))
	if slices.Contains(instances, EveryNode) {
		instances = slices.Sorted(maps.Keys(o.nodes))
	}
	for _, instance := range instances {
		n, joined := o.nodes[instance]
		if !joined {
			continue
		}
		nodes = append(nodes, n)
		for _, pod := range o.pods[n.name] {
			// With every node cordoned, such a pod's replacements would come back for ever.
			returning := wholeCluster && n.cordoned && pod.DeletionTimestamp == nil && toleratesCordon(pod)
			if !returning || !madeDuring(drain, pod) {
				pods = append(pods, pod)
			}
		}
	}
	return nodes, pods
}

func covers(budget policyv1.PodDisruptionBudget, pod corev1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	return err == nil && budget.Namespace == pod.Namespace && selector.Matches(labels.Set(pod.Labels))
}

func (o *occupancy) budgetNames(pod corev1.Pod) []string {
	var names []string
	for _, budget := range o.budgets {
		if covers(budget, pod) {
			names = append(names, budget.Namespace+"/"+budget.Name)
		}
	}
	return names
}

// hopelessBudget finds a budget that allows no eviction although all its pods
// are healthy. Waiting cannot help with that.
func (o *occupancy) hopelessBudget(pods []corev1.Pod) *activities.Error {
	for _, budget := range o.budgets {
		status := budget.Status
		if status.DisruptionsAllowed > 0 || status.ObservedGeneration < budget.Generation || len(status.DisruptedPods) > 0 ||
			status.ExpectedPods == 0 || status.CurrentHealthy < status.ExpectedPods || status.CurrentHealthy > status.DesiredHealthy {
			continue
		}
		for _, pod := range pods {
			if pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodPending && covers(budget, pod) {
				name := budget.Namespace + "/" + budget.Name
				return waivable(&activities.Error{
					Holder:  name,
					Message: fmt.Sprintf("disruption budget %s allows no eviction of pod %s, even with all its pods healthy", name, pod.Name),
					Remedy:  "add replicas or relax the budget",
				})
			}
		}
	}
	return nil
}
