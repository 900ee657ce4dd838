package aws

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const (
	clusterTagPrefix = "kubernetes.io/cluster/"
	eksClusterTag    = "aws:eks:cluster-name"
	cniClusterTag    = "cluster.k8s.amazonaws.com/name"
	lbControllerTag  = "elbv2.k8s.aws/cluster"
	karpenterTag     = "karpenter.k8s.aws/cluster"
	autoModeTag      = "eks:eks-cluster-name"
	stackIDTag       = "aws:cloudformation:stack-id"
	groupNameTag     = "aws:autoscaling:groupName"

	// factNamesake is set on a resource that has the cluster's mark but predates it.
	factNamesake = "namesake"
	// factRival is another's mark that stronger evidence overruled.
	factRival = "rival"
)

// nameTags are the ownership tags whose value is a cluster's name.
var nameTags = []string{eksClusterTag, cniClusterTag, lbControllerTag, "ingress.k8s.aws/cluster", autoModeTag, "KubernetesCluster", karpenterTag}

type tags map[string]string

func tagsOf[Tag any](list []Tag, pair func(Tag) (key, value *string)) tags {
	read := tags{}
	for _, tag := range list {
		key, value := pair(tag)
		read[str(key)] = str(value)
	}
	return read
}

func ec2Tags(list []ec2types.Tag) tags {
	return tagsOf(list, func(t ec2types.Tag) (*string, *string) { return t.Key, t.Value })
}

// marks returns the tag that says that this cluster owns a thing, and any tag
// that says that it is shared or another's.
func (s *Scope) marks(t tags) (own, rival string) {
	for _, key := range slices.Sorted(maps.Keys(t)) {
		name, byKey := strings.CutPrefix(key, clusterTagPrefix)
		switch {
		case byKey && name == s.cluster && t[key] == "owned", slices.Contains(nameTags, key) && t[key] == s.cluster,
			slices.Contains(s.providerMarks(), key) && t[key] == "owned":
			own = key + "=" + t[key]
		case byKey && name == s.provider() && t[key] == "owned":
			// The provider writes its object's name here too. That is no rival, and no proof.
		case byKey, slices.Contains(nameTags, key), s.Manager != nil && strings.HasPrefix(key, providerTagPrefix):
			rival = key + "=" + t[key]
		}
	}
	return own, rival
}

// byMarks selects what has the cluster's common tag, or its name in one of these.
func (s *Scope) byMarks(nameTags ...string) []filter {
	return append(mapped(nameTags, func(key string) filter { return by("tag:"+key, s.cluster) }), by("tag-key", append(s.providerMarks(), clusterTagPrefix+s.cluster, providerTagPrefix+s.cluster)...))
}

// byMarksOrProtection also selects what may have the protect tag, for a kind of which some go unlisted. It costs no call.
func (s *Scope) byMarksOrProtection(nameTags ...string) []filter {
	filters := s.byMarks(nameTags...)
	keys := &filters[len(filters)-1].values
	// EC2's filters mind the case.
	*keys = append(*keys, activities.ProtectTag, "Decom-Protect", "DECOM-PROTECT")
	return filters
}

// thing is what a kind knows of a resource that bears on who owns it.
type thing struct {
	tags tags
	// vpc is empty for a kind that has none.
	vpc string
	// created is nil where AWS does not say.
	created *time.Time
	// member is its CloudFormation type and physical id.
	member memberID
	// description says what it is, to someone who must deal with it.
	description string
	// running says that it does work for some cluster now.
	running bool
	// unmarkable things are never owned by a tag alone: networks outlive their clusters.
	unmarkable bool
	// notable things are listed even if they are not owned and in nobody's way.
	notable bool
	// asked says that it is the one node group that was asked for.
	asked bool
}

// judge gives r the evidence of a stack or of a mark, if it has any. A kind
// that has better evidence sets it first.
func (s *Scope) judge(ctx context.Context, scan *activities.Scan, r *pb.Resource, t thing) error {
	stacks, err := s.stacks(ctx, scan)
	if err != nil {
		return err
	}
	named, err := s.namedCluster(ctx)
	if err != nil {
		return err
	}
	r.Description = t.description
	if r.GetCreatedAt() == nil {
		r.CreatedAt = timestamp(t.created)
	}
	settled := stacks.adopt(r, t.member)
	if !settled {
		if settled, err = s.judgeByRecord(ctx, scan, r, t); err != nil {
			return err
		}
	}
	if !settled && r.GetEvidence() == nil {
		s.judgeMark(scan, r, t, named)
		err = s.weighMark(ctx, scan, r, t)
	}
	if err == nil && r.GetEvidence().GetBasis() == pb.Basis_BASIS_MARK && t.vpc == "" && !t.unmarkable {
		err = s.doubtIfNamesakeRuns(ctx, r)
	}
	s.honourProtectTag(r, t.tags)
	return err
}

// doubtIfNamesakeRuns withdraws a mark from something that has no VPC to tell
// by, while nodes with the same mark run in another VPC.
func (s *Scope) doubtIfNamesakeRuns(ctx context.Context, r *pb.Resource) error {
	elsewhere, err := s.nodeElsewhere.Get(func() (string, error) {
		instances, err := anyOf(ctx, s.describeInstances, s.byMarks()...)
		for _, instance := range instances {
			if own, _ := s.marks(ec2Tags(instance.Tags)); own != "" && s.vpc() != "" && str(instance.VpcId) != s.vpc() && atWork(instance) {
				return str(instance.InstanceId), nil
			}
		}
		return "", err
	})
	if elsewhere != "" {
		withdraw(r, elsewhere+" runs in another VPC with that tag, so another cluster has this name")
	}
	return err
}

func withdraw(r *pb.Resource, why string) {
	r.Description = join(r.GetDescription(), r.GetEvidence().GetDetail()+", but "+why)
	r.Evidence, r.Claim.Unanchored, r.Claim.LeftTo = nil, false, ""
}

// judgeEach finds resources by judging a listing. Its read returns nil to leave an item out.
func judgeEach[Item any](ctx context.Context, s *Scope, scan *activities.Scan, items []Item, read func(Item) (*pb.Resource, thing)) ([]*pb.Resource, error) {
	var found []*pb.Resource
	for _, item := range items {
		r, t := read(item)
		if r == nil {
			continue
		}
		if err := s.judge(ctx, scan, r, t); err != nil {
			return nil, err
		}
		found = append(found, r)
	}
	return found, nil
}

// judgeMark applies the rule for tags: an exact mark, no rival, and an anchor.
func (s *Scope) judgeMark(scan *activities.Scan, r *pb.Resource, t thing, named namedCluster) {
	own, rival := s.marks(t.tags)
	recorded := scan.Recorded(r.GetKey())
	doubt := func(why string) { r.Description = join(r.GetDescription(), "tagged "+own+", but "+why) }
	switch {
	case rival == activities.Fact(recorded, factRival) && plan.Owned(recorded) && recorded.GetEvidence().GetBasis() != pb.Basis_BASIS_USER &&
		(own != "" || recorded.GetEvidence().GetBasis() != pb.Basis_BASIS_MARK):
		// What proved it may be gone, but the proof stands.
		r.Evidence, r.Claim.Facts[factRival] = recorded.GetEvidence(), rival
	case own == "" || t.unmarkable || !s.wholeCluster() && !t.asked || named.namesake != nil:
		r.Claim.Bystander = !t.notable
	case rival != "":
		doubt("also " + rival)
	case t.tags[stackIDTag] != "":
		doubt("made by stack " + stackName(t.tags[stackIDTag]))
	case t.vpc != "" && s.vpc() != "" && t.vpc != s.vpc():
		doubt("in another VPC")
	case t.created != nil && t.created.Before(s.since().Truncate(time.Second)) && !s.inProvidersVPC(scan, t):
		doubt("older than the cluster")
		r.Claim.Facts[factNamesake] = "true"
	default:
		r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_MARK, Detail: "tagged " + own}
		r.Claim.Unanchored = s.pin(pinSince) == "" || t.vpc != "" && s.vpc() == ""
		if t.vpc != "" && !r.GetClaim().GetUnanchored() {
			r.Evidence.Detail += ", in the cluster's VPC"
		}
	}
	switch bare := tagOfName(t.tags, s.cluster); {
	case !t.running:
	case r.GetEvidence().GetBasis() == pb.Basis_BASIS_MARK:
		s.suspectLiveNamesake(r, "at work ("+r.GetEvidence().GetDetail()+")")
	case bare != "" && s.options.GetLeftovers() && s.pin(pinSince) == "":
		// A tag that proves no ownership still shows that the name is in use.
		s.suspectLiveNamesake(r, "at work (tagged "+bare+")")
	}
}

func tagOfName(t tags, name string) string {
	for _, key := range []string{clusterTagPrefix + name, providerTagPrefix + name} {
		if value, has := t[key]; has {
			return key + "=" + value
		}
	}
	return ""
}

// suspectLiveNamesake stops a deletion that has only a tag to go by, no control
// plane, and something at work: kOps and others use the same tags.
func (s *Scope) suspectLiveNamesake(r *pb.Resource, sign string) {
	if !s.Absent() || plan.Included(s.options, r.GetId(), plan.Handle(r)) {
		return
	}
	r.Claim.Blocker = &pb.Blocker{
		Holder: r.GetId(),
		Message: fmt.Sprintf("there is no EKS cluster %s, yet %s %s is %s, so some cluster of that name may be alive",
			s.cluster, r.GetKind(), plan.Handle(r), sign),
		Remedy:          "if you are sure that it is a leftover, name it with --include " + plan.Handle(r),
		StopsEverything: true, Cause: pb.Cause_CAUSE_MAY_BE_ALIVE,
	}
}

func (s *Scope) honourProtectTag(r *pb.Resource, t tags) {
	if activities.Protected(t) && (r.GetEvidence() != nil || plan.Included(s.options, r.GetId(), plan.Handle(r))) {
		r.Claim.Blocker = activities.ProtectBlocker(plan.Label(r))
	}
}

// checkUnprotected is for just before a delete, where tags take a call of their own and so are in no sighting.
func checkUnprotected(ctx context.Context, r *pb.Resource, describe func(context.Context, []string) (map[string]tags, error)) error {
	read, err := describe(ctx, []string{r.GetId()})
	if activities.Protected(read[r.GetId()]) {
		return activities.ProtectError(plan.Label(r))
	}
	return err
}

func serviceSays(format string, args ...any) *pb.Evidence {
	return &pb.Evidence{Basis: pb.Basis_BASIS_SERVICE, Detail: fmt.Sprintf(format, args...)}
}

func serves(format string, args ...any) *pb.Evidence {
	return &pb.Evidence{Basis: pb.Basis_BASIS_SERVES, Detail: fmt.Sprintf(format, args...)}
}

// hold records that r uses the resources of a kind with these ids.
func hold(r *pb.Resource, kind string, ids ...string) {
	for _, id := range nonEmpty(ids) {
		r.Claim.Holds = append(r.Claim.Holds, plan.Key(kind, id))
	}
}

func join(phrases ...string) string {
	return strings.Join(slices.DeleteFunc(phrases, func(phrase string) bool { return phrase == "" }), "; ")
}

// mayServeNamesake reports whether it is worth a call to learn if a tagged thing is at work.
func (s *Scope) mayServeNamesake(t tags) bool {
	own, _ := s.marks(t)
	return own != "" && s.Absent()
}
