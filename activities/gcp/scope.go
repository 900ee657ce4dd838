package gcp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"google.golang.org/api/container/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/client-go/rest"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// The keys of an identity's pins. They are stored in histories and receipts.
const (
	// PinEndpoint is the address of the cluster's Kubernetes API, as GKE gives it.
	PinEndpoint   = "endpoint"
	pinClusterID  = "cluster-id"
	pinNetwork    = "network"
	pinMembership = "membership"
	// The ids that the cluster's controllers put in names. Only its Kubernetes API has them.
	pinSystemUID  = "kube-system-uid"
	pinIngressUID = "ingress-uid"
	// Set if the cluster was already gone when the deletion began.
	pinAbsent = "absent"
	// Set if an earlier deletion saw the target.
	pinSeenBefore = "seen-before"
)

// Scope is one incarnation of a GKE cluster. The kinds are its methods. It
// lives for one scan or one step; its cached reads serve only Find.
type Scope struct {
	*Google
	cluster  Link
	identity *pb.Identity
	options  *pb.Options
	// Inside is the cluster as its Kubernetes API shows it.
	Inside *kube.Cluster

	started   Operations
	number    activities.Once[string]
	named     activities.Once[namedCluster]
	clusters  activities.Once[[]*container.Cluster]
	instances activities.Once[[]*Item]
	survey    activities.Once[*survey]
}

// NewScope binds the clients to an identity.
func NewScope(g *Google, identity *pb.Identity, options *pb.Options) *Scope {
	gke := identity.GetTarget().GetGke()
	s := &Scope{Google: g, cluster: ClusterLink(gke.GetProject(), gke.GetLocation(), gke.GetName()), identity: identity, options: options}
	s.Inside = kube.NewCluster(func(ctx context.Context) (*rest.Config, error) {
		named, err := s.named.Retry(func() (namedCluster, error) { return s.lookUpCluster(ctx) })
		return g.KubeConfig(named.ours), err
	}, options, true)
	s.Inside.Provided = providedByGKE
	return s
}

// providedByGKE is true of the namespaces that Autopilot lets nobody change. Other pods need theirs to the last.
func providedByGKE(namespace string) bool {
	return namespace == "kube-system" || namespace == "gmp-system" || namespace == "gke-gmp-system" || strings.HasPrefix(namespace, "gke-managed-")
}

func (s *Scope) pin(key string) string { return s.identity.GetPins()[key] }

func (s *Scope) network() Link { return ParseLink(s.pin(pinNetwork)) }

// anchored reports whether the cluster, or an earlier deletion's record of it, was there to be read.
func (s *Scope) anchored() bool { return s.pin(pinClusterID) != "" }

func (s *Scope) olderThanCluster(created time.Time) bool {
	return s.anchored() && created.Before(s.identity.GetCreatedAt().AsTime().Truncate(time.Second))
}

// Pin records the incarnation of target that exists now. If it is gone, an earlier deletion's identity stands in.
func Pin(ctx context.Context, g *Google, target *pb.Target, earlier *pb.Identity) (*pb.Identity, error) {
	identity := &pb.Identity{Target: target, Pins: map[string]string{}}
	s, pins := NewScope(g, identity, nil), identity.GetPins()
	cluster, err := g.Cluster(ctx, s.cluster)
	switch {
	case err != nil:
		return nil, err
	case cluster != nil:
		if err := s.pinCluster(ctx, cluster); err != nil {
			return nil, err
		}
	case earlier != nil:
		proto.Merge(identity, earlier)
		fallthrough
	default:
		pins[pinAbsent] = "true"
	}
	if earlier != nil {
		pins[pinSeenBefore] = "true"
	}
	maps.DeleteFunc(pins, func(_, value string) bool { return value == "" })
	return identity, nil
}

func (s *Scope) pinCluster(ctx context.Context, cluster *container.Cluster) error {
	created, err := time.Parse(time.RFC3339, cluster.CreateTime)
	if err != nil {
		return fmt.Errorf("GKE gives the cluster no usable creation time: %w", err)
	}
	s.identity.CreatedAt = timestamppb.New(created)
	pins := s.identity.GetPins()
	pins[pinClusterID], pins[PinEndpoint], pins[pinMembership] = Incarnation(cluster), cluster.Endpoint, membershipOf(cluster).String()
	// Only the full form says which project a Shared VPC is in.
	pins[pinNetwork] = Link{s.cluster.Project, "global", "networks", cmp.Or(cluster.Network, "default")}.String()
	if config := cluster.NetworkConfig; config != nil && ParseLink(config.Network) != (Link{}) {
		pins[pinNetwork] = ParseLink(config.Network).String()
	}
	// If the API does not answer now, each scan tries again and reports that.
	ctx, cancel := context.WithTimeout(ctx, courtesyTimeout)
	defer cancel()
	if api, _ := s.Inside.API(ctx); api != nil {
		ids, _ := controllerIDs(ctx, api)
		maps.Copy(pins, ids)
	}
	return nil
}

// namedCluster is whichever cluster has the name now. At most one field is set.
type namedCluster struct {
	ours, namesake *container.Cluster
}

// lookUpCluster asks afresh.
func (s *Scope) lookUpCluster(ctx context.Context) (namedCluster, error) {
	cluster, err := s.Cluster(ctx, s.cluster)
	if cluster != nil && Incarnation(cluster) == s.pin(pinClusterID) {
		return namedCluster{ours: cluster}, nil
	}
	return namedCluster{namesake: cluster}, err
}

func (s *Scope) namedCluster(ctx context.Context) (namedCluster, error) {
	return s.named.Get(func() (namedCluster, error) { return s.lookUpCluster(ctx) })
}

func (s *Scope) listClusters(ctx context.Context) ([]*container.Cluster, error) {
	return s.clusters.Get(func() ([]*container.Cluster, error) { return s.Clusters(ctx, s.cluster.Project) })
}

// NotFound says where decom looked, and for what it may have been meant to
// look. It returns "" if the target was here once, and so has been deleted.
func (s *Scope) NotFound(ctx context.Context) (string, error) {
	if s.anchored() || s.pin(pinSeenBefore) != "" {
		return "", nil
	}
	clusters, _ := s.listClusters(ctx) // near matches are only a courtesy
	var others []Link
	for _, cluster := range clusters {
		others = append(others, ClusterLink(s.cluster.Project, cluster.Location, cluster.Name))
	}
	return FoundNo(s.identity.GetTarget(), s.cluster.Name, others), nil
}
