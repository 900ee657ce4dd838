package aws

import (
	"context"
	"slices"
	"strings"

	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const (
	// Cluster API's AWS provider follows this with the Cluster's name, and no namespace.
	providerTagPrefix = "sigs.k8s.io/cluster-api-provider-aws/cluster/"
	rancherStackTag   = "displayName"

	// factCollectable is set on what has the tag by which the provider's own collector deletes.
	factCollectable = "collectable"
	// factLost is set on an instance that may be a machine's, so that the doubt outlasts the machine.
	factLost = "lost"
)

// SelfManaged reports whether the cluster runs on plain instances, with no EKS.
func (s *Scope) SelfManaged() bool { return s.pin(pinSelfManaged) != "" }

func (s *Scope) provider() string { return s.pin(pinProvider) }

// providerMarks are the names in the provider's tags. For EKS it uses both the object's and the cluster's.
func (s *Scope) providerMarks() []string {
	if s.provider() == "" {
		return nil
	}
	return nonEmpty([]string{providerTagPrefix + s.provider(), providerTagPrefix + s.cluster})
}

func (s *Scope) providerTagged(t tags) bool {
	return slices.ContainsFunc(s.providerMarks(), func(key string) bool { return t[key] == "owned" })
}

// ownedInEitherName is how the provider tags a role: the control plane's by its object's name, a node group's by EKS's.
func (s *Scope) ownedInEitherName(t tags) bool {
	return s.provider() != "" && (t[clusterTagPrefix+s.provider()] == "owned" || t[clusterTagPrefix+s.cluster] == "owned")
}

func lookUpMade(record *Record, r *pb.Resource) (key string, made Made, named bool) {
	for _, id := range nonEmpty([]string{r.GetId(), r.GetName(), activities.Fact(r, factAddress)}) {
		key = plan.Key(r.GetKind(), id)
		if made, named = record.Made[key]; named {
			break
		}
	}
	return key, made, named
}

// judgeByRecord gives r the evidence of a manager's record, and reports whether that settles it.
func (s *Scope) judgeByRecord(ctx context.Context, scan *activities.Scan, r *pb.Resource, t thing) (settled bool, err error) {
	record, err := s.record(ctx)
	if s.Manager == nil || err != nil {
		return false, err
	}
	if t.tags[clusterTagPrefix+s.cluster] == "owned" || r.GetKind() == ElasticIPKind && s.providerTagged(t.tags) {
		r.Claim.Facts[factCollectable] = "true"
	}
	key, made, named := lookUpMade(record, r)
	tagged := s.providerTagged(t.tags) || r.GetKind() == RoleKind && s.ownedInEitherName(t.tags)
	inVPC := t.vpc == "" || t.vpc == s.vpc()
	var evidence *pb.Evidence
	switch {
	case r.GetEvidence() != nil:
	case slices.Contains(record.Supplied, r.GetId()) && (!tagged || r.GetKind() != VPCKind):
		r.Description = join(r.GetDescription(), "the user supplied it to the manager")
		return true, nil
	case named && !made.IfTagged:
		evidence = serviceSays("the manager's record names it")
	case named && tagged && inVPC, tagged && r.GetKind() == VPCKind && r.GetId() == s.vpc():
		evidence = serviceSays("the manager's record names it, and it has the manager's tag")
	case tagged && t.unmarkable && r.GetClaim().GetOnlyWith() != "":
		evidence = &pb.Evidence{Basis: pb.Basis_BASIS_MARK, Detail: "it has the manager's tag, in a VPC that the manager made"}
	case tagged && t.unmarkable && plan.Owned(scan.Recorded(r.GetKey())) && scan.Recorded(r.GetKey()).GetEvidence().GetBasis() != pb.Basis_BASIS_USER:
		evidence = scan.Recorded(r.GetKey()).GetEvidence()
	}
	_, lost := record.Addresses[t.tags["Name"]]
	if lost = lost || activities.Fact(scan.Recorded(r.GetKey()), factLost) != ""; lost && evidence == nil && r.GetKind() == InstanceKind {
		r.Claim.Facts[factLost] = "true"
		r.Description = join(r.GetDescription(), "as one of the manager's machines is")
		askFirst(scan, r, "instance %s has the name of a machine whose instance the manager has not recorded, so it may be the cluster's", r.GetId())
		return true, nil
	}
	if evidence == nil && named && r.GetKind() == RoleKind {
		r.Description = "the manager's record names it, but it lacks the manager's tag, so others may share it"
		return true, nil
	}
	if evidence == nil {
		return false, nil
	}
	if !made.Abandoned {
		r.Claim.LeftTo = s.Manager.Work
	}
	for _, namesake := range record.Namesakes {
		// A classic balancer's name is the same in any VPC, and a role is in none.
		_, too := namesake.Made[key]
		if sameVPC := namesake.VPC == s.vpc(); too && (sameVPC || r.GetKind() == RoleKind) || sameVPC && r.GetKind() == VPCKind {
			r.Description = join(r.GetDescription(), namesake.Source+" names it too")
			return true, nil
		}
	}
	r.Evidence = evidence
	return true, nil
}

// askFirst lets nothing go until the user has said whose r is: no finalizer may be released while it is in doubt.
func askFirst(scan *activities.Scan, r *pb.Resource, format string, args ...any) {
	if asked := scan.AskWhose(r, format, args...); asked != nil {
		asked.StopsEverything = true
	}
}

// weighMark is the rest of the rule for tags, for a manager's cluster.
func (s *Scope) weighMark(ctx context.Context, scan *activities.Scan, r *pb.Resource, t thing) error {
	if s.Manager == nil || r.GetEvidence().GetBasis() != pb.Basis_BASIS_MARK {
		return nil
	}
	record, err := s.record(ctx)
	if err != nil {
		return err
	}
	if !plan.Owned(scan.Recorded(r.GetKey())) {
		for _, namesake := range record.Namesakes {
			if t.vpc == "" || namesake.VPC == t.vpc {
				withdraw(r, namesake.Source+" has the same tags")
				return nil
			}
		}
		if rival, err := s.rivalInVPC(ctx, scan, record); rival != "" || err != nil {
			withdraw(r, rival)
			return err
		}
	}
	if s.providerTagged(t.tags) && !r.GetClaim().GetData() {
		r.Claim.LeftTo = s.Manager.Work
	}
	return nil
}

// rivalInVPC says why marks prove nothing in a network that is not the
// cluster's alone. No service keeps two such clusters from having one name.
func (s *Scope) rivalInVPC(ctx context.Context, scan *activities.Scan, record *Record) (string, error) {
	return s.rival.Get(func() (string, error) {
		if !s.SelfManaged() || len(scan.Owned(VPCKind)) > 0 {
			return "", nil
		}
		if s.pin(pinSharedName) != "" {
			return "the cluster's own nodes mark that name as shared", nil
		}
		cluster, err := s.describeCluster(ctx, s.cluster)
		if err != nil || cluster != nil && str(networkOf(cluster).VpcId) == s.vpc() {
			return "an EKS cluster in the same VPC has that name", err
		}
		nodes, err := s.Inside.Instances(ctx, scan)
		if err != nil {
			return "", err
		}
		instances, err := anyOf(ctx, s.describeInstances, s.byMarks()...)
		for _, instance := range instances {
			id := str(instance.InstanceId)
			_, recorded := record.Made[plan.Key(InstanceKind, id)]
			known := recorded || nodes[id] || plan.Owned(scan.Recorded(plan.Key(InstanceKind, id))) ||
				slices.Contains(record.ids(AutoScalingGroupKind), ec2Tags(instance.Tags)[groupNameTag])
			if !known && str(instance.VpcId) == s.vpc() && stateOf(instance) != ec2types.InstanceStateNameShuttingDown {
				return id + " is in the same VPC with that tag, and the manager does not know it", nil
			}
		}
		return "", err
	})
}

// rancherMark is only a name, by which Rancher takes on a stack and deletes it, whoever made it.
func (s *Scope) rancherMark(record *Record, stack cfntypes.Stack) (made Made, named bool) {
	made, named = record.Made[plan.Key(StackKind, str(stack.StackName))]
	return made, named
}

func (s *Scope) judgeRancherStack(scan *activities.Scan, stack *stack, made Made, named namedCluster) {
	r := stack.resource
	lists := func(id string) bool {
		return id != "" && slices.ContainsFunc(stack.members, func(m member) bool { return m.id == id })
	}
	doubt := func(why string) { r.Description = "named as Rancher's stacks are, but " + why }
	switch recorded := scan.Recorded(r.GetKey()); {
	case plan.Owned(recorded) && recorded.GetEvidence().GetBasis() == pb.Basis_BASIS_MARK:
		r.Evidence = recorded.GetEvidence()
	case stackTags(stack.Stack)[rancherStackTag] != s.cluster:
		doubt("it lacks Rancher's tag")
	case !slices.Contains(strings.Fields(s.pin(pinStacks)), r.GetId()) && named.ours == nil:
		doubt("made after this deletion began, for another of that name")
	case made.Unused || made.Member != "" && !lists(made.Member):
		doubt("the cluster uses nothing in it")
	default:
		r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_MARK, Detail: "Rancher made it, and the cluster's config uses it"}
	}
	if !made.Abandoned {
		r.Claim.LeftTo = s.Manager.Work
	}
}

// ForManager fits a kind to a cluster that a manager deletes. What EKS itself
// lists is not judged, so here it is left to the manager if the record names it.
func (s *Scope) ForManager(kind activities.Kind) activities.Kind {
	if s.Manager == nil || !slices.Contains([]string{ControlPlaneKind, NodeGroupKind, FargateProfileKind, OIDCProviderKind}, kind.Name) {
		return kind
	}
	find := kind.Find
	kind.Find = func(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
		record, err := s.record(ctx)
		if err != nil {
			return nil, err
		}
		found, err := find(ctx, scan)
		for _, r := range found {
			// The manager deletes the control plane by name, whoever has that now.
			if _, _, named := lookUpMade(record, r); named || kind.Name == ControlPlaneKind && !record.Uncreated {
				r.Claim.LeftTo = s.Manager.Work
			}
		}
		return found, err
	}
	return kind
}

// Collectable returns something that stays and that the provider's collector, which goes by one tag alone, would delete.
// An address comes first, since it takes the most to spare one.
func Collectable(scan *activities.Scan, options *pb.Options) *pb.Resource {
	for _, r := range scan.Of(ElasticIPKind, LoadBalancerKind, ClassicLoadBalancerKind, TargetGroupKind, SecurityGroupKind) {
		stays := !plan.Owned(r) || len(options.GetKeep()) > 0 || slices.Contains(options.GetSkipKinds(), r.GetKind())
		if stays && activities.Fact(r, factCollectable) != "" && r.GetClaim().GetLeftTo() == "" {
			return r
		}
	}
	return nil
}

// inProvidersVPC is true in a network that was made for the cluster, where nothing can be older than that.
func (s *Scope) inProvidersVPC(scan *activities.Scan, t thing) bool {
	return s.SelfManaged() && t.vpc != "" && len(scan.Owned(VPCKind)) > 0
}
