package scenario

import (
	"cmp"
	"fmt"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
	"github.com/decom-project/decom/internal/cloudsim/manager"
)

const (
	controlPlaneLabel = "cluster.x-k8s.io/control-plane"
	capiSecret        = "cluster.x-k8s.io/secret"
)

// CAPICluster is a Cluster API cluster. Its Kind is AWSCluster, AWSManagedControlPlane or DockerCluster.
type CAPICluster struct {
	Managed
	// Paused is spec or annotation.
	Paused string `json:"paused"`
	// ManagedBy is argo-cd or flux, which then restores its Cluster.
	ManagedBy manager.Actor `json:"managedBy"`
	// Class gives it a ClusterClass. Hook does too, with a BeforeClusterDelete hook that never lets go.
	Class bool `json:"class"`
	Hook  bool `json:"hook"`
	// SelfHosted means that it is the management cluster.
	SelfHosted bool `json:"selfHosted"`

	// SecurityGroups maps a role, such as node, to the label of the user's own group for it.
	SecurityGroups map[string]string `json:"securityGroups"`
	// Classic puts a classic balancer in front of its API, so that no ARN names its account.
	Classic bool `json:"classic"`
	// Collects switches the provider's collector of balancers on.
	Collects bool `json:"collects"`
	// SharedRoles has EKS use the roles that all of the provider's clusters share.
	SharedRoles bool `json:"sharedRoles"`
}

func (b *Builder) addCAPICluster(label string, spec CAPICluster) {
	c := b.beginManaged(label, spec.Managed, "default")
	extra := c.rootSpec(spec)
	switch spec.Kind {
	case manager.AWSCluster.Name:
		capa{c, spec}.addSelfManaged(extra)
	case manager.AWSManagedControlPlane.Name:
		capa{c, spec}.addEKS(extra)
	case manager.DockerCluster.Name:
		c.addDocker(extra)
	default:
		b.failf("%s: the kind is AWSCluster, AWSManagedControlPlane or DockerCluster, not %q", label, spec.Kind)
		return
	}
	root := c.record.Root
	root.Top, root.Finalizers = true, append(root.Finalizers, spec.Finalizers...)
	if spec.Paused == "annotation" {
		root.Annotations[manager.PausedAnnotation] = ""
	}
	c.syncFromGit(spec.ManagedBy)
	secret := c.addKubeconfig(c.objectName, capiSecret, manager.Owner{Object: c.record.ControlPlane, Controller: true, Blocks: true})
	if spec.SelfHosted {
		secret.Fields = func() string { return secretFields(capiSecret, tags{"value": b.inventory.OwnKubeconfig}) }
	}
}

// rootSpec returns the fields of a Cluster's spec beside its references, each with a comma before it.
func (c *managed) rootSpec(spec CAPICluster) (extra string) {
	switch spec.Paused {
	case "spec":
		extra = ", paused: true"
	case "annotation", "":
	default:
		c.b.failf("%s: paused is spec or annotation, not %q", c.label, spec.Paused)
	}
	c.record.Collects = spec.Collects
	if c.record.Hook = spec.Hook; !spec.Hook && !spec.Class {
		return extra
	}
	class := c.b.shared("classes/"+c.namespace, manager.ClusterClass, c.namespace, "standard", fields("spec: {}"))
	if c.b.inventory.Version == manager.V1Beta1 {
		return extra + ", topology: {version: v1.34.1, class: " + class.Name + "}"
	}
	return extra + ", topology: {version: v1.34.1, classRef: {name: " + class.Name + "}}"
}

func (c *managed) syncFromGit(by manager.Actor) {
	root := c.record.Root
	switch root.RestoredBy = by; by {
	case "":
	case manager.Flux:
		owner := c.b.shared("flux", manager.Kustomization, "flux-system", "workload-clusters",
			fields("spec: {interval: 1m, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}"))
		root.Labels["kustomize.toolkit.fluxcd.io/name"], root.Labels["kustomize.toolkit.fluxcd.io/namespace"] = owner.Name, owner.Namespace
	case manager.ArgoCD:
		owner := c.b.shared("argo-cd", manager.Application, "argocd", "workload-clusters",
			fields("spec: {project: default, destination: {name: in-cluster}, syncPolicy: {automated: {prune: true, selfHeal: true}}}"))
		root.Annotations["argocd.argoproj.io/tracking-id"] = fmt.Sprintf("%s:%s/Cluster:%s/%s", owner.Name, root.Kind.Group, root.Namespace, root.Name)
	default:
		c.b.failf("%s: managedBy is argo-cd or flux, not %q", c.label, by)
	}
}

// addRoot adds a Cluster with its control plane and infrastructure objects.
func (c *managed) addRoot(controlPlane *manager.Kind, controlPlaneName string, infrastructure *manager.Kind, extra, controlPlaneFinalizer string) *manager.Object {
	r := c.record
	r.Root = c.object("cluster", manager.CAPICluster, c.objectName, manager.ClusterFinalizer)
	r.ControlPlane = c.part("control-plane", controlPlane, controlPlaneName, r.Root, controlPlaneFinalizer)
	r.Infrastructure = c.part("infrastructure", infrastructure, c.objectName, r.Root)
	r.Root.Fields = fields("spec: {controlPlaneRef: %s, infrastructureRef: %s%s}\nstatus: {phase: Provisioned}",
		c.reference(r.ControlPlane), c.reference(r.Infrastructure), extra)
	return r.Root
}

// reference names an object as the served version does: v1beta2 gives neither version nor namespace.
func (c *managed) reference(o *manager.Object) string {
	if c.b.inventory.Version == manager.V1Beta1 {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s, namespace: %s}", c.b.inventory.APIVersion(o.Kind), o.Kind.Name, o.Name, o.Namespace)
	}
	return fmt.Sprintf("{apiGroup: %s, kind: %s, name: %s}", o.Kind.Group, o.Kind.Name, o.Name)
}

// machineMaker adds a Machine with what it stands for. The part is the end of their labels.
type machineMaker func(part, name string, owner *manager.Object)

func (c *managed) addDeployment(group string, spec NodeGroup, addMachine machineMaker) {
	replicas := cmp.Or(spec.Nodes, usualNodes)
	deployment := c.part("deployments/"+group, manager.MachineDeployment, c.objectName+"-"+group, c.record.Root, manager.MachineDeploymentFinalizer)
	deployment.Owners[0].Controller, deployment.Owners[0].Blocks = false, false
	set := c.part("sets/"+group, manager.MachineSet, deployment.Name+"-"+c.b.world.Hex(deployment.Label, 5), deployment, manager.MachineSetFinalizer)
	deployment.Fields = fields("spec: {clusterName: %s, replicas: %d}", c.objectName, replicas)
	set.Fields = deployment.Fields
	for i := range replicas {
		part := fmt.Sprint(group, "/", i+1)
		addMachine(part, set.Name+"-"+c.b.world.Hex(c.label+part, 5), set)
	}
}

func (c *managed) addMachine(part, name string, owner *manager.Object, kind *manager.Kind, providerID, finalizer string) (machine, infrastructure *manager.Object) {
	machine = c.part("machines/"+part, manager.Machine, name, owner, manager.MachineFinalizer)
	infrastructure = c.part("instances/"+part, kind, name, machine, finalizer)
	if owner == c.record.ControlPlane {
		machine.Labels[controlPlaneLabel], infrastructure.Labels[controlPlaneLabel] = "", ""
	}
	machine.Fields = fields("spec: {clusterName: %s, providerID: %q, infrastructureRef: %s}\nstatus: {phase: Running}", c.objectName, providerID, c.reference(infrastructure))
	return machine, infrastructure
}

// addKubeadm adds a Cluster with one control plane machine, and a deployment for each group.
func (c *managed) addKubeadm(infrastructure *manager.Kind, extra string, addMachine machineMaker) {
	c.addRoot(manager.KubeadmControlPlane, c.objectName+"-control-plane", infrastructure, extra, manager.KubeadmFinalizer)
	controlPlane := c.record.ControlPlane
	controlPlane.Fields = fields("spec: {replicas: 1, version: v1.34.1}")
	addMachine("control-plane/1", controlPlane.Name+"-"+c.b.world.Hex(controlPlane.Label, 5), controlPlane)
	inOrder(c.spec.Groups, func(group string, spec NodeGroup) { c.addDeployment(group, spec, addMachine) })
}

// addDocker builds a cluster of containers, which no cloud API shows.
func (c *managed) addDocker(extra string) {
	c.record.Unseen = true
	c.addAPI(nil)
	c.addKubeadm(manager.DockerCluster, extra, func(part, name string, owner *manager.Object) {
		container := add(c.b, &cloud.Opaque{Label: c.label + "/containers/" + part, Type: "Docker::Container", ID: name})
		_, machine := c.addMachine(part, name, owner, manager.DockerMachine, "docker:////"+name, manager.DockerMachineFinalizer)
		machine.Parts = []cloud.Resource{container}
	})
	c.record.Infrastructure.Finalizers = []string{manager.DockerClusterFinalizer}
	c.serveThrough(c.b.labels[c.label+"/containers/control-plane/1"])
}
