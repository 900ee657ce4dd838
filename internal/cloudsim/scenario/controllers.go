package scenario

import (
	"cmp"
	"slices"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

// Controller is a program in the cluster that makes or restores things.
type Controller struct {
	// ManagedBy is argo-cd or flux, which then undoes its scaling.
	ManagedBy string `json:"managedBy"`
	// ClusterName is the name that the load balancer controller was configured with.
	ClusterName string `json:"clusterName"`
	// DeadWebhook means that it has been uninstalled, and has left a webhook that fails closed.
	DeadWebhook bool `json:"deadWebhook"`
	// Nodes is how many Karpenter keeps.
	Nodes int `json:"nodes"`
}

// The controllers that other blocks rely on.
const (
	balancerController = "load-balancer"
	karpenter          = "karpenter"
	externalDNS        = "external-dns"
	csiDriver          = "ebs-csi"
	argoCD             = "argo-cd"
	flux               = "flux"
)

// installation is one workload, as its project's usual installation names it.
type installation struct {
	namespace, name, image string
	labels                 tags
	statefulSet            bool
}

func chart(name, release string) tags {
	return tags{"app.kubernetes.io/name": name, "app.kubernetes.io/instance": release}
}

func fluxPart(name string) installation {
	return installation{namespace: "flux-system", name: name, image: "fluxcd/" + name, labels: tags{
		"app": name, "app.kubernetes.io/component": name, "app.kubernetes.io/instance": "flux-system", "app.kubernetes.io/part-of": "flux",
	}}
}

// installations lists each controller's workloads. The first is the one that acts.
var installations = map[string][]installation{
	balancerController: {{
		namespace: "kube-system", name: "aws-load-balancer-controller", image: "eks/aws-load-balancer-controller",
		labels: chart("aws-load-balancer-controller", "aws-load-balancer-controller"),
	}},
	karpenter:   {{namespace: "kube-system", name: "karpenter", image: "karpenter/controller", labels: chart("karpenter", "karpenter")}},
	externalDNS: {{namespace: "external-dns", name: "external-dns", image: "external-dns/external-dns", labels: chart("external-dns", "external-dns")}},
	csiDriver: {{
		namespace: "kube-system", name: "ebs-csi-controller", image: "ebs-csi-driver/aws-ebs-csi-driver",
		labels: tags{"app": "ebs-csi-controller", "app.kubernetes.io/name": "aws-ebs-csi-driver"},
	}},
	argoCD: {{
		namespace: "argocd", name: "argocd-application-controller", image: "argoproj/argocd", statefulSet: true,
		labels: tags{
			"app.kubernetes.io/name": "argocd-application-controller", "app.kubernetes.io/component": "application-controller",
			"app.kubernetes.io/part-of": "argocd",
		},
	}},
	flux: {fluxPart("kustomize-controller"), fluxPart("helm-controller")},
	"cluster-autoscaler": {{
		namespace: "kube-system", name: "cluster-autoscaler-aws-cluster-autoscaler", image: "autoscaling/cluster-autoscaler",
		labels: chart("aws-cluster-autoscaler", "cluster-autoscaler"),
	}},
	"ack": {{namespace: "ack-system", name: "ack-rds-controller-rds-chart", image: "aws-controllers-k8s/rds-controller", labels: chart("rds-chart", "ack-rds-controller")}},
	"crossplane": {{
		namespace: "crossplane-system", name: "provider-aws-rds", image: "upbound/provider-aws-rds",
		labels: tags{"pkg.crossplane.io/provider": "provider-aws-rds"},
	}},
}

// addControllers runs the controllers on the first node group, so never on Karpenter's nodes.
func (c *cluster) addControllers() {
	names := sortedKeys(c.spec.Controllers)
	for _, name := range names {
		if installations[name] == nil || len(c.spec.Groups) == 0 {
			c.b.failf("%s: the controller %q is unknown, or has no node group to run on", c.label, name)
			return
		}
		if !c.spec.serves() || c.spec.Controllers[name].DeadWebhook {
			continue
		}
		for _, part := range slices.Backward(installations[name]) {
			l := c.addWorkload(part.name, Workload{Namespace: part.namespace, Replicas: 1, Group: sortedKeys(c.spec.Groups)[0], Pinned: true})
			if l != nil {
				l.Labels, l.Image, l.StatefulSet, c.controllers[name] = part.labels, part.image, part.statefulSet, l
			}
		}
	}
	if l := c.controllers[balancerController]; l != nil {
		l.Args = []string{"--cluster-name=" + c.nameInController(), "--ingress-class=alb"}
	}
	c.addManager(argoCD, &cloud.Object{Kind: cloud.Application, Namespace: "argocd", Finalizer: "resources-finalizer.argocd.argoproj.io"})
	c.addManager(flux, &cloud.Object{Kind: cloud.Kustomization, Namespace: "flux-system", Finalizer: "finalizers.fluxcd.io"})
	for _, name := range names {
		if manager := c.manager(c.spec.Controllers[name].ManagedBy); manager != nil {
			c.b.world.Manage(c.controller(name), manager)
		}
	}
}

func (c *cluster) nameInController() string {
	return cmp.Or(c.spec.Controllers[balancerController].ClusterName, c.name)
}

func (c *cluster) addManager(name string, o *cloud.Object) {
	if l := c.controllers[name]; l != nil {
		o.Name, o.Controller = "apps", l
		c.managers[name] = c.addObject(o)
	}
}

func (c *cluster) manager(name string) *cloud.Object {
	if name != "" && c.spec.serves() && c.managers[name] == nil {
		c.b.failf("%s: managedBy %q needs argo-cd or flux among the controllers", c.label, name)
	}
	return c.managers[name]
}

// controller returns a controller's workload. One that is not installed never runs.
func (c *cluster) controller(name string) *cloud.Workload {
	return cmp.Or(c.controllers[name], &cloud.Workload{Cluster: c.Cluster})
}

// addObject leaves the object out of a cluster whose API cannot be reached.
func (c *cluster) addObject(o *cloud.Object) *cloud.Object {
	if c.spec.serves() {
		c.b.world.AddObject(c.Cluster, o)
	}
	return o
}

// keep has an object's controller make something again whenever it is missing.
func (c *cluster) keep(o *cloud.Object, missing func() bool, provide func()) {
	c.react(func() bool { return o.Live() && o.Tended() && missing() }, provide)
}

// react gives a controller a rule, in a cluster that has stand-ins.
func (c *cluster) react(due func() bool, act func()) {
	if c.spec.serves() {
		c.b.world.React(cloud.ControllerTime, due, func() {
			c.b.resume(c.network.vpc.Scope)
			act()
		})
	}
}

// Database is an RDS instance that an operator made.
type Database struct {
	// Operator is ack or crossplane.
	Operator string `json:"operator"`
	// Network is the cluster's unless set.
	Network string `json:"network"`
}

func (c *cluster) addDatabase(name string, spec Database) {
	b := c.b
	m := b.meta(c.label+"/databases/"+name, "AWS::RDS::DBInstance", name)
	m.ARN = b.scope.ARN("rds", "db:"+name)
	database := add(b, &cloud.Opaque{Meta: m})
	b.addServiceInterface(database, b.network(cmp.Or(spec.Network, c.label)).private[0], "amazon-rds", "RDSNetworkInterface")
	o := &cloud.Object{Name: name, Controller: c.controller(spec.Operator), Subject: database, Parts: []cloud.Resource{database}}
	switch spec.Operator {
	case "ack":
		o.Kind, o.Namespace, o.Finalizer = cloud.ACKDatabase, appNamespace, "finalizers.rds.services.k8s.aws/DBInstance"
	case "crossplane":
		o.Kind, o.Finalizer = cloud.CrossplaneDatabase, "finalizer.managedresource.crossplane.io"
	default:
		b.failf("%s: the operator is ack or crossplane, not %q", m.Label, spec.Operator)
	}
	c.addObject(o)
}
