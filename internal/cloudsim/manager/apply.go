package manager

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/restmapper"
)

const canaryName = "cloudsim-canary"

// canary is applied last. The server loads policies in order, so once this one denies, all are in force.
const canary = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: ` + canaryName + `}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps], resourceNames: [` + canaryName + `]}]
  validations: [{expression: "false"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: ` + canaryName + `}
spec: {policyName: ` + canaryName + `, validationActions: [Deny]}
`

// apply does what kubectl apply would with some files, and returns when their policies are in force.
func (m *Manager) apply(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	groups, err := restmapper.GetAPIGroupResources(m.typed.Discovery())
	if err != nil {
		return err
	}
	mapper := restmapper.NewDiscoveryRESTMapper(groups)
	for _, path := range paths {
		documents, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := m.applyDocuments(ctx, mapper, documents); err != nil {
			return fmt.Errorf("applying %s: %w", path, err)
		}
	}
	if err := m.applyDocuments(ctx, mapper, []byte(canary)); err != nil {
		return err
	}
	err = wait.PollUntilContextCancel(ctx, 4*passInterval, true, func(ctx context.Context) (bool, error) {
		_, err := m.typed.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(ctx,
			&corev1.ConfigMap{Name: canaryName}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return apierrors.IsInvalid(err), nil
	})
	admission := m.typed.AdmissionregistrationV1()
	return errors.Join(err,
		admission.ValidatingAdmissionPolicyBindings().Delete(ctx, canaryName, metav1.DeleteOptions{}),
		admission.ValidatingAdmissionPolicies().Delete(ctx, canaryName, metav1.DeleteOptions{}))
}

func (m *Manager) applyDocuments(ctx context.Context, mapper meta.RESTMapper, documents []byte) error {
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(documents))
	for {
		var u unstructured.Unstructured
		if err := decoder.Decode(&u.Object); err != nil {
			return ignore(err, func(err error) bool { return errors.Is(err, io.EOF) })
		}
		if u.Object == nil {
			continue
		}
		kind := u.GroupVersionKind()
		mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
		if err != nil {
			return err
		}
		if mapping.Scope == meta.RESTScopeNamespace && u.GetNamespace() == "" {
			u.SetNamespace(metav1.NamespaceDefault)
		}
		if err := m.createNamespace(ctx, u.GetNamespace()); err != nil {
			return err
		}
		client := m.clients[admin].Resource(mapping.Resource).Namespace(u.GetNamespace())
		if _, err := client.Apply(ctx, u.GetName(), &u, metav1.ApplyOptions{FieldManager: "kubectl"}); err != nil {
			return err
		}
	}
}
