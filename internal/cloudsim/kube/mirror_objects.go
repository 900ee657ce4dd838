package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/yaml"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

// objectState is an object as it should be shown. The fields are fixed once it exists.
type objectState struct {
	restored       int
	deleting       bool
	fields, status string
}

// write sends YAML as a creation or a merge patch, and returns the answer.
func (m *mirror) write(ctx context.Context, method, path, document string) ([]byte, error) {
	body, err := yaml.YAMLToJSON([]byte(document))
	if err != nil {
		return nil, err
	}
	contentType := "application/json"
	if method == http.MethodPatch {
		contentType = string(types.MergePatchType)
	}
	result := m.client.Discovery().RESTClient().Verb(method).AbsPath(path).SetHeader("Content-Type", contentType).Body(body).Do(ctx)
	answer, _ := result.Raw() // Error has the same failure, in the server's own words.
	return answer, result.Error()
}

func (m *mirror) createNamespace(ctx context.Context, name string) error {
	_, err := m.client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{Name: name}, metav1.CreateOptions{})
	return ignore(err, apierrors.IsAlreadyExists)
}

func ignore(err error, harmless func(error) bool) error {
	if harmless(err) {
		return nil
	}
	return err
}

// prepare creates the namespaces and CRDs that the objects need.
func (m *mirror) prepare(ctx context.Context, objects []*cloud.Object) error {
	for _, o := range objects {
		if o.Namespace != "" {
			if err := m.createNamespace(ctx, o.Namespace); err != nil {
				return err
			}
		}
		if !apis[o.Kind].custom {
			continue
		}
		_, err := m.write(ctx, http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition(o))
		if err := ignore(err, apierrors.IsAlreadyExists); err != nil {
			return err
		}
		err = wait.PollUntilContextTimeout(ctx, syncInterval, time.Minute, true, func(ctx context.Context) (bool, error) {
			return m.client.Discovery().RESTClient().Get().AbsPath(collectionPath(o)).Do(ctx).Error() == nil, nil
		})
		if err != nil {
			return fmt.Errorf("waiting for the kind %s: %w", o.Kind, err)
		}
	}
	return nil
}

func (m *mirror) showObject(ctx context.Context, o *cloud.Object, state objectState, exists bool) error {
	if !exists || m.shown.objects[o].restored != state.restored {
		if err := m.createObject(ctx, o, state.fields, exists); err != nil {
			return fmt.Errorf("creating %s %s: %w", o.Kind, o.Name, err)
		}
	}
	if state.deleting {
		return m.deleteObject(ctx, o)
	}
	if state.status == "" {
		return nil
	}
	_, err := m.write(ctx, http.MethodPatch, objectPath(o)+"/status", "status: "+state.status)
	return err
}

func (m *mirror) createObject(ctx context.Context, o *cloud.Object, fields string, replace bool) error {
	if replace {
		if err := m.removeObject(ctx, o); err != nil {
			return err
		}
	}
	meta, err := json.Marshal(objectMeta(o))
	if err != nil {
		return err
	}
	_, err = m.write(ctx, http.MethodPost, collectionPath(o),
		fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: %s\n%s", apis[o.Kind].groupVersion(), o.Kind, meta, fields))
	return err
}

func (m *mirror) deleteObject(ctx context.Context, o *cloud.Object) error {
	return ignore(m.client.Discovery().RESTClient().Delete().AbsPath(objectPath(o)).Do(ctx).Error(), apierrors.IsNotFound)
}

func (m *mirror) removeObject(ctx context.Context, o *cloud.Object) error {
	if err := m.deleteObject(ctx, o); err != nil {
		return err
	}
	_, err := m.write(ctx, http.MethodPatch, objectPath(o), "metadata: {finalizers: null}")
	return ignore(err, apierrors.IsNotFound)
}

// workloadState is a workload's replicas: those asked for, those that count, and the ready ones.
type workloadState struct{ desired, current, ready int }

func stateOf(l *cloud.Workload) workloadState {
	state := workloadState{desired: l.Replicas, ready: l.Healthy()}
	for _, p := range l.Pods {
		// Only a StatefulSet counts a pod that is stopping.
		if !p.Gone && (!p.Stopping || l.StatefulSet) {
			state.current++
		}
	}
	return state
}

func workloadPath(l *cloud.Workload) string {
	plural := "deployments"
	switch {
	case l.StatefulSet:
		plural = "statefulsets"
	case l.DaemonSet:
		plural = "daemonsets"
	}
	return "/apis/apps/v1/namespaces/" + l.Namespace + "/" + plural + "/" + l.Name
}

// scalable is what Deployments and StatefulSets have in common.
type scalable struct {
	Metadata struct{ Generation int }
	Spec     struct{ Replicas int }
}

func decodeScalable(answer []byte, err error) (s scalable, _ error) {
	if err != nil {
		return s, err
	}
	err = json.Unmarshal(answer, &s)
	return s, err
}

func (m *mirror) showWorkload(ctx context.Context, l *cloud.Workload, state workloadState, _ bool) error {
	written, err := decodeScalable(m.write(ctx, http.MethodPatch, workloadPath(l), fmt.Sprintf("spec: {replicas: %d}", state.desired)))
	if err != nil {
		return err
	}
	_, err = m.write(ctx, http.MethodPatch, workloadPath(l)+"/status", fmt.Sprintf(
		"status: {observedGeneration: %d, replicas: %d, updatedReplicas: %[2]d, readyReplicas: %[3]d, availableReplicas: %[3]d}",
		written.Metadata.Generation, state.current, state.ready))
	return err
}

// noticeRequest tells the world of a client's successful change to the object or workload at a path.
func (m *mirror) noticeRequest(ctx context.Context, method, path string) error {
	for o := range m.shown.objects {
		if method == http.MethodDelete && path == objectPath(o) {
			m.world.Do(func() { m.world.DeleteObject(o) })
		}
	}
	for _, l := range m.cluster.Workloads {
		if method == http.MethodDelete && path == workloadPath(l) {
			m.world.Do(func() { m.world.Scale(l, 0) })
		}
	}
	for l, was := range m.shown.workloads {
		if path != workloadPath(l) && path != workloadPath(l)+"/scale" {
			continue
		}
		is, err := decodeScalable(m.client.Discovery().RESTClient().Get().AbsPath(workloadPath(l)).DoRaw(ctx))
		if err != nil {
			return err
		}
		if is.Spec.Replicas != was.desired {
			m.world.Do(func() { m.world.Scale(l, is.Spec.Replicas) })
		}
		// Its generation may have moved on, so its status is written afresh.
		delete(m.shown.workloads, l)
	}
	return nil
}
