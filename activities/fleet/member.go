package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"
	"google.golang.org/api/container/v1"
	"google.golang.org/api/gkehub/v1"
	"k8s.io/client-go/rest"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/gcp"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// factMember names the membership that a resource is of.
const factMember = "member"

// member is one pinned membership.
type member struct {
	*scope
	link gcp.Link
	id   string

	connection activities.Once[*kube.API]
	looks      singleflight.Group
}

func (s *scope) memberOf(r *pb.Resource) *member { return s.members[activities.Fact(r, factMember)] }

// own keeps those of the resources that are the member's.
func (m *member) own(resources []*pb.Resource) []*pb.Resource {
	return slices.DeleteFunc(resources, func(r *pb.Resource) bool { return m.memberOf(r) != m })
}

// membership returns nil if it has gone, and fails if another has its name or it is protected.
func (m *member) membership(ctx context.Context) (*gkehub.Membership, error) {
	membership, err := m.google.Membership(ctx, m.link)
	switch {
	case membership == nil:
		return nil, err
	case membership.UniqueId != m.id:
		return nil, &activities.Error{
			Message: "a new membership has taken the name since this deletion began", Remedy: "to include it, cancel this deletion and start another",
		}
	case activities.Protected(membership.Labels):
		return nil, activities.ProtectError("membership " + m.link.Name)
	}
	return membership, nil
}

// cluster returns nil if the member has none any more.
func (m *member) cluster(ctx context.Context) (*container.Cluster, error) {
	membership, err := m.membership(ctx)
	if err != nil {
		return nil, err
	}
	if membership == nil {
		return nil, m.checkClusterGone(ctx)
	}
	link := gcp.ClusterOf(membership)
	if link == (gcp.Link{}) {
		return nil, &activities.Error{
			Message: "it is not a GKE cluster, so decom has no way in to save its objects or to verify",
			Remedy:  "remove the feature from it with gcloud and kubectl",
		}
	}
	cluster, err := m.google.Cluster(ctx, link)
	if cluster == nil || !isMember(cluster, membership) {
		return nil, err
	}
	return cluster, nil
}

// checkClusterGone is for a member whose membership has gone: unregistering a cluster takes nothing off it.
// decom does not go on in such a cluster, since another fleet may manage it by now.
func (m *member) checkClusterGone(ctx context.Context) error {
	if m.id == noMembership {
		return nil
	}
	pins := m.identity.GetPins()
	if link := gcp.ParseLink(pins[pinCluster+m.link.Name]); link != (gcp.Link{}) {
		cluster, err := m.google.Cluster(ctx, link)
		if pinned := pins[pinIncarnation+m.link.Name]; cluster == nil || pinned != "" && pinned != gcp.Incarnation(cluster) {
			return err
		}
	}
	return &activities.Error{
		Message: "it has left the fleet, but its cluster is not known to be gone, so " + m.feature.title + " may still be there",
		Remedy:  "register the cluster again, cancel this deletion and start another",
	}
}

func (m *member) recentCluster(ctx context.Context) (*container.Cluster, error) {
	return m.google.Recently(m.link.String()+"@"+m.id, func() (*container.Cluster, error) { return m.cluster(ctx) })
}

// api returns nil if the member has no cluster any more.
func (m *member) api(ctx context.Context) (*kube.API, error) {
	return m.connection.Retry(func() (*kube.API, error) {
		cluster, err := m.recentCluster(ctx)
		if cluster == nil {
			return nil, err
		}
		config := m.google.KubeConfig(cluster)
		if config == nil {
			return nil, &activities.Error{Message: fmt.Sprintf("its cluster is %s, and has no Kubernetes API", cluster.Status), Remedy: "wait for that to end"}
		}
		return kube.NewCluster(func(context.Context) (*rest.Config, error) { return config, nil }, m.options, false).API(ctx)
	})
}

// isMember tells a membership's cluster from a later one of its name.
func isMember(cluster *container.Cluster, membership *gkehub.Membership) bool {
	if cluster.Fleet != nil && gcp.SameMember(gcp.ParseLink(cluster.Fleet.Membership), gcp.ParseLink(membership.Name)) {
		return true
	}
	created, _ := time.Parse(time.RFC3339, cluster.CreateTime)
	joined, _ := time.Parse(time.RFC3339, membership.CreateTime) // an unreadable time is older than any
	return !joined.Before(created.Truncate(time.Second))
}

// entry reads the member's entry in a feature afresh.
func (m *member) entry(ctx context.Context, feature string) (gcp.Entry, error) {
	read, err := m.google.Feature(ctx, m.featureLink(feature))
	return gcp.EntryOf(read, m.link), err
}

// pollEntry is entry for those who wait, and do not write.
func (m *member) pollEntry(ctx context.Context, feature string) (gcp.Entry, error) {
	read, err := m.google.PollFeature(ctx, m.featureLink(feature))
	return gcp.EntryOf(read, m.link), err
}

// rewrite changes the member's entry, if it still has one, and no other. A nil change removes it.
func (m *member) rewrite(ctx context.Context, r *pb.Resource, feature string, change func(gcp.Spec) error) error {
	if _, err := m.membership(ctx); err != nil {
		return err
	}
	entry, err := m.entry(ctx, feature)
	if entry.Key == "" {
		return err
	}
	if change == nil {
		if problem := m.otherTenant(entry); problem != nil {
			return problem
		}
		entry.Spec = nil
	} else if err := change(entry.Spec); err != nil {
		return err
	}
	operation, err := m.google.SetEntry(ctx, m.featureLink(feature), entry.Key, entry.Spec)
	return m.started.Started(r, operation, err)
}

// newResource is a step for the member, or something in it.
func (m *member) newResource(kind, path, name string) *pb.Resource {
	r := activities.NewResource(kind, m.link.Name+"/"+path, name+" in "+m.link.Name)
	r.Claim.Facts[factMember] = m.link.Name
	return r
}

// observe is Observe for a kind that asks each resource's member.
func (s *scope) observe(look func(*member, context.Context, *pb.Resource) (*activities.Sighting, error)) func(context.Context, []*pb.Resource) (activities.Sightings, error) {
	return activities.ObserveEach(func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
		return look(s.memberOf(r), ctx, r)
	})
}

// act is Delete or Undo for a kind that acts on each resource's member.
func (s *scope) act(do func(*member, context.Context, *pb.Resource) error) func(context.Context, *pb.Resource) error {
	return func(ctx context.Context, r *pb.Resource) error { return do(s.memberOf(r), ctx, r) }
}
