package google

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind says where Kubernetes objects of one kind are served.
type Kind struct {
	schema.GroupVersionKind
	Plural             string
	Namespaced, Custom bool
}

// builtIn are the kinds that every cluster serves. A star marks those that are in no namespace.
var builtIn = slices.Concat(
	kinds("v1", "*Namespace *Node *PersistentVolume ConfigMap Event PersistentVolumeClaim Pod Secret Service ServiceAccount"),
	kinds("admissionregistration.k8s.io/v1", "*MutatingWebhookConfiguration *ValidatingWebhookConfiguration"),
	kinds("apiextensions.k8s.io/v1", "*CustomResourceDefinition"),
	kinds("apps/v1", "DaemonSet Deployment ReplicaSet StatefulSet"),
	kinds("batch/v1", "CronJob Job"),
	kinds("coordination.k8s.io/v1", "Lease"),
	kinds("networking.k8s.io/v1", "*IngressClass Ingress NetworkPolicy"),
	kinds("policy/v1", "PodDisruptionBudget"),
	kinds("rbac.authorization.k8s.io/v1", "*ClusterRole *ClusterRoleBinding Role RoleBinding"),
	kinds("storage.k8s.io/v1", "*StorageClass *VolumeAttachment"),
)

var namespaces = builtIn[0]

const definitionKind = "CustomResourceDefinition"

func kinds(apiVersion, names string) (list []Kind) {
	for name := range strings.FieldsSeq(names) {
		name, global := strings.CutPrefix(name, "*")
		list = append(list, Kind{GroupVersionKind: schema.FromAPIVersionAndKind(apiVersion, name), Plural: strings.ToLower(plural(name)), Namespaced: !global})
	}
	return list
}

func plural(kind string) string {
	switch {
	case strings.HasSuffix(kind, "ss"):
		return kind + "es"
	case strings.HasSuffix(kind, "cy"):
		return strings.TrimSuffix(kind, "y") + "ies"
	}
	return kind + "s"
}

// IAMName is the kind's part of a permission, as in container.configMaps.get.
func (k Kind) IAMName() string {
	// A few of GKE's own custom kinds have permissions of their own.
	if k.Custom && k.Kind != "ManagedCertificate" {
		return "thirdPartyObjects"
	}
	return strings.ToLower(k.Kind[:1]) + plural(k.Kind)[1:]
}

// Kinds returns what the cluster serves now.
func (c *Cluster) Kinds() []Kind {
	served := slices.Clone(builtIn)
	for _, crd := range c.where(func(o *Object) bool { return o.Kind.Kind == definitionKind }) {
		served = append(served, crd.defines())
	}
	return served
}

func (o *Object) defines() Kind {
	kind := Kind{Plural: o.text("spec", "names", "plural"), Namespaced: o.text("spec", "scope") == "Namespaced", Custom: true}
	kind.Group, kind.Kind = o.text("spec", "group"), o.text("spec", "names", "kind")
	for _, version := range field[[]any](o.Content.Object, "spec", "versions") {
		doc, _ := version.(Doc)
		kind.Version = cmp.Or(kind.Version, field[string](doc, "name"))
	}
	return kind
}

func (c *Cluster) kindCalled(name string) Kind {
	for _, kind := range c.Kinds() {
		if kind.Kind == name {
			return kind
		}
	}
	c.g.failf("%s has no %s: it lacks the controller for something that it is given", c.Label, name)
	return Kind{}
}

// define adds CRDs that accept any object, for kinds written as in builtIn.
func (c *Cluster) define(under, apiVersion, names string) (crds []*Object) {
	for _, kind := range kinds(apiVersion, names) {
		scope, category := "Cluster", ""
		if kind.Namespaced {
			scope = "Namespaced"
		}
		if kind.Group == constraintGroup {
			kind.Plural, category = strings.ToLower(kind.Kind), "constraint, constraints"
		}
		crd := c.put(under, definitionKind, kind.Plural+"."+kind.Group, `
spec:
  group: %s
  scope: %s
  names: {plural: %s, kind: %s, categories: [%s]}
  versions:
  - {name: %s, served: true, storage: true, subresources: {status: {}},
     schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`,
			kind.Group, scope, kind.Plural, kind.Kind, category, kind.Version)
		if strings.HasSuffix(kind.Group, ".k8s.io") {
			crd.annotate(map[string]string{"api-approved.kubernetes.io": "unapproved, a stand-in"})
		}
		crds = append(crds, crd)
	}
	return crds
}
