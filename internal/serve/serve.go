// Package serve is decom as a service: it reads the server's configuration, and
// runs the API, a worker and the UI on one port.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"go.temporal.io/sdk/client"
	"go.uber.org/zap"

	"github.com/decom-project/decom/api"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
	"github.com/decom-project/decom/starter"
	"github.com/decom-project/decom/worker"
	"github.com/decom-project/decom/worker/embedded"
)

const day = 24 * time.Hour

// Part is a share of the work that a process can do alone.
type Part string

// The parts.
const (
	API    Part = "api"
	Worker Part = "worker"
)

// Options are what the command line says.
type Options struct {
	StateDir, ConfigFile string
	// Only is empty to run both parts.
	Only Part

	Listen          string
	TLSCert, TLSKey string
	BehindTLSProxy  bool
	// Token, or the content of TokenFile, is the admin's token.
	Token, TokenFile string
}

type server struct {
	Options
	config         *config
	log            *zap.Logger
	generatedToken string // its file
}

// Run serves until ctx ends. Once it is ready, it tells out how to reach it.
// A server that runs out of room closes its port, and starts again when there is some.
func Run(ctx context.Context, options Options, out io.Writer, log *zap.Logger) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go economize(ctx)
	for wasReady := false; ; {
		err := run(ctx, options, log, func(announcement string) {
			wasReady = true
			fmt.Fprint(out, announcement)
		})
		if !wasReady || !errors.Is(err, embedded.ErrDiskFull) {
			return err
		}
		log.Error("Not serving until there is room", zap.Error(err))
		if !embedded.AwaitRoom(ctx, options.StateDir) {
			return nil
		}
	}
}

func run(ctx context.Context, options Options, log *zap.Logger, ready func(announcement string)) error {
	config, err := loadConfig(options.ConfigFile)
	if err != nil {
		return err
	}
	roles, rolesErr := config.roles()
	managers, managersErr := config.managers()
	webhooks, webhooksErr := config.webhooks()
	if err := errors.Join(rolesErr, managersErr, webhooksErr, embedded.Prepare(options.StateDir)); err != nil {
		return err
	}
	port, err := listen(options)
	if err != nil {
		return err
	}
	defer port.Close()
	s := &server{Options: options, config: config, log: log}
	policy, err := s.policy(port.exposed)
	if err != nil {
		return err
	}

	temporal, err := worker.Connect(ctx, s.StateDir, log)
	if err != nil {
		return err
	}
	defer temporal.Close()
	if err := s.prepareNamespace(ctx, temporal); err != nil {
		return err
	}
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	w := worker.New(roles, managers)
	defer w.Stop()
	if s.Only != API {
		if err := w.Serve(ctx, temporal, webhooks, metrics); err != nil {
			return err
		}
	}

	return temporal.While(ctx, func(ctx context.Context) (err error) {
		parts := api.Options{
			Policy: policy, Log: log, Metrics: metrics, HTTPS: port.tls != nil || s.BehindTLSProxy,
			Resolve: s.resolver(w), SecondPerson: config.SecondPerson, Webhooks: webhooks.Names(),
			Healthy: func(ctx context.Context) error {
				_, err := temporal.CheckHealth(ctx, &client.CheckHealthRequest{})
				return err
			},
		}
		if s.Only != Worker {
			parts.Deletions = starter.New(temporal)
			if parts.UI, err = temporal.UI(ctx); err != nil {
				return fmt.Errorf("cannot set up Temporal's UI: %w", err)
			}
		}
		handler, err := api.NewServer(parts)
		if err != nil {
			return err
		}
		var announcement strings.Builder
		s.announce(&announcement, port, handler, parts.UI != nil)
		ready(announcement.String())
		return port.serve(ctx, handler, log)
	})
}

// prepareNamespace sets the embedded server's retention. An outside server's is its operator's to set.
func (s *server) prepareNamespace(ctx context.Context, temporal *worker.Temporal) error {
	kept, err := temporal.Retention(ctx)
	if err != nil {
		return err
	}
	wanted := defaultRetentionDays * day
	if s.config.RetentionDays != nil {
		wanted = time.Duration(*s.config.RetentionDays) * day
	}
	switch {
	case temporal.Embedded() && s.Only != "":
		return errors.New("--only needs a Temporal that all the parts can reach; set TEMPORAL_ADDRESS")
	case temporal.Embedded() && kept != wanted:
		if err := temporal.SetRetention(ctx, wanted); err != nil {
			return fmt.Errorf("cannot set the retention: %w", err)
		}
	case kept < wanted:
		s.log.Warn("Temporal's namespace drops receipts sooner than retentionDays asks; raise its retention",
			zap.Stringer("kept", kept), zap.Stringer("wanted", wanted))
	}
	if err := temporal.AddSearchAttributes(ctx); err != nil {
		s.log.Warn("Cannot register the search attributes; deletions will run without them", zap.Error(err))
	}
	return nil
}

// resolver lets a process that is only the API do without cloud credentials, as long as requests are complete.
func (s *server) resolver(w *worker.Worker) func(context.Context, *pb.Target) (*pb.Target, error) {
	return func(ctx context.Context, target *pb.Target) (*pb.Target, error) {
		if _, err := plan.ID(target); err == nil && s.Only == API {
			return target, nil
		}
		return w.Resolve(ctx, target)
	}
}

func (s *server) announce(out io.Writer, port *port, handler *api.Server, hasUI bool) {
	fmt.Fprintln(out, "decom is serving on", port.url())
	if s.generatedToken != "" {
		fmt.Fprintln(out, "Its token is in", s.generatedToken)
	}
	switch {
	case hasUI && port.exposed:
		// Such a server's output is likely to be collected, so it gets no link that signs in.
		fmt.Fprintln(out, "Temporal's UI is at the same address; sign in with a token")
	case hasUI:
		fmt.Fprintln(out, "Temporal's UI, by a link that works once:", port.url()+handler.SignInPath())
	}
}
