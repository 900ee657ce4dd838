package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

var (
	// modelled are the changes for whose controllers there are stand-ins.
	modelled = regexp.MustCompile(`^(POST /api/v1/namespaces/[^/]+/pods/[^/]+/eviction` +
		`|DELETE /api/v1/namespaces/[^/]+/pods/[^/]+|(PATCH|PUT|DELETE) /api/v1/nodes/[^/]+` +
		`|(PATCH|PUT) /apis/apps/v1/namespaces/[^/]+/(deployments|statefulsets)/[^/]+(/scale)?` +
		`|DELETE /api.*/(services|ingresses|gateways|nodeclaims|daemonsets)/[^/]+)$`)
	// destructive are the changes that cost a user data or workloads, whatever comes of them.
	destructive = regexp.MustCompile(`^DELETE /api.*/(namespaces|persistentvolumeclaims|persistentvolumes` +
		`|customresourcedefinitions|applications|kustomizations|dbinstances|instances)/[^/]+$`)
	// review matches the questions that are asked with a POST.
	review = regexp.MustCompile(`^/apis/auth(orization|entication)\.k8s\.io/`)
)

// gateway authenticates and records Kubernetes calls, and passes them on.
type gateway struct {
	world    *cloud.World
	cluster  *cloud.Cluster
	mirror   *mirror
	upstream http.Handler
	// crowd is nil unless the cluster is crowded.
	crowd *crowd
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.world.Travel()
	call := cloud.Call{
		Service: "kubernetes", Region: g.cluster.Region, Action: r.Method, Resource: r.URL.Path, Label: g.cluster.Label,
		Mutating: Mutates(r),
	}
	var gone bool
	var failure *cloud.Error
	g.world.Do(func() {
		if gone = g.cluster.Gone; gone {
			return
		}
		if failure = g.admit(r, &call); failure != nil {
			g.world.Record(call, failure)
		} else if !call.Mutating {
			// A read is recorded first, since a watch does not end.
			g.world.Record(call, nil)
		}
	})
	switch {
	case gone:
		panic(http.ErrAbortHandler)
	case failure != nil:
		WriteStatus(w, failure)
	case g.crowd != nil && crowdPath.MatchString(r.URL.Path):
		g.crowd.serve(w, r, call)
	case call.Mutating:
		g.change(w, r, call)
	default:
		// Catching up first shows the client what the cloud's APIs would.
		if err := g.mirror.sync(r.Context(), nil); err != nil {
			WriteStatus(w, cloud.AsError(err))
			return
		}
		g.upstream.ServeHTTP(w, r)
	}
}

func (g *gateway) admit(r *http.Request, call *cloud.Call) *cloud.Error {
	if err := authenticate(g.world, g.cluster, r.Header.Get("Authorization"), call); err != nil {
		return cloud.Errorf(http.StatusUnauthorized, "Unauthorized", "Unauthorized: %v", err)
	}
	if err := g.authorize(r, call); err != nil {
		return err
	}
	if line := r.Method + " " + r.URL.Path; call.Mutating && !modelled.MatchString(line) && !destructive.MatchString(line) {
		return cloud.Unknown("BadRequest", "what follows from %s %s", r.Method, r.URL.Path)
	}
	return nil
}

// authorize stands in for RBAC. A cluster's own token has the default principal's rights.
func (g *gateway) authorize(r *http.Request, call *cloud.Call) *cloud.Error {
	plural, verb := parseAPIPath(r.URL.Path).plural, "read"
	if plural == "" {
		return nil
	}
	if call.Mutating {
		verb = "change"
	}
	for _, p := range g.world.Principals {
		if p.Name == cmp.Or(call.Principal, cloud.DefaultPrincipal) && p.Denied("kubernetes:"+verb+":"+plural) {
			return cloud.Errorf(http.StatusForbidden, "Forbidden", "%s is forbidden: User %q cannot %s that resource", plural, p.Name, verb)
		}
	}
	return nil
}

// change holds the answer back until the stand-in controllers have reacted, so
// that the next call never meets a stale budget.
func (g *gateway) change(w http.ResponseWriter, r *http.Request, call cloud.Call) {
	// A client that is killed midway must not leave its change half noticed.
	ctx := context.WithoutCancel(r.Context())
	answer := httptest.NewRecorder()
	err := g.mirror.sync(ctx, func() error {
		g.upstream.ServeHTTP(answer, r.WithContext(ctx))
		if answer.Code >= http.StatusBadRequest {
			return nil
		}
		if destructive.MatchString(r.Method + " " + r.URL.Path) {
			g.world.Do(func() { g.world.Losses = append(g.world.Losses, "Kubernetes object "+r.URL.Path) })
		}
		return g.mirror.noticeRequest(ctx, r.Method, r.URL.Path)
	})
	outcome := err
	if err == nil && answer.Code >= http.StatusBadRequest {
		outcome = cloud.Errorf(answer.Code, http.StatusText(answer.Code), "HTTP %d", answer.Code)
	}
	g.world.Do(func() { g.world.Record(call, outcome) })
	if err != nil {
		WriteStatus(w, cloud.AsError(err))
		return
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // The client may be gone.
}

// Mutates reports whether a request asks for a change.
func Mutates(r *http.Request) bool {
	return r.Method != http.MethodGet && !review.MatchString(r.URL.Path) && !r.URL.Query().Has("dryRun")
}

// WriteStatus answers with an error as the API server would.
func WriteStatus(w http.ResponseWriter, e *cloud.Error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(e.Status)
	_ = json.NewEncoder(w).Encode(metav1.Status{ // The client may be gone.
		Kind: "Status", APIVersion: "v1",
		Status: metav1.StatusFailure, Code: int32(e.Status), Reason: metav1.StatusReason(e.Code), Message: e.Message,
	})
}
