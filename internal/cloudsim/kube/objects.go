package kube

import (
	"context"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

func providerID(node *cloud.Instance) string { return "aws:///" + node.Subnet.Zone + "/" + node.ID }

func nodeObject(node *cloud.Instance, cordoned bool) *corev1.Node {
	return &corev1.Node{
		Name: node.Name, Labels: node.NodeLabels,
		Spec:   corev1.NodeSpec{ProviderID: providerID(node), Unschedulable: cordoned},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
}

func podTemplate(l *cloud.Workload) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		Labels: l.Labels,
		Spec: corev1.PodSpec{
			Containers:                    []corev1.Container{{Name: l.Name, Image: l.Image, Args: l.Args}},
			TerminationGracePeriodSeconds: new(int64(l.Grace.Seconds())),
		},
	}
}

func podObject(pod *cloud.Pod, owner metav1.OwnerReference) *corev1.Pod {
	template := podTemplate(pod.Workload)
	template.Name, template.OwnerReferences, template.Spec.NodeName = pod.Name, []metav1.OwnerReference{owner}, pod.Node.Name
	return &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
}

func controlledBy(owner metav1.Object, kind string) metav1.OwnerReference {
	return *metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))
}

// createWorkload creates everything above a workload's pods, and returns their owner.
func (m *mirror) createWorkload(ctx context.Context, l *cloud.Workload) (none metav1.OwnerReference, err error) {
	var create metav1.CreateOptions
	if err := m.createNamespace(ctx, l.Namespace); err != nil {
		return none, err
	}
	kind := "Deployment"
	if l.StatefulSet {
		kind = "StatefulSet"
	}
	meta, template := managedMeta(l.Manager, appsv1.GroupName, kind, l.Namespace, l.Name), podTemplate(l)
	maps.Copy(meta.Labels, l.Labels)
	selector := &metav1.LabelSelector{MatchLabels: template.Labels}
	if l.MinAvailable > 0 {
		budget := &policyv1.PodDisruptionBudget{
			ObjectMeta: meta,
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: selector, MinAvailable: new(intstr.FromInt32(int32(l.MinAvailable)))},
		}
		if _, err := m.client.PolicyV1().PodDisruptionBudgets(l.Namespace).Create(ctx, budget, create); err != nil {
			return none, err
		}
	}

	apps, replicas := m.client.AppsV1(), new(int32(l.Replicas))
	if l.DaemonSet {
		set, err := apps.DaemonSets(l.Namespace).Create(ctx,
			&appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}, create)
		if err != nil {
			return none, err
		}
		return controlledBy(set, "DaemonSet"), nil
	}
	if l.StatefulSet {
		set, err := apps.StatefulSets(l.Namespace).Create(ctx,
			&appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: replicas, Selector: selector, Template: template}}, create)
		if err != nil {
			return none, err
		}
		return controlledBy(set, kind), nil
	}
	deployment, err := apps.Deployments(l.Namespace).Create(ctx,
		&appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: replicas, Selector: selector, Template: template}}, create)
	if err != nil {
		return none, err
	}
	meta.OwnerReferences = []metav1.OwnerReference{controlledBy(deployment, kind)}
	set, err := apps.ReplicaSets(l.Namespace).Create(ctx,
		&appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: replicas, Selector: selector, Template: template}}, create)
	if err != nil {
		return none, err
	}
	return controlledBy(set, "ReplicaSet"), nil
}
