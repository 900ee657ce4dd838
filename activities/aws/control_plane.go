package aws

import (
	"context"
	"fmt"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/price"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// ControlPlaneKind is the EKS cluster itself.
const ControlPlaneKind = "control-plane"

// ControlPlane is the kind for the cluster itself.
func (s *Scope) ControlPlane() activities.Kind {
	return activities.Kind{
		Name: ControlPlaneKind, Activity: "DeleteControlPlane", Typical: 140 * time.Second, Rescan: true,
		// The wait is long, so several workers may come and go during it.
		Policy: activities.Retry(time.Second, 30*time.Second, 20),
		// A version upgrade must end first, and can take an hour.
		Patience: 90 * time.Minute,
		Needs:    s.needs("", "eks:DeleteCluster"),
		Find:     s.findControlPlane, Observe: observeEach(s.observeControlPlane), Delete: s.deleteControlPlane,
	}
}

func (s *Scope) clusterARN() string {
	return fmt.Sprintf("arn:%s:eks:%s:%s:cluster/%s", s.Partition, s.Region, s.ID, s.cluster)
}

// Anchor is the key of what the cluster's controllers must stop before.
func (s *Scope) Anchor() string {
	if s.SelfManaged() {
		return s.Manager.Work
	}
	return s.ControlPlaneKey()
}

// ControlPlaneKey is the key of the cluster itself.
func (s *Scope) ControlPlaneKey() string { return plan.Key(ControlPlaneKind, s.clusterARN()) }

// describeCluster returns whichever cluster has the name, or nil.
func (s *Scope) describeCluster(ctx context.Context, name string) (*ekstypes.Cluster, error) {
	out, err := s.eks.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
	if err != nil {
		return nil, unlessGone(err)
	}
	return out.Cluster, nil
}

func (s *Scope) listClusters(ctx context.Context) ([]string, error) {
	return s.clusters.Get(func() ([]string, error) { return shared(ctx, s, "clusters", s.readClusterNames) })
}

func (s *Scope) readClusterNames(ctx context.Context) ([]string, error) {
	return all(ctx, eks.NewListClustersPaginator(s.eks, nil), func(page *eks.ListClustersOutput) []string { return page.Clusters })
}

// A cluster that is being created, or failed to be, may lack any of its details.
func networkOf(cluster *ekstypes.Cluster) ekstypes.VpcConfigResponse {
	if cluster == nil || cluster.ResourcesVpcConfig == nil {
		return ekstypes.VpcConfigResponse{}
	}
	return *cluster.ResourcesVpcConfig
}

func issuerOf(cluster *ekstypes.Cluster) string {
	if cluster == nil || cluster.Identity == nil || cluster.Identity.Oidc == nil {
		return ""
	}
	return str(cluster.Identity.Oidc.Issuer)
}

func (s *Scope) findControlPlane(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	named, err := s.namedCluster(ctx)
	if err != nil {
		return nil, err
	}
	set, err := s.stacks(ctx, scan)
	if err != nil {
		return nil, err
	}
	if named.namesake != nil {
		return []*pb.Resource{s.namesake(scan, named.namesake, set)}, nil
	}
	if named.ours == nil || !s.wholeCluster() {
		return nil, nil
	}
	r := activities.NewResource(ControlPlaneKind, s.clusterARN(), s.cluster)
	r.Evidence = serviceSays("the cluster that you named, created %s", sdk.ToTime(named.ours.CreatedAt).UTC().Format(time.DateTime))
	r.Claim.Target, r.Claim.Separable = true, true
	r.CreatedAt, r.MonthlyUsd = timestamp(named.ours.CreatedAt), price.ControlPlane
	holdNetworkOf(r, named.ours)
	for id := range set.members {
		if s.standsFor(memberID{controlPlaneType, s.cluster}, id) {
			set.adopt(r, id)
		}
	}
	s.honourProtectTag(r, named.ours.Tags)
	return []*pb.Resource{r}, nil
}

func holdNetworkOf(r *pb.Resource, cluster *ekstypes.Cluster) {
	network := networkOf(cluster)
	hold(r, VPCKind, str(network.VpcId))
	hold(r, SecurityGroupKind, network.SecurityGroupIds...)
	hold(r, RoleKind, lastSegment(str(cluster.RoleArn)))
	if auto := cluster.ComputeConfig; auto != nil {
		hold(r, RoleKind, lastSegment(str(auto.NodeRoleArn)))
	}
}

// cannotBeKept is for what EKS deletes with the cluster if it can. It keeps a step of its own, unless the options ask the impossible.
func (s *Scope) cannotBeKept(r *pb.Resource) {
	if plan.Spared(s.options, r) {
		r.Parent = s.ControlPlaneKey()
	}
}

// namesake is listed so that the receipt says why a cluster of that name still
// exists. It has the ARN of the old one, so its id is made to differ.
func (s *Scope) namesake(scan *activities.Scan, cluster *ekstypes.Cluster, set *stackSet) *pb.Resource {
	r := activities.NewResource(ControlPlaneKind, s.clusterARN()+"@"+stamp(cluster.CreatedAt), "")
	r.Description = "a new cluster that took the name after this deletion began"
	scan.Notice("A new cluster has taken the name " + s.cluster + " since this deletion began. It has not been touched, and is still there.")
	// Whoever joins a deletion that never got going may well mean the new cluster.
	if !scan.Started() {
		r.Claim.Blocker = &pb.Blocker{
			Message: "this deletion is of an earlier cluster named " + s.cluster + ", which has gone, and not of the one that has the name now",
			Remedy:  "to delete the new one, cancel this deletion first; or keep the new one and clear what the old one left",
			Flags:   []string{"--keep", r.GetId()}, StopsEverything: true,
		}
	}
	holdNetworkOf(r, cluster)
	for _, stack := range set.stacks {
		if slices.ContainsFunc(stack.members, func(m member) bool { return m.live() && m.inEKS() }) {
			hold(r, StackKind, stack.resource.GetId())
		}
	}
	return r
}

func (s *Scope) observeControlPlane(ctx context.Context, _ *pb.Resource) (*activities.Sighting, error) {
	named, err := s.lookUpCluster(ctx)
	switch {
	case named.ours == nil:
		return nil, err
	case named.leaving():
		return &activities.Sighting{Busy: "EKS to delete it", Frees: true}, nil
	}
	return &activities.Sighting{}, nil
}

func (s *Scope) deleteControlPlane(ctx context.Context, _ *pb.Resource) error {
	cluster, err := s.checkControlPlaneIsFree(ctx)
	if cluster == nil || err != nil {
		return err
	}
	if err := s.awaitUpdates(ctx, cluster); err != nil {
		return err
	}
	// EKS deletes by name alone, so the last read is of the incarnation.
	if named, err := s.lookUpCluster(ctx); named.ours == nil {
		return err
	}
	_, err = s.eks.DeleteCluster(ctx, &eks.DeleteClusterInput{Name: &s.cluster})
	return err
}

// checkControlPlaneIsFree returns the cluster, or nil if it is gone.
func (s *Scope) checkControlPlaneIsFree(ctx context.Context) (*ekstypes.Cluster, error) {
	named, err := s.lookUpCluster(ctx)
	if named.ours == nil {
		return nil, err
	}
	if s.enforcesProtection(named.ours) {
		return nil, activities.HeldBy("its deletion protection", "the cluster's deletion protection is on")
	}
	for kind, list := range map[string]func(context.Context, string) ([]string, error){
		NodeGroupKind: s.listNodeGroups, FargateProfileKind: s.listFargateProfiles, CapabilityKind: s.listCapabilities,
	} {
		// A list that cannot be read is left to EKS, which refuses by itself.
		if names, _ := list(ctx, s.cluster); len(names) > 0 {
			return nil, activities.HeldBy(names[0], "the cluster still has %s %s", kind, names[0])
		}
	}
	return named.ours, nil
}

// partOfCluster is a resource that EKS lists in the cluster, and that must go before it.
func (s *Scope) partOfCluster(kind string, arn *string, name string, created *time.Time, role *string, t tags) *pb.Resource {
	r := activities.NewResource(kind, str(arn), name)
	r.Evidence = serviceSays("EKS lists it in the cluster")
	r.Claim.Facts[factCreated] = stamp(created)
	r.Claim.Holds = []string{s.ControlPlaneKey()}
	hold(r, RoleKind, lastSegment(str(role)))
	s.honourProtectTag(r, t)
	return r
}

// isIncarnation tells a part of the cluster from a later one of its name.
func isIncarnation(r *pb.Resource, arn *string, created *time.Time) bool {
	return str(arn) == r.GetId() && stamp(created) == activities.Fact(r, factCreated)
}

// awaitCluster is for a delete of one of the cluster's parts.
func (s *Scope) awaitCluster(ctx context.Context) (exists bool, err error) {
	named, err := s.lookUpCluster(ctx)
	if named.ours == nil {
		return false, err
	}
	return true, s.awaitUpdates(ctx, named.ours)
}

// awaitUpdates holds a delete back while EKS would refuse it for being busy.
func (s *Scope) awaitUpdates(ctx context.Context, cluster *ekstypes.Cluster) error {
	switch {
	case cluster == nil:
		return nil
	case cluster.Status == ekstypes.ClusterStatusUpdating:
		return activities.Waiting("the cluster's update to end")
	}
	// Some updates leave the status ACTIVE. If they cannot be read, the delete is
	// sent anyway, and its refusal is waited out.
	if running, _ := s.runningUpdates(ctx); len(running) > 0 {
		return activities.Waiting("the cluster's %s to end", running[0])
	}
	return nil
}

func (s *Scope) runningUpdates(ctx context.Context) ([]ekstypes.UpdateType, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	ids, err := all(ctx, eks.NewListUpdatesPaginator(s.eks, &eks.ListUpdatesInput{Name: &s.cluster}),
		func(page *eks.ListUpdatesOutput) []string { return page.UpdateIds })
	if err != nil {
		return nil, err
	}
	return each(ctx, ids, func(ctx context.Context, id string) ([]ekstypes.UpdateType, error) {
		out, err := s.eks.DescribeUpdate(ctx, &eks.DescribeUpdateInput{Name: &s.cluster, UpdateId: &id})
		if err != nil || out.Update == nil || out.Update.Status != ekstypes.UpdateStatusInProgress {
			return nil, err
		}
		return []ekstypes.UpdateType{out.Update.Type}, nil
	})
}

// enforcesProtection is false for a failed cluster, whose flag EKS neither honours nor lets anyone change.
func (s *Scope) enforcesProtection(cluster *ekstypes.Cluster) bool {
	return sdk.ToBool(cluster.DeletionProtection) && cluster.Status != ekstypes.ClusterStatusDeleting &&
		(cluster.Status != ekstypes.ClusterStatusFailed || !s.options.GetOverrideProtection())
}

// Guard stops a step if the cluster has been protected since the plan was made.
// EKS's own protection covers only the control plane, which goes last.
func (s *Scope) Guard(ctx context.Context) error {
	named, err := s.lookUpCluster(ctx)
	switch {
	case named.ours == nil:
		return err
	case activities.Protected(named.ours.Tags):
		return activities.ProtectError(ControlPlaneKind + " " + s.cluster)
	case s.wholeCluster() && !s.options.GetOverrideProtection() && s.enforcesProtection(named.ours):
		return protectionError(ControlPlaneKind+" "+s.cluster, "deletion protection")
	}
	return nil
}

func (s *Scope) controlPlaneProtection() protection {
	return protection{
		action: "eks:UpdateClusterConfig",
		read: func(ctx context.Context, _ *pb.Resource) (setting, error) {
			named, err := s.lookUpCluster(ctx)
			if named.ours == nil || !s.enforcesProtection(named.ours) {
				return setting{}, err
			}
			return setting{name: "deletion protection", value: "true"}, nil
		},
		write: func(ctx context.Context, _ *pb.Resource, value string) error {
			named, err := s.lookUpCluster(ctx)
			if named.ours == nil || named.leaving() {
				return err
			}
			if named.ours.Status == ekstypes.ClusterStatusCreating {
				return activities.Waiting("the cluster's creation to end")
			}
			if err := s.awaitUpdates(ctx, named.ours); err != nil || sdk.ToBool(named.ours.DeletionProtection) == (value != "") {
				return err
			}
			_, err = s.eks.UpdateClusterConfig(ctx, &eks.UpdateClusterConfigInput{Name: &s.cluster, DeletionProtection: new(value != "")})
			return err
		},
	}
}
