package manager

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/yaml"
)

const (
	// setUpLimit allows for a small machine that starts several servers at once.
	setUpLimit = 3 * time.Minute
	tokenLife  = 24 * time.Hour
)

var definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

func (m *Manager) setUp(ctx context.Context, options Options) error {
	ctx, cancel := context.WithTimeout(ctx, setUpLimit)
	defer cancel()
	if err := m.connect(); err != nil {
		return err
	}
	m.OwnKubeconfig = Kubeconfig("local", m.server.URL, m.server.CAPEM, m.server.Admin().BearerToken)
	if err := m.restore(ctx); err != nil {
		return err
	}
	if err := m.install(ctx); err != nil {
		return err
	}
	if err := m.apply(ctx, options.Apply); err != nil {
		return err
	}
	if err := m.signIn(ctx, options.ServiceAccount); err != nil {
		return err
	}
	p := &pass{Manager: m, ctx: ctx}
	for _, o := range m.Objects {
		p.refresh(o)
	}
	return errors.Join(p.err, m.settle(ctx, nil))
}

// Manifest returns an object as it is when the case begins. It is called inside the world's Do.
func (i *Inventory) Manifest(o *Object) (*unstructured.Unstructured, error) {
	u := &unstructured.Unstructured{}
	if err := yaml.UnmarshalStrict([]byte(o.Fields()), &u.Object); err != nil {
		return nil, fmt.Errorf("%s: %w", o.Label, err)
	}
	u.SetAPIVersion(i.APIVersion(o.Kind))
	u.SetKind(o.Kind.Name)
	u.SetNamespace(o.Namespace)
	u.SetName(o.Name)
	u.SetUID(types.UID(o.UID))
	u.SetGeneration(1)
	u.SetLabels(o.Labels)
	u.SetAnnotations(o.Annotations)
	u.SetFinalizers(o.Finalizers)
	u.SetCreationTimestamp(metav1.NewTime(o.Created))
	if !o.DeletedAt.IsZero() {
		u.SetDeletionTimestamp(&metav1.Time{Time: o.DeletedAt})
		u.SetDeletionGracePeriodSeconds(new(int64(0)))
	}
	for _, owner := range o.Owners {
		reference := metav1.OwnerReference{APIVersion: i.APIVersion(owner.Kind), Kind: owner.Kind.Name, Name: owner.Name, UID: types.UID(owner.UID)}
		if owner.Controller {
			reference.Controller, reference.BlockOwnerDeletion = new(true), new(owner.Blocks)
		}
		u.SetOwnerReferences(append(u.GetOwnerReferences(), reference))
	}
	return u, nil
}

// restore stores every object that exists when the case begins.
func (m *Manager) restore(ctx context.Context) (err error) {
	for _, o := range m.Objects {
		var u *unstructured.Unstructured
		m.world.Do(func() {
			if !o.Gone {
				u, err = m.Manifest(o)
			}
		})
		if err = errors.Join(err, m.createNamespace(ctx, o.Namespace)); err != nil {
			return err
		}
		if u == nil {
			continue
		}
		document, err := u.MarshalJSON()
		if err != nil {
			return err
		}
		if err := m.server.Restore(ctx, path.Join(o.Kind.Group, o.Kind.plural(), o.Namespace, o.Name), document); err != nil {
			return err
		}
	}
	return nil
}

func (m *Manager) createNamespace(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	_, err := m.typed.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{Name: name}, metav1.CreateOptions{})
	return ignore(err, apierrors.IsAlreadyExists)
}

// install defines the kinds of every controller that has an object, and waits until clients can discover them.
func (m *Manager) install(ctx context.Context) error {
	// Rancher brings Cluster API with it.
	kinds := slices.DeleteFunc(slices.Clone(customKinds), func(k *Kind) bool {
		return k.installedBy != ClusterAPI && !slices.ContainsFunc(m.Objects, func(o *Object) bool { return o.Kind.installedBy == k.installedBy })
	})
	for _, k := range kinds {
		var definition unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(m.definition(k)), &definition); err != nil {
			return err
		}
		if _, err := m.clients[admin].Resource(definitions).Create(ctx, &definition, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return wait.PollUntilContextCancel(ctx, 4*passInterval, true, func(context.Context) (bool, error) {
		_, served, _ := m.typed.Discovery().ServerGroupsAndResources() // A group that fails is one that is not served yet.
		kinds = slices.DeleteFunc(kinds, func(k *Kind) bool {
			return slices.ContainsFunc(served, func(list *metav1.APIResourceList) bool {
				return list.GroupVersion == m.APIVersion(k) &&
					slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Kind == k.Name })
			})
		})
		return len(kinds) == 0, nil
	})
}

// signIn gets the command its token. A service account that no file defines is made, and may do nothing.
func (m *Manager) signIn(ctx context.Context, serviceAccount string) error {
	if serviceAccount == "" {
		m.token = m.server.Admin().BearerToken
		return nil
	}
	namespace, name, _ := strings.Cut(serviceAccount, "/")
	if err := m.createNamespace(ctx, namespace); err != nil {
		return err
	}
	accounts := m.typed.CoreV1().ServiceAccounts(namespace)
	_, err := accounts.Create(ctx, &corev1.ServiceAccount{Name: name}, metav1.CreateOptions{})
	if err := ignore(err, apierrors.IsAlreadyExists); err != nil {
		return fmt.Errorf("service account %q, which should be namespace/name: %w", serviceAccount, err)
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLife.Seconds()))}}
	if request, err = accounts.CreateToken(ctx, name, request, metav1.CreateOptions{}); err != nil {
		return err
	}
	m.token = request.Status.Token
	return nil
}

func ignore(err error, harmless func(error) bool) error {
	if harmless(err) {
		return nil
	}
	return err
}
