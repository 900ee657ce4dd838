// Package api serves decom.v1.DeletionService as gRPC, Connect and REST on one
// port, behind a bearer token.
package api

import (
	"compress/gzip"
	"context"
	_ "embed"
	"fmt"
	"net/http"

	"connectrpc.com/connect/v2"
	"connectrpc.com/connect/v2/connectgzip"
	"connectrpc.com/connect/v2/connecthttp"
	"connectrpc.com/connect/v2/connectproto"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"

	"github.com/decom-project/decom/api/access"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/api/decom/v1/decomv1connect"
	"github.com/decom-project/decom/starter"
)

const (
	// maxRequestBytes is far above any real request, and below what Temporal takes as an input.
	maxRequestBytes = 1 << 20
	// A large deletion's status is megabytes, and its caller is waiting.
	gzipLevel = gzip.BestSpeed
)

//go:embed decom.swagger.json
var openAPI []byte

// Options are what a server is made of.
type Options struct {
	Policy  *access.Policy
	Log     *zap.Logger
	Metrics *prometheus.Registry
	// Healthy returns an error while the process cannot do its work.
	Healthy func(context.Context) error

	// Deletions is nil in a process that is only a worker. It serves health and metrics.
	Deletions *starter.Service
	// Resolve fills in a target's account and region.
	Resolve func(context.Context, *pb.Target) (*pb.Target, error)
	// SecondPerson bars callers from approving what they asked for or widened.
	SecondPerson bool
	// Webhooks are the names of those that hear of the deletions.
	Webhooks []string

	// UI, if there is one, gets every other path, for callers who may see everything.
	UI http.Handler
	// HTTPS says that browsers reach the server by TLS, its own or a proxy's.
	HTTPS bool
}

// Server is the handler of the one port. Only health needs no token.
type Server struct {
	http.Handler
	browsers *browsers
}

// NewServer builds the routes.
func NewServer(options Options) (*Server, error) {
	calls := newObserver(options.Log, options.Metrics)
	gate := gate{options.Policy, calls}
	mux := http.NewServeMux()
	s := &Server{Handler: mux, browsers: &browsers{gate: gate, https: options.HTTPS, ui: options.UI}}

	health := health{check: options.Healthy}
	standard := standardServices(health)
	mux.Handle("GET /healthz", health)
	mux.Handle("/grpc.health.v1.Health/", standard)
	mux.Handle("GET /metrics", gate.guardWhole(mustSeeAllAccounts, promhttp.HandlerFor(options.Metrics, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})))
	if options.Deletions == nil {
		return s, nil
	}

	options.Metrics.MustRegister(openDeletions{options.Deletions})
	methods, rpc := connect.NewServer(calls.intercept), http.NewServeMux()
	decomv1connect.RegisterDeletionServiceHandler(methods, service{options})
	connecthttp.Mount(rpc, methods, connecthttp.WithReadMaxBytes(maxRequestBytes),
		connecthttp.WithCodecs(connectproto.NewBinaryCodec(), &strictJSON{}), connecthttp.WithCompressors(connectgzip.New(connectgzip.WithLevel(gzipLevel))))
	rest, err := restRoutes(methods)
	if err != nil {
		return nil, fmt.Errorf("cannot build the REST routes: %w", err)
	}
	mux.Handle("/"+decomv1connect.DeletionServiceName+"/", gate.guard(rpc))
	mux.Handle(restPrefix, gate.guard(compressed(reads{service{options}, calls, &resourceJSON{}, lenient(rest)})))
	mux.Handle("/grpc.reflection.v1.ServerReflection/", gate.guard(standard))
	mux.Handle("/grpc.reflection.v1alpha.ServerReflection/", gate.guard(standard))
	mux.Handle("GET /openapi.json", gate.guard(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(openAPI) // it fails only if the caller has gone
	})))
	if options.UI != nil {
		s.browsers.route(mux)
	}
	return s, nil
}

// SignInPath returns a path that signs one browser in to the UI, once and soon.
func (s *Server) SignInPath() string { return s.browsers.invite() }
