package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

// appNamespace holds the objects that a scenario declares.
const appNamespace = "store"

// Exposure is a Service, Ingress or Gateway with the load balancer that it asks for.
type Exposure struct {
	// Kind is classic or network for a Service, or else ingress or gateway.
	Kind      string `json:"kind"`
	Protected bool   `json:"protected"`
	ManagedBy string `json:"managedBy"`
	// Groups are the labels of the user's own security groups on the balancer.
	Groups []string `json:"groups"`
	// Shows is the label of someone else's balancer, whose hostname it merely shows.
	Shows string `json:"shows"`
	// DNS has external-dns publish it under its own name.
	DNS Publication `json:"dns"`
}

// exposureKind is how one kind of object is served.
type exposureKind struct {
	object                         cloud.ObjectKind
	balancer, finalizer, tagPrefix string
}

var exposureKinds = map[string]exposureKind{
	cloud.Classic: {cloud.Service, "classicBalancer", "service.kubernetes.io/load-balancer-cleanup", ""},
	"network":     {cloud.Service, "networkBalancer", "service.k8s.aws/resources", "service.k8s.aws"},
	"ingress":     {cloud.Ingress, "applicationBalancer", "ingress.k8s.aws/resources", "ingress.k8s.aws"},
	"gateway":     {cloud.Gateway, "applicationBalancer", "gateway.k8s.aws/alb", "gateway.k8s.aws.alb"},
}

func (c *cluster) addExposure(name string, spec Exposure) {
	b := c.b
	kind, ok := exposureKinds[spec.Kind]
	if !ok {
		b.failf("%s: %s has the kind %q, not one of %v", c.label, name, spec.Kind, sortedKeys(exposureKinds))
		return
	}
	o := c.addObject(&cloud.Object{Kind: kind.object, Namespace: appNamespace, Name: name, Manager: c.manager(spec.ManagedBy)})
	if spec.Shows != "" {
		o.Subject = lookup[*cloud.LoadBalancer](b, spec.Shows)
		return
	}
	o.Finalizer = kind.finalizer
	if spec.Kind != cloud.Classic {
		o.Controller = c.controller(balancerController)
	}
	label := c.label + "/balancers/" + name
	c.provideBalancer(label, o, spec)
	c.keep(o, func() bool { return o.Subject.Info().Gone }, func() { c.provideBalancer(b.again(label), o, spec) })
	if spec.DNS.Zone != "" {
		c.publish(o, spec.DNS)
	}
}

// provideBalancer makes a balancer with its group, the nodes' rule and its target group.
func (c *cluster) provideBalancer(label string, o *cloud.Object, spec Exposure) {
	b, kind := c.b, exposureKinds[spec.Kind]
	key := o.Namespace + "/" + o.Name
	name := fmt.Sprintf("k8s-%.8s-%.8s-%s", o.Namespace, strings.ReplaceAll(o.Name, "-", ""), b.world.Hex(label, 10))
	groupName := name
	marks := func(resource string) tags {
		configured := c.nameInController()
		return tags{"elbv2.k8s.aws/cluster": configured, kind.tagPrefix + "/stack": key, kind.tagPrefix + "/resource": resource}
	}
	if spec.Kind == cloud.Classic {
		name = "a" + b.world.Hex(label, 31)
		groupName = "k8s-elb-" + name
		marks = func(string) tags { return ownedBy(c.name) }
	}
	group := tagged(b.addGroup(label+"/group", groupName, "Managed by Kubernetes for "+key, c.network.vpc), marks("ManagedLBSecurityGroup"))
	rule := b.addRule(label+"/nodes-rule", c.Group, group, false, cloud.Ports{Protocol: "tcp", From: 30000, To: 32767})
	groups := append(b.groups(spec.Groups), group)
	balancer := b.addBalancer(label, Resource{Kind: kind.balancer, Name: name, Backends: c.label + "/groups"}, c.network, groups)
	tagged(balancer, marks("LoadBalancer")).Protect(spec.Protected)

	parts := []cloud.Resource{balancer}
	if spec.Kind == cloud.Classic {
		tagged(balancer, tags{"kubernetes.io/service-name": key})
	} else {
		parts = append(parts, tagged(b.addTargetGroup(label+"/targets", name, c.network, balancer, balancer.Backends), marks(key+":80")))
	}
	o.Subject, o.Parts = balancer, slices.Concat(parts, []cloud.Resource{rule, group}, o.Parts)
}

func (b *Builder) addTargetGroup(label, name string, n *network, balancer *cloud.LoadBalancer, backends string) *cloud.TargetGroup {
	return add(b, &cloud.TargetGroup{
		Meta: b.elbv2(label, "TargetGroup", "targetgroup", name), VPCID: n.vpc.ID, Balancer: balancer, Backends: backends,
	})
}

func (b *Builder) elbv2(label, kind, prefix, name string) cloud.Meta {
	arn := b.scope.ARN("elasticloadbalancing", prefix+"/"+name+"/"+b.world.Hex(label, 16))
	m := b.meta(label, "AWS::ElasticLoadBalancingV2::"+kind, arn)
	m.Name, m.ARN = name, arn
	return m
}

func (b *Builder) addBalancer(label string, spec Resource, n *network, groups []*cloud.SecurityGroup) *cloud.LoadBalancer {
	kind := strings.TrimSuffix(spec.Kind, "Balancer")
	m := b.elbv2(label, "LoadBalancer", "loadbalancer/"+kind[:3], spec.Name)
	if kind == cloud.Classic {
		m.Type, m.ID, m.ARN = "AWS::ElasticLoadBalancing::LoadBalancer", spec.Name, b.scope.ARN("elasticloadbalancing", "loadbalancer/"+spec.Name)
	}
	m.VPC = n.vpc
	domain := b.scope.Region + ".elb"
	if kind == "network" {
		domain = "elb." + b.scope.Region
	}
	balancer := add(b, &cloud.LoadBalancer{
		Meta: m, Kind: kind, Subnets: n.public, Groups: groups, Backends: spec.Backends,
		Hostname: spec.Name + "-" + b.world.Hex(label, 9) + "." + domain + ".amazonaws.com",
	})
	_, suffix, _ := strings.Cut(m.ARN, ":loadbalancer/")
	for _, subnet := range n.public {
		i := b.addServiceInterface(balancer, subnet, "amazon-elb", "ELB "+suffix, groups...)
		i.Public = true
		if kind == "network" {
			i.Kind = "network_load_balancer"
		}
	}
	return balancer
}
