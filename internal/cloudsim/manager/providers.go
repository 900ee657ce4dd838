package manager

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

// The finalizers of the infrastructure providers.
const (
	AWSClusterFinalizer      = "awscluster.infrastructure.cluster.x-k8s.io"
	AWSMachineFinalizer      = "awsmachine.infrastructure.cluster.x-k8s.io"
	AWSControlPlaneFinalizer = "awsmanagedcontrolplane.controlplane.cluster.x-k8s.io"
	AWSMachinePoolFinalizer  = "awsmanagedmachinepools.infrastructure.cluster.x-k8s.io"
	DockerClusterFinalizer   = "dockercluster.infrastructure.cluster.x-k8s.io"
	DockerMachineFinalizer   = "dockermachine.infrastructure.cluster.x-k8s.io"
)

var providerHandlers = map[string]handler{
	AWSClusterFinalizer:      {CAPA, unlessPaused(removeAWSCluster)},
	AWSControlPlaneFinalizer: {CAPA, unlessPaused(removeAWSControlPlane)},
	AWSMachineFinalizer: {CAPA, unlessPaused(func(p *pass, o *Object) bool {
		return p.exists(o.Owners[0].Object) && p.exists(o.Cluster.Infrastructure) && p.remove(o.Parts)
	})},
	AWSMachinePoolFinalizer: {CAPA, unlessPaused(func(p *pass, o *Object) bool {
		return p.exists(o.Owners[0].Object) && p.exists(o.Cluster.ControlPlane) && p.remove(o.Parts)
	})},
	DockerClusterFinalizer: {Docker, unlessPaused(removeParts)},
	DockerMachineFinalizer: {Docker, unlessPaused(removeParts)},
}

func removeParts(p *pass, o *Object) bool { return p.remove(o.Parts) }

// removeAWSCluster goes on to the network even while its groups are in use.
func removeAWSCluster(p *pass, o *Object) bool {
	if len(p.labelled(o.Cluster.Root, AWSMachine)) > 0 {
		return false
	}
	p.collectBalancers(o)
	balancer, groups, network := p.remove(o.Parts), p.removeGroups(o), p.removeNetwork(o)
	return balancer && groups && network
}

// collectBalancers goes by one tag, in the whole region, and no setting switches it off.
func (p *pass) collectBalancers(o *Object) {
	if !o.Cluster.Collects {
		return
	}
	p.world.Do(func() {
		for _, balancer := range cloud.Where(p.world, func(b *cloud.LoadBalancer) bool {
			return b.Scope == o.Groups[0].Scope && b.Tags["kubernetes.io/cluster/"+o.Cluster.Root.Name] == "owned"
		}) {
			_ = p.ask(balancer) // It is tried again with the next pass.
		}
	})
}

func removeAWSControlPlane(p *pass, o *Object) bool {
	return len(p.labelled(o.Cluster.Root, AWSMachine, AWSManagedMachinePool)) == 0 &&
		p.remove(o.Parts) && p.removeGroups(o) && p.removeNetwork(o)
}

// removeNetwork releases, after the NAT gateways, every address in the region that has
// the Cluster's name in its tag. No setting switches that off, and one that is in use stops it.
func (p *pass) removeNetwork(o *Object) bool {
	var tagged []cloud.Resource
	p.world.Do(func() {
		for _, address := range cloud.Where(p.world, func(a *cloud.Address) bool {
			return a.Scope == o.Parts[0].Info().Scope && a.Tags["sigs.k8s.io/cluster-api-provider-aws/cluster/"+o.Cluster.Root.Name] == "owned"
		}) {
			tagged = append(tagged, address)
		}
	})
	first := max(slices.IndexFunc(o.Network, func(r cloud.Resource) bool { _, is := r.(*cloud.Address); return is }), 0)
	return p.remove(slices.Concat(o.Network[:first], tagged, o.Network[first:]))
}

// removeGroups revokes each group's inbound rules and tries it, without looking at what holds it.
func (p *pass) removeGroups(o *Object) bool {
	var refused error
	p.world.Do(func() {
		for _, group := range o.Groups {
			for _, rule := range group.RulesOf(false) {
				refused = errors.Join(refused, p.ask(rule))
			}
			refused = errors.Join(refused, p.ask(group))
		}
	})
	condition := metav1.Condition{Type: "ClusterSecurityGroupsReady", Status: metav1.ConditionFalse, Reason: "Deleted"}
	if refused != nil {
		condition.Reason, condition.Message = "DeletingFailed", refused.Error()
	}
	p.report(CAPA, o, condition)
	return refused == nil
}
