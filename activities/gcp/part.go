package gcp

import (
	"context"
	"slices"
	"time"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// The kinds of part: what a cluster's controllers make in Compute Engine.
const (
	RouteKind          = "route"
	ForwardingRuleKind = "forwarding-rule"
	TargetProxyKind    = "target-proxy"
	URLMapKind         = "url-map"
	CertificateKind    = "ssl-certificate"
	BackendServiceKind = "backend-service"
	TargetPoolKind     = "target-pool"
	HealthCheckKind    = "health-check"
	EndpointGroupKind  = "network-endpoint-group"
	InstanceGroupKind  = "instance-group"
	AddressKind        = "address"
	FirewallKind       = "firewall-rule"
)

// family is one kind of part.
type family struct {
	kind, activity string
	collections    []collection
	// usedBy are the kinds that must let go of it first.
	usedBy []string
}

// families run from the outside in.
var families = []family{
	{RouteKind, "DeleteRoute", []collection{routes}, nil},
	{ForwardingRuleKind, "DeleteForwardingRule", []collection{forwardingRules}, nil},
	{TargetProxyKind, "DeleteTargetProxy", []collection{httpProxies, httpsProxies}, []string{ForwardingRuleKind}},
	{URLMapKind, "DeleteURLMap", []collection{urlMaps}, []string{TargetProxyKind}},
	{CertificateKind, "DeleteSSLCertificate", []collection{sslCertificates}, []string{TargetProxyKind}},
	{BackendServiceKind, "DeleteBackendService", []collection{backendServices}, []string{ForwardingRuleKind, URLMapKind}},
	{TargetPoolKind, "DeleteTargetPool", []collection{targetPools}, []string{ForwardingRuleKind}},
	{HealthCheckKind, "DeleteHealthCheck", []collection{healthChecks, httpHealthChecks}, []string{BackendServiceKind, TargetPoolKind}},
	{EndpointGroupKind, "DeleteNetworkEndpointGroup", []collection{endpointGroups}, []string{BackendServiceKind}},
	{InstanceGroupKind, "DeleteInstanceGroup", []collection{instanceGroups}, []string{BackendServiceKind}},
	{AddressKind, "DeleteAddress", []collection{addresses}, []string{ForwardingRuleKind}},
	{FirewallKind, "DeleteFirewallRule", []collection{firewalls}, nil},
}

// Parts are the kinds for load balancers' parts, firewall rules and routes.
func (s *Scope) Parts() []activities.Kind {
	var kinds []activities.Kind
	for _, f := range families {
		// One look for dependents serves a whole round of deletes.
		users := new(activities.Once[map[Link]Link])
		observe := s.observeItems(f.collections...)
		kind := activities.Kind{
			Name: f.kind, Activity: f.activity, Typical: 15 * time.Second,
			// Its id is checked before each delete, so a retry can be quick.
			Policy: activities.Retry(time.Second, 10*time.Second, 10),
			// Operations queue behind others in the project.
			Patience: 30 * time.Minute,
			Needs:    needsDelete,
			Find: func(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
				surveyed, err := s.survey.Get(func() (*survey, error) { return s.takeSurvey(ctx, scan) })
				if err != nil {
					return nil, err
				}
				if err := surveyed.unread[f.kind]; err != nil {
					return nil, err
				}
				return surveyed.listed(f.kind), nil
			},
			Observe: func(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
				if len(f.usedBy) > 0 {
					users = new(activities.Once[map[Link]Link])
				}
				return observe(ctx, resources)
			},
			Delete: func(ctx context.Context, r *pb.Resource) error {
				// What cannot be listed is left to Compute Engine, which refuses by itself.
				byUsed, _ := users.Get(func() (map[Link]Link, error) { return s.usersIn(ctx, f.usedBy) })
				if user, used := byUsed[linkOf(r)]; used {
					return activities.HeldBy(user.String(), "it is in use by %s", user)
				}
				return s.deleteItem(ctx, r, nil)
			},
		}
		for _, other := range families {
			if slices.Contains(other.usedBy, f.kind) {
				kind.MayHold = append(kind.MayHold, other.kind)
			}
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

// usersIn returns a user for each thing that these kinds use.
func (s *Scope) usersIn(ctx context.Context, kinds []string) (map[Link]Link, error) {
	var collections []collection
	for _, f := range families {
		if slices.Contains(kinds, f.kind) {
			collections = append(collections, f.collections...)
		}
	}
	items, err := s.listAll(ctx, collections...)
	users := map[Link]Link{}
	for _, item := range items {
		for _, used := range item.Uses() {
			users[used] = item.Link
		}
	}
	return users, err
}

// Balancers tells the kind for Kubernetes objects what goes of each.
func (s *Scope) Balancers(scan *activities.Scan) func(kube.Source) *pb.Resource {
	parts := map[string]*pb.Resource{}
	for _, r := range scan.Owned(CertificateKind, EndpointGroupKind, ForwardingRuleKind) {
		parts[activities.Fact(r, factSource)] = r
	}
	return func(source kube.Source) *pb.Resource { return parts[source.Key()] }
}
