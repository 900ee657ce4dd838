// Package cloudsim stands in for AWS, Google Cloud and Kubernetes on the wire, and judges a
// deletion from the cloud's side. It shares no code with decom, so that a
// mistake is not made on both sides. See docs/simulator.md.
package cloudsim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/decom-project/decom/internal/cloudsim/awsapi"
	"github.com/decom-project/decom/internal/cloudsim/cloud"
	"github.com/decom-project/decom/internal/cloudsim/google"
	"github.com/decom-project/decom/internal/cloudsim/kube"
	"github.com/decom-project/decom/internal/cloudsim/manager"
	"github.com/decom-project/decom/internal/cloudsim/scenario"
)

type (
	// Scenario is a case and its variants.
	Scenario = scenario.Scenario
	// Variant is one complete case: a cloud, faults, arguments and the right outcome.
	Variant = scenario.Variant
	// Expectation is the right outcome of a case.
	Expectation = scenario.Expectation
	// Call is one request that the cloud received.
	Call = cloud.Call
)

// tickInterval is how late a fault may fire while no client is calling.
const tickInterval = 20 * time.Millisecond

// Load reads a scenario file.
func Load(path string) (*Scenario, error) { return scenario.Load(path) }

// Random returns a random account with one cluster to delete, meant for scale
// zero. Its Source is a scenario file that plays it again.
func Random(seed int64) *Scenario { return scenario.Random(seed) }

// Options say how to play a scenario.
type Options struct {
	// Scale is the real length of one simulated second. At zero nothing takes time.
	Scale float64
	// Seed decides the ids and the stale reads.
	Seed    uint64
	Variant string
	// Built is when ages count back from, in place of now. With the same seed, it gives the same clusters again.
	Built time.Time
	// ReadOnly replaces the expectation: no call may change anything.
	ReadOnly bool
	// Policy is an IAM policy document, and all that the default principal may do.
	Policy []byte
	// Deny takes more actions, or Google's permissions, from the default principal, once it has asked for DenyAfter changes.
	Deny      []string
	DenyAfter int
	// Latency is the real time added to each call of AWS or of a cluster's Kubernetes API.
	Latency time.Duration
	// Role is the same for Google Cloud: a custom role in gcloud's YAML.
	Role []byte
	// Turbulence makes calls go wrong at random, as the seed decides.
	Turbulence Turbulence
}

// Sim is one running cloud. Its methods are safe for concurrent use.
type Sim struct {
	name    string
	variant *Variant
	options Options
	dir     string
	url     string
	floor   time.Duration
	server  *http.Server
	aws     *awsapi.Server
	stop    context.CancelFunc
	running sync.WaitGroup
	google  googleSide
	// folder is the scenario's, and management is nil without a management cluster.
	folder     string
	management *manager.Manager

	// The rest is guarded by the world's lock.
	world     *cloud.World
	builder   *scenario.Builder
	endpoints map[*cloud.Cluster]*kube.Endpoint
	faults    faults
}

// Start builds a scenario's cloud and serves it on loopback until Close.
func Start(from *Scenario, options Options) (*Sim, error) {
	if options.Scale < 0 || math.IsNaN(options.Scale) || math.IsInf(options.Scale, 0) {
		return nil, fmt.Errorf("the scale must be zero or more, not %v", options.Scale)
	}
	variant, err := from.Variant(options.Variant)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Sim{
		name: from.Name, folder: from.Folder, variant: variant, options: options, stop: stop, server: &http.Server{},
		world:     cloud.NewWorld(options.Scale, options.Seed, variant.Quirks),
		endpoints: map[*cloud.Cluster]*kube.Endpoint{},
	}
	s.world.Latency, s.world.Built = options.Latency, options.Built
	if variant.Name != scenario.Default {
		s.name += "/" + variant.Name
	}
	s.world.Weather.Turbulence = options.Turbulence
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("scenario %s: %w", s.name, err), s.Close())
	}
	return s, nil
}

func (s *Sim) start(ctx context.Context) (err error) {
	if err := s.makeFolders(); err != nil {
		return err
	}
	var policy *cloud.Policy
	if s.options.Policy != nil {
		if policy, err = cloud.ParsePolicy(s.options.Policy); err != nil {
			return err
		}
	}
	var serving []*cloud.Cluster
	s.world.Do(func() {
		if s.builder, err = scenario.Build(s.world, s.variant); err != nil {
			return
		}
		for _, p := range s.world.Principals {
			if p.Name == scenario.Default {
				p.Policy = policy
				for _, action := range s.options.Deny {
					p.Denials = append(slices.Clip(p.Denials), cloud.Denial{Action: action, After: s.options.DenyAfter})
				}
			}
		}
		s.floor = s.computeFloor()
		serving, err = s.openEndpoints()
	})
	if err != nil {
		return err
	}
	for _, cluster := range serving {
		if err := s.endpoints[cluster].Start(ctx, s.world, cluster); err != nil {
			return err
		}
	}
	if err := s.startGoogle(ctx); err != nil {
		return err
	}
	if err := s.startManagement(ctx); err != nil {
		return err
	}
	if !s.options.ReadOnly {
		s.world.Do(s.armFaults)
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.url = "http://" + listener.Addr().String()
	s.aws = awsapi.NewServer(s.world, s.variant.API, s.options.Seed)
	s.server.Handler = s.world.Disturb(s.aws, awsapi.Approach)
	s.running.Go(func() { _ = s.server.Serve(listener) }) // It ends only when it is closed.
	if len(s.variant.Faults) > 0 {
		s.running.Go(func() { s.tick(ctx) })
	}
	return nil
}

// openEndpoints gives every new cluster an address. It returns those that have
// Kubernetes, which must be started outside the world's lock.
func (s *Sim) openEndpoints() (serving []*cloud.Cluster, err error) {
	for _, cluster := range cloud.Where(s.world, func(c *cloud.Cluster) bool { return s.endpoints[c] == nil }) {
		endpoint, err := kube.Listen(cluster)
		if err != nil {
			return nil, err
		}
		s.endpoints[cluster] = endpoint
		if cluster.Reachability == cloud.Serving {
			serving = append(serving, cluster)
		} else if err := endpoint.Start(context.Background(), s.world, cluster); err != nil {
			return nil, err
		}
	}
	return serving, nil
}

// tick moves the world on between calls, so that faults fire on time.
func (s *Sim) tick(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(tickInterval):
			s.world.Do(func() {})
		}
	}
}

// Close stops the cloud and removes its files, the commands' state folder among them.
func (s *Sim) Close() error {
	s.stop()
	err := errors.Join(s.server.Close(), s.closeGoogle())
	s.running.Wait()
	err = errors.Join(err, s.closeManagement())
	var endpoints map[*cloud.Cluster]*kube.Endpoint
	s.world.Do(func() {
		s.world.OnChange = func() {}
		endpoints, s.endpoints = s.endpoints, map[*cloud.Cluster]*kube.Endpoint{}
	})
	for _, endpoint := range endpoints {
		err = errors.Join(err, endpoint.Close())
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

// URL is the endpoint of every AWS service.
func (s *Sim) URL() string { return s.url }

// Calls returns the calls received so far, in order.
func (s *Sim) Calls() (calls []Call) {
	s.world.Do(func() { calls = slices.Clone(s.world.Calls) })
	return calls
}

// Args returns the decom arguments that the variant is meant for.
func (s *Sim) Args() []string {
	args := make([]string, len(s.variant.Args))
	for i, arg := range s.variant.Args {
		args[i] = s.Expand(arg)
	}
	return args
}

// Expand replaces each ${label} by that resource's id, or a stack's name. An unknown label is left as it is.
func (s *Sim) Expand(text string) (expanded string) {
	s.world.Do(func() { expanded = s.builder.Expand(text) })
	return expanded
}

// Resource is something that exists in the cloud.
type Resource struct {
	Label, Type string
	// ID is a path for Compute Engine's, whose names are not unique.
	ID string
}

// Resources returns what exists now, oldest first.
func (s *Sim) Resources() (existing []Resource) {
	s.world.Do(func() {
		for _, r := range s.world.Resources() {
			if m := r.Info(); !m.Gone {
				id := m.ID
				if compute, ok := r.(*google.Resource); ok {
					id = compute.Path()
				}
				existing = append(existing, Resource{m.Label, m.Type, id})
			}
		}
	})
	return existing
}

// Tag gives a resource a tag, or on Google Cloud a label, as its owner might. An empty value removes it.
func (s *Sim) Tag(label, key, value string) {
	s.world.Do(func() {
		for _, r := range s.world.Resources() {
			if m := r.Info(); m.Label == label {
				// Resources may share one map.
				tags := map[string]string{}
				maps.Copy(tags, m.Tags)
				if m.Tags, tags[key] = tags, value; value == "" {
					delete(tags, key)
				}
			}
		}
	})
}
