package kube

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/decom-project/decom/activities"
)

// API reads and writes any object, for kinds that live in other packages. Its errors are classified.
type API struct{ clients *clients }

// Object is an object and the resource that serves it.
type Object struct {
	*unstructured.Unstructured
	Resource schema.GroupVersionResource
}

// API returns nil if the cluster has no API any more. It makes no call to it.
func (c *Cluster) API(ctx context.Context) (*API, error) {
	api, err := c.connect(ctx)
	if api == nil {
		return nil, err
	}
	return &API{api}, nil
}

// Answering is API for a scan. It also returns nil if the API cannot be reached.
func (c *Cluster) Answering(ctx context.Context, scan *activities.Scan) (*API, error) {
	api, err := c.reach(ctx, scan)
	if api == nil {
		return nil, err
	}
	return &API{api}, nil
}

// Probe says why the API cannot be used, or returns "".
func (a *API) Probe(ctx context.Context) string {
	err := probe(ctx, probeTimeout, func(ctx context.Context) error {
		_, err := a.clients.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
		return err
	})
	if err == nil || apierrors.IsNotFound(err) || busy(err) {
		return ""
	}
	return Cause(err)
}

// Get returns nil if there is no such object.
func (a *API) Get(ctx context.Context, resource schema.GroupVersionResource, namespace, name string) (*Object, error) {
	object, err := a.clients.dynamic.Resource(resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, classify(err)
	}
	return &Object{object, resource}, nil
}

// List reads a namespace, or all of them. A resource that is not served has no objects.
func (a *API) List(ctx context.Context, resource schema.GroupVersionResource, namespace, selector string) ([]Object, error) {
	objects, err := list(ctx, metav1.ListOptions{LabelSelector: selector}, a.clients.dynamic.Resource(resource).Namespace(namespace).List,
		func(page *unstructured.UnstructuredList) (read []Object) {
			for i := range page.Items {
				read = append(read, Object{&page.Items[i], resource})
			}
			return read
		})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return objects, classify(err)
}

// Create makes an object. One that exists already is a reason to look again.
func (a *API) Create(ctx context.Context, object Object) error {
	_, err := a.clients.dynamic.Resource(object.Resource).Namespace(object.GetNamespace()).Create(ctx, object.Unstructured, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return activities.Waiting("another writer of %s", object.GetName())
	}
	return classifyWrite(err)
}

// Merge applies a JSON merge patch, unless the object has changed since it was read.
func (a *API) Merge(ctx context.Context, object Object, patch map[string]any) error {
	body := unstructured.Unstructured{Object: patch}
	body.SetResourceVersion(object.GetResourceVersion())
	encoded, err := body.MarshalJSON()
	if err != nil {
		return err
	}
	_, err = a.clients.dynamic.Resource(object.Resource).Namespace(object.GetNamespace()).
		Patch(ctx, object.GetName(), types.MergePatchType, encoded, metav1.PatchOptions{})
	return classifyWrite(err)
}

// Delete deletes an object, unless it has changed since it was read.
func (a *API) Delete(ctx context.Context, object Object) error {
	unchanged := &metav1.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}
	return classifyWrite(a.clients.dynamic.Resource(object.Resource).Namespace(object.GetNamespace()).
		Delete(ctx, object.GetName(), metav1.DeleteOptions{Preconditions: unchanged}))
}
