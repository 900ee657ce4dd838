package kube

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
	"github.com/decom-project/decom/internal/cloudsim/google"
)

// ListenGKE is Listen for a GKE cluster.
func ListenGKE(cluster *google.Cluster) (*Endpoint, error) {
	var address cloud.Cluster
	e, err := Listen(&address)
	cluster.Endpoint, cluster.CAPEM = address.Endpoint, address.CAPEM
	return e, err
}

// StartGKE is Start for a GKE cluster. Only one with a real API server enters the world's Do.
func (e *Endpoint) StartGKE(ctx context.Context, g *google.Cloud, cluster *google.Cluster) error {
	front := &gkeGateway{cloud: g, cluster: cluster}
	switch cluster.Reachability {
	case cloud.Refusing:
		return e.refuse()
	case cloud.Hanging:
		return nil
	case cloud.Serving:
		server, err := startAPIServer(ctx)
		if err != nil {
			return err
		}
		e.closers = append(e.closers, server.Close)
		mirror, err := startGKEMirror(ctx, g.World, cluster, server)
		if err != nil {
			return err
		}
		e.closers, front.answer = append(e.closers, mirror.Close), mirror.answer
	default:
		front.answer = memoryAPI{g.World, cluster}.answer
	}
	e.serve(Disturb(g.World, cloud.GKEAPI, front))
	return nil
}

// gkeGateway does what GKE does in front of its API server, and records the calls.
type gkeGateway struct {
	cloud   *google.Cloud
	cluster *google.Cluster
	// answer writes the reply, unless it fails.
	answer func(http.ResponseWriter, *apiRequest) error
}

// apiRequest is a request to a Kubernetes API, taken apart.
type apiRequest struct {
	*http.Request
	apiPath
	body []byte
	// kind is zero if the simulator keeps no such objects.
	kind             google.Kind
	mutating, dryRun bool
}

func parseAPIRequest(in *http.Request) *apiRequest {
	r := &apiRequest{Request: in, apiPath: parseAPIPath(in.URL.Path)}
	r.body, _ = io.ReadAll(in.Body) // It is in memory by now.
	if r.apiVersion == "" {
		return r
	}
	r.dryRun = in.URL.Query().Has("dryRun") || len(r.deleteOptions().DryRun) > 0
	r.mutating = in.Method != http.MethodGet && !review.MatchString(in.URL.Path)
	return r
}

func (r *apiRequest) deletes() bool {
	return r.Method == http.MethodDelete || r.subresource == "eviction"
}

// deleteOptions are those of a deletion or an eviction. The body may be JSON, protobuf or empty.
func (r *apiRequest) deleteOptions() (options metav1.DeleteOptions) {
	var eviction policyv1.Eviction
	decoder := scheme.Codecs.UniversalDeserializer()
	if r.subresource == "eviction" {
		if _, _, err := decoder.Decode(r.body, nil, &eviction); err == nil && eviction.DeleteOptions != nil {
			return *eviction.DeleteOptions
		}
	} else if r.Method == http.MethodDelete && json.Unmarshal(r.body, &options) != nil {
		if decoded, _, err := decoder.Decode(r.body, nil, nil); err == nil {
			if sent, ok := decoded.(*metav1.DeleteOptions); ok {
				return *sent
			}
		}
	}
	return options
}

func (r *apiRequest) propagation() metav1.DeletionPropagation {
	if policy := r.deleteOptions().PropagationPolicy; policy != nil {
		return *policy
	}
	return metav1.DeletionPropagation(r.URL.Query().Get("propagationPolicy"))
}

func (r *apiRequest) verb() string {
	switch {
	case r.subresource == "eviction":
		return "evict"
	case r.Method == http.MethodGet && r.name == "":
		return "list"
	}
	return map[string]string{"GET": "get", "POST": "create", "PUT": "update", "PATCH": "update", "DELETE": "delete"}[r.Method]
}

// modelled reports whether there are stand-ins for what follows from a change.
func (r *apiRequest) modelled() bool {
	switch {
	case r.subresource != "":
		return r.subresource == "eviction"
	case r.Method == http.MethodPost:
		return r.kind.Custom || slices.Contains([]string{"configmaps", "secrets", "namespaces", "customresourcedefinitions"}, r.plural)
	}
	return r.name != ""
}

func (g *gkeGateway) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	r, world := parseAPIRequest(in), g.cloud.World
	call := cloud.Call{
		Service: "kubernetes", Region: g.cluster.Location, Action: in.Method, Resource: in.URL.Path, Label: g.cluster.Label,
		Mutating: r.mutating && !r.dryRun,
	}
	var gone bool
	var reply *authorizationv1.SelfSubjectAccessReview
	var err error
	world.Do(func() {
		if gone = g.cluster.Gone; !gone {
			reply, err = g.admit(r, &call)
		}
	})
	switch {
	case gone:
		panic(http.ErrAbortHandler)
	case reply != nil:
		writeJSON(w, http.StatusCreated, reply)
	case err == nil:
		err = g.answer(w, r)
	}
	// The reply is not complete until this returns, so a fault still comes before it.
	world.Do(func() { world.Record(call, err) })
	if err != nil {
		WriteStatus(w, cloud.AsError(err))
	}
}

func (g *gkeGateway) kindOf(group, plural string) google.Kind {
	for _, kind := range g.cluster.Kinds() {
		if kind.Group == group && kind.Plural == plural {
			return kind
		}
	}
	return google.Kind{}
}

// admit authenticates and authorizes a call. It answers a question about permissions itself.
func (g *gkeGateway) admit(r *apiRequest, call *cloud.Call) (*authorizationv1.SelfSubjectAccessReview, error) {
	caller, denial := g.cloud.Authenticate(r.Header.Get("Authorization"), call)
	if denial != nil || g.cluster.Reachability == cloud.Unauthorized {
		return nil, cloud.Errorf(http.StatusUnauthorized, "Unauthorized", "Unauthorized")
	}
	if r.plural == "selfsubjectaccessreviews" {
		return g.review(r, caller)
	}
	group, _, _ := strings.Cut(r.apiVersion, "/")
	if kind := g.kindOf(strings.TrimPrefix(group, "v1"), r.plural); kind.GroupVersion().String() == r.apiVersion {
		r.kind = kind
	}
	if r.kind.Kind == "" {
		return nil, nil
	}
	o, changed := g.cluster.Lookup(r.kind, r.namespace, r.name), ""
	if o != nil {
		call.Label = o.Label
	}
	if r.mutating {
		changed = call.Label
	}
	if permission := "container." + r.kind.IAMName() + "." + r.verb(); !g.cloud.Allows(caller, permission, changed) {
		return nil, cloud.Errorf(http.StatusForbidden, "Forbidden", "%s is forbidden: requires one of [%q] permission(s).", r.plural, permission)
	}
	if !r.mutating {
		return nil, nil
	}
	if !r.modelled() {
		return nil, cloud.Unknown("BadRequest", "what follows from %s %s", r.Method, r.URL.Path)
	}
	if denial := g.cluster.Admit(r.kind, o, r.deletes()); denial != nil {
		return nil, denial
	}
	return nil, nil
}

func (g *gkeGateway) review(r *apiRequest, caller *cloud.Principal) (*authorizationv1.SelfSubjectAccessReview, error) {
	question := &authorizationv1.SelfSubjectAccessReview{}
	_, version, err := scheme.Codecs.UniversalDeserializer().Decode(r.body, nil, question)
	if err != nil || question.Spec.ResourceAttributes == nil {
		return nil, cloud.Unknown("BadRequest", "this review")
	}
	asked := question.Spec.ResourceAttributes
	kind, verb := g.kindOf(asked.Group, asked.Resource), strings.NewReplacer("patch", "update", "watch", "list").Replace(asked.Verb)
	if kind.Custom = kind.Custom || kind.Kind == ""; asked.Subresource == "eviction" {
		verb = "evict"
	}
	question.SetGroupVersionKind(*version)
	question.Status.Allowed = g.cloud.Allows(caller, "container."+kind.IAMName()+"."+verb, "")
	return question, nil
}

func writeJSON[T any](w http.ResponseWriter, status int, reply T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply) // The client may be gone.
}
