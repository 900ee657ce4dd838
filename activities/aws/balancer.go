package aws

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// This file has what both generations of load balancer share.

const (
	factHostname = "hostname"
	factShownBy  = "shown-by"
	// factController is the cluster name that the balancer's controller was given.
	factController = "controller"
	// factOwnController says that the cluster's controller has that name too, so that the doubt outlasts the cluster.
	factOwnController = "own-controller"
	// DescribeTags takes no more than this.
	maxTagged = 20
)

// sourceTags name the Kubernetes object that a controller made a balancer for, by the object's kind.
var sourceTags = map[string][]string{
	"Service": {"kubernetes.io/service-name", "service.k8s.aws/stack", "service.eks.amazonaws.com/stack"},
	"Ingress": {"ingress.k8s.aws/stack", "ingress.eks.amazonaws.com/stack"},
	"Gateway": {"gateway.k8s.aws.alb/stack", "gateway.k8s.aws.nlb/stack"},
}

// worthTags spares an interim scan the tags of the other VPCs' balancers, which take a call for every twenty.
func (s *Scope) worthTags(scan *activities.Scan, key, vpc string) bool {
	return !scan.Interim() || s.vpc() == "" || slices.Contains(s.vpcs(scan), vpc) || scan.Recorded(key) != nil
}

// readTags reads in batches. One resource that has vanished fails its whole batch, which is then read singly.
func readTags(ctx context.Context, ids []string, describe func(context.Context, []string) (map[string]tags, error)) (map[string]tags, error) {
	batches, err := each(ctx, slices.Collect(slices.Chunk(ids, maxTagged)), func(ctx context.Context, batch []string) ([]map[string]tags, error) {
		read, err := describe(ctx, batch)
		if !isGone(err) {
			return []map[string]tags{read}, err
		}
		return each(ctx, batch, func(ctx context.Context, id string) ([]map[string]tags, error) {
			read, err := describe(ctx, []string{id})
			return []map[string]tags{read}, unlessGone(err)
		})
	})
	byID := map[string]tags{}
	for _, batch := range batches {
		maps.Copy(byID, batch)
	}
	return byID, err
}

func (s *Scope) judgeBalancer(ctx context.Context, scan *activities.Scan, r *pb.Resource, t thing, hostname string) error {
	hold(r, VPCKind, t.vpc)
	facts := r.GetClaim().GetFacts()
	facts[factHostname], facts[factController] = normalHostname(hostname), controllerName(t.tags)
	facts[factShownBy] = activities.Fact(scan.Recorded(r.GetKey()), factShownBy)
	t.description = "at " + hostname
	if scan.Late(r.GetKey()) {
		// Whatever made it again may be in the control plane, and ends only with that.
		r.Claim.After = []string{s.ControlPlaneKey()}
		if s.SelfManaged() {
			r.Claim.After = mapped(scan.Owned(InstanceKind), (*pb.Resource).GetKey)
		}
	}
	sources, err := s.Inside.Sources(ctx, scan)
	if err != nil {
		return err
	}
	unclaimed, err := s.namesNoLiveCluster(ctx, facts[factController])
	if err != nil {
		return err
	}
	_, rival := s.marks(t.tags)
	for _, source := range sources {
		if !slices.Contains(source.Hostnames, facts[factHostname]) {
			continue
		}
		facts[factShownBy] = source.String()
		// A controller that was given another name is no rival, unless a cluster has that name.
		if madeFor(t.tags, source) && (rival == "" || unclaimed && strings.HasSuffix(rival, "="+facts[factController])) {
			r.Evidence, facts[factRival] = serviceSays("%s shows its hostname, and its tag names that", source), rival
			break
		}
	}
	if facts[factShownBy] != "" {
		t.notable, t.description = true, facts[factShownBy]+" shows its hostname, but its tags do not say that it was made for that"
	}
	if err := s.judge(ctx, scan, r, t); err != nil {
		return err
	}
	if plan.Included(s.options, r.GetId()) {
		facts[factRival] = rival
	}
	return s.blockIfUnclaimed(ctx, scan, r, t)
}

// blockIfUnclaimed keeps decom from calling a cluster deleted while something is left in its
// network that only its Services and Ingresses could have proved, which are unread or have gone.
func (s *Scope) blockIfUnclaimed(ctx context.Context, scan *activities.Scan, r *pb.Resource, t thing) error {
	if r.GetEvidence() != nil || !s.wholeCluster() || t.vpc != s.vpc() || t.created != nil && t.created.Before(s.since()) {
		return nil
	}
	name := controllerName(t.tags)
	unclaimed, err := s.namesNoLiveCluster(ctx, name)
	if !unclaimed {
		return err
	}
	ownName, err := s.Inside.TagsBalancersAs(ctx, scan, name)
	if ownName = ownName || activities.Fact(scan.Recorded(r.GetKey()), factOwnController) != ""; ownName {
		r.Claim.Facts[factOwnController] = "true"
	}
	if ownName || s.Inside.SourcesUnseen(ctx, scan) {
		r.Claim.Bystander = false
		scan.AskWhose(r, "a controller made %s %s in the cluster's VPC for %q, and no EKS cluster has that name, so it may be this one's",
			r.GetKind(), r.GetId(), name)
	}
	return err
}

func controllerName(t tags) string { return cmp.Or(t[lbControllerTag], t["ingress.k8s.aws/cluster"]) }

func (s *Scope) namesNoLiveCluster(ctx context.Context, name string) (bool, error) {
	if name == "" || name == s.cluster {
		return false, nil
	}
	clusters, err := s.listClusters(ctx)
	return err == nil && !slices.Contains(clusters, name), err
}

func madeFor(t tags, source kube.Source) bool {
	return slices.ContainsFunc(sourceTags[source.Kind], func(key string) bool { return t[key] == source.Namespace+"/"+source.Name })
}

func normalHostname(hostname string) string {
	return strings.TrimPrefix(strings.TrimSuffix(strings.ToLower(hostname), "."), "dualstack.")
}

// judgeByUsers is judge for a security group or a target group. AWS does not
// date these, so what uses one says the most about it.
func (s *Scope) judgeByUsers(ctx context.Context, scan *activities.Scan, r *pb.Resource, t thing, users []*pb.Resource) error {
	if t.tags[autoModeTag] == s.cluster {
		s.cannotBeKept(r)
	}
	_, rival := s.marks(t.tags)
	users = slices.DeleteFunc(slices.Clone(users), func(user *pb.Resource) bool { return !slices.Contains(user.GetClaim().GetHolds(), r.GetKey()) })
	for _, user := range users {
		// One controller made both, under a name that is not the cluster's.
		if r.GetEvidence() == nil && plan.Owned(user) && rival != "" && rival == activities.Fact(user, factRival) {
			r.Evidence, r.Claim.Facts[factRival] = serves("the controller made it for %s", plan.Label(user)), rival
		}
	}
	if err := s.judge(ctx, scan, r, t); err != nil {
		return err
	}
	for _, user := range users {
		if r.GetEvidence().GetBasis() == pb.Basis_BASIS_MARK && !plan.Owned(user) && activities.Fact(user, factNamesake) != "" {
			withdraw(r, "used by "+plan.Label(user)+", which is older than the cluster")
		}
	}
	if len(users) > 0 {
		return nil
	}
	return s.blockIfUnclaimed(ctx, scan, r, t)
}

// Balancers tells the kind for Kubernetes objects which balancers go, by hostname.
func (s *Scope) Balancers(scan *activities.Scan) map[string]*pb.Resource {
	byHostname := map[string]*pb.Resource{}
	for _, balancer := range scan.Owned(LoadBalancerKind, ClassicLoadBalancerKind) {
		// Deleting the object would have its controller delete the groups too, kept or not.
		keptGroup := slices.ContainsFunc(scan.Of(SecurityGroupKind, TargetGroupKind), func(group *pb.Resource) bool {
			return slices.Contains(balancer.GetClaim().GetHolds(), group.GetKey()) && plan.Spared(s.options, group)
		})
		if !keptGroup {
			byHostname[activities.Fact(balancer, factHostname)] = balancer
		}
	}
	return byHostname
}
