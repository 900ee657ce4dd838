package aws

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"k8s.io/client-go/rest"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// kubeConfig reaches the pinned incarnation's own API, never a kubeconfig's
// current context. It returns nil if that API is gone or not yet there.
func (s *Scope) kubeConfig(ctx context.Context) (*rest.Config, error) {
	if s.SelfManaged() {
		return s.Manager.Kubeconfig(ctx)
	}
	named, err := s.named.Retry(func() (namedCluster, error) { return s.lookUpCluster(ctx) })
	cluster := named.ours
	if cluster == nil || cluster.Status == ekstypes.ClusterStatusDeleting || str(cluster.Endpoint) == "" {
		return nil, err
	}
	config := &rest.Config{Host: str(cluster.Endpoint)}
	if ca := cluster.CertificateAuthority; ca != nil {
		// Data that does not decode leaves the server untrusted, and so unreachable.
		config.CAData, _ = base64.StdEncoding.DecodeString(str(ca.Data))
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tokenTransport{s, next} })
	return config, nil
}

// tokenTransport signs each request afresh. A token lasts 15 minutes, a drain
// may last longer, and signing takes no call.
type tokenTransport struct {
	scope *Scope
	next  http.RoundTripper
}

func (t tokenTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" {
		return nil, fmt.Errorf("%s is not an HTTPS endpoint, so it gets no token", request.URL.Host)
	}
	signed, err := sts.NewPresignClient(t.scope.sts).PresignGetCallerIdentity(request.Context(), nil,
		sts.WithPresignClientFromClientOptions(sts.WithAPIOptions(
			smithyhttp.SetHeaderValue("x-k8s-aws-id", t.scope.cluster),
			// The verifier insists on this parameter, and then ignores it.
			smithyhttp.SetHeaderValue("X-Amz-Expires", "60"),
		)))
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer k8s-aws-v1."+base64.RawURLEncoding.EncodeToString([]byte(signed.URL)))
	return t.next.RoundTrip(request)
}

// NodesToDrain groups the running nodes by the resource whose deletion ends them.
func (s *Scope) NodesToDrain(scan *activities.Scan) []kube.Nodes {
	owners := map[string]*pb.Resource{}
	for _, r := range scan.Owned(NodeGroupKind, AutoScalingGroupKind) {
		owners[r.GetKey()] = r
	}
	var groups []kube.Nodes
	index := map[string]int{}
	for _, instance := range scan.Owned(InstanceKind) {
		top, leaving := instance, false
		for r := instance; r != nil; r = owners[r.GetParent()] {
			top, leaving = r, leaving || activities.Fact(r, factLeaving) != ""
		}
		// What pods need waits for a drain to its end, even once EKS has begun on the nodes.
		spares, drain := s.wholeCluster() && activities.Fact(top, factSparesPods) != "", scan.Recorded(plan.Key(kube.DrainKind, top.GetId()))
		if draining := spares && drain.GetStartedAt() != nil && !plan.Gone(drain); leaving && !draining {
			continue
		}
		if _, known := index[top.GetKey()]; !known {
			index[top.GetKey()] = len(groups)
			nodes := kube.Nodes{Owner: top}
			if spares {
				nodes.OwnerWaits = graceThatEKSWaitsOut
			}
			groups = append(groups, nodes)
		}
		groups[index[top.GetKey()]].Instances = append(groups[index[top.GetKey()]].Instances, instance.GetId())
	}
	return groups
}

// CheckNotInside refuses to delete the cluster that this process runs in: it
// would die halfway, with nobody left to finish.
func (s *Scope) CheckNotInside() []*pb.Blocker {
	issuer := s.pin(pinIssuer)
	if issuer == "" || !s.wholeCluster() || !strings.EqualFold(s.usualIssuer(issuer), s.usualIssuer(kube.OwnIssuer())) {
		return nil
	}
	return []*pb.Blocker{{
		Message: "decom is running inside " + plan.Describe(s.identity.GetTarget()), Remedy: "run it from somewhere else", StopsEverything: true,
	}}
}
