package gcp

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"

	"google.golang.org/api/container/v1"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/price"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// ClusterKind is the GKE cluster itself, with its node pools.
const ClusterKind = "gke-cluster"

// GKECluster is the kind for the cluster itself.
func (s *Scope) GKECluster() activities.Kind {
	return activities.Kind{
		Name: ClusterKind, Activity: "DeleteGKECluster", Typical: 190 * time.Second, Rescan: true,
		// The wait is long, so several workers may come and go during it.
		Policy: activities.Retry(time.Second, 30*time.Second, 20),
		// An upgrade must end first, and one of a large node pool takes hours.
		Patience: 4 * time.Hour,
		Needs:    func(*pb.Resource) ([]string, string) { return []string{"container.clusters.delete"}, s.cluster.Project },
		Find:     s.findCluster, Observe: activities.ObserveEach(s.observeCluster), Delete: s.deleteCluster,
	}
}

// ClusterKey is the key of the cluster itself.
func (s *Scope) ClusterKey() string { return plan.Key(ClusterKind, s.cluster.String()) }

func (s *Scope) findCluster(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	named, err := s.namedCluster(ctx)
	if named.namesake != nil {
		return []*pb.Resource{s.namesake(scan, named.namesake)}, nil
	}
	if named.ours == nil {
		return nil, err
	}
	r := activities.NewResource(ClusterKind, s.cluster.String(), s.cluster.Name)
	r.Evidence = Evidence(pb.Basis_BASIS_SERVICE, "the cluster that you named, created %s", s.identity.GetCreatedAt().AsTime().Format(time.DateTime))
	r.Claim.Target, r.Claim.Separable = true, true
	r.CreatedAt, r.MonthlyUsd = s.identity.GetCreatedAt(), price.ControlPlane
	s.honourProtectLabel(r, named.ours.ResourceLabels)
	return []*pb.Resource{r}, s.recordInside(ctx, scan, r, named.ours)
}

// namesake is listed so that the receipt says why a cluster of that name still exists.
func (s *Scope) namesake(scan *activities.Scan, cluster *container.Cluster) *pb.Resource {
	r := activities.NewResource(ClusterKind, s.cluster.String()+"@"+Incarnation(cluster), "")
	r.Description = "a new cluster that took the name after this deletion began"
	scan.Notice("A new cluster has taken the name " + s.cluster.Name + " since this deletion began. It has not been touched, and is still there.")
	// Whoever joins a deletion that never got going may well mean the new cluster.
	if !scan.Started() || plan.Included(s.options, r.GetId()) {
		r.Claim.Blocker = &pb.Blocker{
			Message: "this deletion is of an earlier cluster named " + s.cluster.Name + ", which has gone, and not of the one that has the name now",
			Remedy:  "to delete the new one, cancel this deletion first; or keep the new one and clear what the old one left",
			Flags:   []string{"--keep", r.GetId()}, StopsEverything: true,
		}
	}
	return r
}

func (s *Scope) observeCluster(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
	named, err := s.lookUpCluster(ctx)
	switch {
	case named.ours == nil:
		return nil, err
	case named.ours.Status == stopping:
		return &activities.Sighting{Busy: "GKE to delete it"}, nil
	}
	return new(s.started.Sighting(ctx, r)), nil
}

func (s *Scope) deleteCluster(ctx context.Context, r *pb.Resource) error {
	running := s.runningOperation(ctx)
	// GKE deletes by name alone, so the last read is of the incarnation.
	named, err := s.lookUpCluster(ctx)
	switch {
	case named.ours == nil || named.ours.Status == stopping:
		return err
	case running != "":
		return activities.Waiting("GKE's %s operation to end", running)
	case named.ours.Status == provisioning || named.ours.Status == "RECONCILING":
		return activities.Waiting("the cluster to stop being %s", named.ours.Status)
	}
	started, err := write(ctx, s.Google, s.cluster.Project, "container.clusters.delete", func(ctx context.Context) (*container.Operation, error) {
		return s.container.Clusters.Delete(s.cluster.String()).Context(ctx).Do()
	})
	return s.started.Started(r, s.clusterOperation(started), err)
}

func (s *Scope) location() string { return "projects/" + s.cluster.Project + "/" + s.cluster.Scope }

// runningOperation is the type of one that would make GKE refuse a delete. If
// operations cannot be read the delete is sent anyway, and its refusal is waited out.
func (s *Scope) runningOperation(ctx context.Context) string {
	listing, err := read(ctx, s.Google, s.cluster.Project, "container.operations.list", func(ctx context.Context) (*container.ListOperationsResponse, error) {
		return s.container.Operations.List(s.location()).Context(ctx).Do()
	})
	if err != nil {
		return ""
	}
	for _, operation := range listing.Operations {
		// The link has the project's number, and may go on to a node pool.
		cluster, _, _ := strings.Cut(operation.TargetLink, "/nodePools/")
		if target := parseClusterLink(cluster); operation.Status != "DONE" && target.Scope == s.cluster.Scope && target.Name == s.cluster.Name {
			return operation.OperationType
		}
	}
	return ""
}

func (s *Scope) clusterOperation(started *container.Operation) Operation {
	return func(ctx context.Context) (bool, string, error) {
		now, err := read(ctx, s.Google, s.cluster.Project, "container.operations.get", func(ctx context.Context) (*container.Operation, error) {
			return s.container.Operations.Get(s.location() + "/operations/" + url.PathEscape(started.Name)).Context(ctx).Do()
		})
		switch {
		case err != nil:
			return false, "", err
		case now.Error != nil:
			return true, "GKE's operation failed: " + cmp.Or(now.Error.Message, now.Detail), nil
		}
		return now.Status == "DONE", "", nil
	}
}

// Guard stops a step if the cluster has been protected since the plan was made.
func (s *Scope) Guard(ctx context.Context) error {
	named, err := s.lookUpCluster(ctx)
	if named.ours != nil && activities.Protected(named.ours.ResourceLabels) {
		return activities.ProtectError(ClusterKind + " " + s.cluster.Name)
	}
	return err
}
