package kube

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// ControllerKind is a running controller that would make again what decom deletes.
const ControllerKind = "controller"

const (
	factReplicas       = "replicas"
	balancerController = "aws-load-balancer-controller"
)

// gitOps controllers stop first, since they would start the others again.
var (
	gitOps = []string{"argocd-application-controller", "kustomize-controller", "helm-controller"}
	makers = []string{"karpenter", "cluster-autoscaler", "aws-cluster-autoscaler", balancerController, "external-dns"}
)

// ConfigSyncNamespace has Config Sync's controllers.
const ConfigSyncNamespace = "config-management-system"

// stage is when a controller stops, or -1 if it need not. Each stage would start the next again.
func (w workload) stage() int {
	configSync := w.Namespace == ConfigSyncNamespace
	switch {
	case configSync && w.Name == "config-management-operator":
		return 0
	case configSync && w.Name == "reconciler-manager":
		return 1
	case configSync && (strings.HasPrefix(w.Name, "root-reconciler") || strings.HasPrefix(w.Name, "ns-reconciler-")), w.is(gitOps):
		return 2
	case w.is(makers):
		return 3
	}
	return -1
}

// Controllers is the kind that scales such controllers to zero. Their own
// objects are left alone: deleting an Application or a NodePool would prune what it manages.
func (c *Cluster) Controllers(controlPlane func() string) activities.Kind {
	return activities.Kind{
		Name: ControllerKind, Activity: "StopController", UndoActivity: "RestartController", Typical: 10 * time.Second, Early: true,
		Doing: "stopping",
		// Scaling twice is harmless, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// A pod on a dead node never ends. Later scans find whatever a controller still makes.
		Patience: 2 * time.Minute, Effort: activities.Optional,
		Find: func(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
			workloads, err := c.seeWorkloads(ctx, scan)
			return findControllers(workloads, scan, controlPlane()), err
		},
		Observe: c.observeControllers,
		Delete:  func(ctx context.Context, r *pb.Resource) error { return c.scale(ctx, r, "0") },
		Undo: func(ctx context.Context, r *pb.Resource) error {
			return c.scale(ctx, r, activities.Fact(r, factReplicas))
		},
	}
}

// observeControllers counts one as stopped once all its pods have been told to
// stop. A Deployment's status says that, but a StatefulSet's counts them to their end.
func (c *Cluster) observeControllers(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
	return c.observeObjects(func(workload *unstructured.Unstructured) *activities.Sighting {
		wanted, _, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas")
		running, _, _ := unstructured.NestedInt64(workload.Object, "status", "replicas")
		switch {
		case wanted > 0:
			return &activities.Sighting{}
		case running > 0 && (workload.GetKind() != "StatefulSet" || !c.allStopping(ctx, workload)):
			return &activities.Sighting{Busy: "its pods to stop"}
		}
		return nil
	})(ctx, resources)
}

// allStopping is false if the pods cannot be read, which only means a longer wait.
func (c *Cluster) allStopping(ctx context.Context, set *unstructured.Unstructured) bool {
	api, err := c.connect(ctx)
	if api == nil || err != nil {
		return false
	}
	// With no such labels the whole namespace is listed, and the owner still decides.
	selector, _, _ := unstructured.NestedStringMap(set.Object, "spec", "selector", "matchLabels")
	pods, err := list(ctx, metav1.ListOptions{LabelSelector: labels.Set(selector).String()}, api.CoreV1().Pods(set.GetNamespace()).List,
		func(page *corev1.PodList) []corev1.Pod { return page.Items })
	return err == nil && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp == nil && metav1.IsControlledBy(&pod, set) })
}

type workload struct {
	metav1.ObjectMeta
	resource        string
	wanted, running int32
	pod             corev1.PodTemplateSpec
}

// is recognises a controller by its usual label, name or image, whatever its Helm release is called.
func (w workload) is(controllers []string) bool {
	names := []string{w.Name, w.Labels["app.kubernetes.io/name"], w.pod.Labels["app.kubernetes.io/name"]}
	for _, container := range w.pod.Spec.Containers {
		image, _, _ := strings.Cut(container.Image, "@")
		image, _, _ = strings.Cut(path.Base(image), ":")
		names = append(names, image)
	}
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(controllers, name) })
}

func listWorkloads(ctx context.Context, api *clients) ([]workload, error) {
	deployments, err := list(ctx, metav1.ListOptions{}, api.AppsV1().Deployments("").List, func(page *appsv1.DeploymentList) (read []workload) {
		for _, d := range page.Items {
			read = append(read, workload{d.ObjectMeta, "deployments", *d.Spec.Replicas, d.Status.Replicas, d.Spec.Template})
		}
		return read
	})
	if err != nil {
		return nil, err
	}
	sets, err := list(ctx, metav1.ListOptions{}, api.AppsV1().StatefulSets("").List, func(page *appsv1.StatefulSetList) (read []workload) {
		for _, s := range page.Items {
			// Scaling this one down would delete its claims, and so its data.
			if policy := s.Spec.PersistentVolumeClaimRetentionPolicy; policy == nil || policy.WhenScaled != appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
				read = append(read, workload{s.ObjectMeta, "statefulsets", *s.Spec.Replicas, s.Status.Replicas, s.Spec.Template})
			}
		}
		return read
	})
	return append(deployments, sets...), err
}

func (c *Cluster) seeWorkloads(ctx context.Context, scan *activities.Scan) ([]workload, error) {
	return c.workloads.Get(func() ([]workload, error) {
		return look(ctx, c, scan, "controllers", func(api *clients) ([]workload, error) { return listWorkloads(ctx, api) })
	})
}

// TagsBalancersAs reports whether AWS's load balancer controller, running or stopped, was given name as the cluster's.
func (c *Cluster) TagsBalancersAs(ctx context.Context, scan *activities.Scan, name string) (bool, error) {
	workloads, err := c.seeWorkloads(ctx, scan)
	return slices.ContainsFunc(workloads, func(w workload) bool { return w.is([]string{balancerController}) && w.hasFlag("--cluster-name", name) }), err
}

func (w workload) hasFlag(flag, value string) bool {
	return slices.ContainsFunc(w.pod.Spec.Containers, func(container corev1.Container) bool {
		words := slices.Concat(container.Command, container.Args)
		apart := slices.Index(words, flag) + 1
		return slices.Contains(words, flag+"="+value) || 0 < apart && apart < len(words) && words[apart] == value
	})
}

func findControllers(workloads []workload, scan *activities.Scan, controlPlane string) []*pb.Resource {
	var stages [4][]*pb.Resource
	for _, w := range workloads {
		r := newObject(ControllerKind, appsv1.SchemeGroupVersion.WithResource(w.resource), &w.ObjectMeta)
		// One that something keeps starting is not fought: it ends with the nodes.
		if w.wanted == 0 && (w.running == 0 || scan.Recorded(r.GetKey()) == nil) || plan.Gone(scan.Recorded(r.GetKey())) {
			continue
		}
		r.Claim.Prepares, r.Claim.Facts[factReplicas] = controlPlane, strconv.Itoa(int(w.wanted))
		r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_SERVES, Detail: "scaled to zero, so that it makes nothing again"}
		if stage := w.stage(); stage >= 0 {
			stages[stage] = append(stages[stage], r)
		}
	}
	var found []*pb.Resource
	for _, stage := range stages {
		for _, r := range stage {
			for _, earlier := range found {
				r.Claim.After = append(r.Claim.After, earlier.GetKey())
			}
		}
		found = append(found, stage...)
	}
	return found
}

func (c *Cluster) scale(ctx context.Context, r *pb.Resource, replicas string) error {
	objects, name, err := c.objectsOf(ctx, r)
	if objects == nil {
		return err
	}
	// The UID makes the server refuse if another object has the name now.
	patch := fmt.Sprintf(`{"metadata":{"uid":%q},"spec":{"replicas":%s}}`, activities.Fact(r, factUID), replicas)
	_, err = objects.Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return classifyWrite(err)
}
