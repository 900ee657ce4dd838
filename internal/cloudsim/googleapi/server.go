// Package googleapi puts the simulated Google Cloud on the wire: one HTTP endpoint
// for Compute Engine, GKE, GKE Hub and Resource Manager, each under its own name.
package googleapi

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/decom-project/decom/internal/cloudsim/awsapi"
	"github.com/decom-project/decom/internal/cloudsim/cloud"
	"github.com/decom-project/decom/internal/cloudsim/discovery"
	"github.com/decom-project/decom/internal/cloudsim/google"
)

type doc = google.Doc

const (
	// staleLimit is in real time, so that clients meet stale reads at any scale.
	staleLimit = 3 * time.Second
	// A wait returns after two simulated minutes, or sooner if those take too long.
	waitLimit, realWaitLimit, waitInterval = 2 * time.Minute, 5 * time.Second, 10 * time.Millisecond
)

// usualBucket is for each method in each project.
var usualBucket = awsapi.Bucket{Burst: 100, Refill: 20}

// Server answers Google API calls. The world's lock guards its state.
type Server struct {
	// Exchanges are the requests so far, with their replies.
	Exchanges []discovery.Exchange

	cloud   *google.Cloud
	options awsapi.Options
	random  *rand.Rand
	buckets map[string]*rate.Limiter
	answers map[string]answer
	// repeats are the answers to the changes that had a requestId.
	repeats map[string]doc
}

type answer struct {
	body json.RawMessage
	at   time.Time
}

// NewServer returns the endpoint of a cloud.
func NewServer(g *google.Cloud, options awsapi.Options, seed uint64) *Server {
	return &Server{
		cloud: g, options: options, random: rand.New(rand.NewPCG(seed, 1)),
		buckets: map[string]*rate.Limiter{}, answers: map[string]answer{}, repeats: map[string]doc{},
	}
}

// Settings are the variables that lead Google's clients to a server at this host and port.
func Settings(host string) []string {
	const prefix = "CLOUDSDK_API_ENDPOINT_OVERRIDES_"
	root := "=http://" + host
	return []string{
		"GCE_METADATA_HOST=" + host,
		prefix + "CONTAINER" + root + "/container/",
		prefix + "GKEHUB" + root + "/gkehub/",
		prefix + "COMPUTE" + root + "/compute/v1/",
		prefix + "CLOUDRESOURCEMANAGER" + root + "/cloudresourcemanager/",
	}
}

// method is one method of an API.
type method struct {
	api, verb string
	// pattern has the groups project, and where they apply location and name.
	pattern *regexp.Regexp
	action  string
	// needs lists its permissions, and params the query parameters that it knows.
	needs, params string
	handle        func(*request) (doc, error)
}

// at builds a method from a line such as "GET /gkehub/v1/projects/{project}".
func at(line, action, needs, params string, handle func(*request) (doc, error)) method {
	verb, template, _ := strings.Cut(line, " ")
	pattern := strings.NewReplacer("{", "(?P<", "}", ">[^/:]+)").Replace(template)
	return method{strings.Split(template, "/")[1], verb, regexp.MustCompile("^" + pattern + "$"), action, needs, params, handle}
}

var methods = slices.Concat(projectMethods(), containerMethods(), hubMethods(), computeMethods())

// Methods lists what the server answers, as a fault's call would name it.
func Methods() []string {
	return each(methods, func(m method) string { return m.api + ":" + m.action })
}

func (s *Server) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	if strings.HasPrefix(in.URL.Path, "/computeMetadata/") {
		// The command is on no instance, so the metadata server has nothing for it.
		http.NotFound(w, in)
		return
	}
	body, _ := io.ReadAll(in.Body) // It is in memory by now.
	r := &request{Cloud: s.cloud, query: in.URL.Query(), body: body}
	world, status := s.cloud.World, http.StatusOK
	var reply json.RawMessage
	var deadline time.Duration
	world.Do(func() {
		var err error
		if reply, err = s.dispatch(r, in); err != nil {
			status, reply = cloud.AsError(err).Status, encode(failure(r.call.Service, cloud.AsError(err)))
		} else if r.failure != nil {
			err = r.failure
		}
		world.Record(r.call, err)
		deadline = world.Now() + waitLimit
	})
	for started := time.Now(); r.awaited != nil && time.Since(started) < realWaitLimit && in.Context().Err() == nil; {
		time.Sleep(waitInterval)
		world.Do(func() {
			if reply = encode(computeOperation(r.awaited)); r.awaited.Done() || world.Now() > deadline {
				r.awaited = nil
			}
		})
	}
	world.Do(func() {
		s.Exchanges = append(s.Exchanges, discovery.Exchange{Method: in.Method, URL: in.URL, Request: body, Status: status, Reply: reply})
	})
	write(w, status, reply)
}

func write(w http.ResponseWriter, status int, reply json.RawMessage) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(status)
	_, _ = w.Write(reply) // The client may be gone.
}

func encode(reply doc) json.RawMessage {
	encoded, _ := json.Marshal(reply) // It holds only maps, lists and scalars.
	return encoded
}

// dispatch checks a call in the order in which Google does, completing its record on the way.
func (s *Server) dispatch(r *request, in *http.Request) (json.RawMessage, error) {
	m, unknown := r.route(in)
	var denial *cloud.Error
	if r.caller, denial = s.cloud.Authenticate(in.Header.Get("Authorization"), &r.call); denial != nil {
		return nil, denial
	}
	if unknown != nil {
		return nil, unknown
	}
	if r.project = s.cloud.Project(r.projectKey); r.project == nil {
		return nil, cloud.Errorf(http.StatusForbidden, permissionDenied, "Permission denied on resource project %s.", r.projectKey)
	}
	if !s.takeToken(r) {
		return nil, throttled(r.call.Service)
	}
	if r.needs = strings.Fields(m.needs); !r.call.Mutating {
		if err := r.authorize(); err != nil {
			return nil, err
		}
		return s.read(r.call.AccessKey+in.URL.String()+string(r.body), m, r)
	}
	key := in.URL.Path + "?" + r.query.Get("requestId")
	if s.repeats[key] != nil {
		return encode(s.repeats[key]), nil
	}
	reply, err := m.handle(r)
	if r.query.Get("requestId") != "" {
		s.repeats[key] = reply
	}
	return encode(reply), err
}

func (s *Server) takeToken(r *request) bool {
	if s.cloud.World.Instant() {
		return true
	}
	key := r.project.ID + r.call.Service + r.call.Action
	if s.buckets[key] == nil {
		bucket := usualBucket
		if s.options.Throttle != nil {
			bucket = *s.options.Throttle
		}
		s.buckets[key] = rate.NewLimiter(rate.Limit(bucket.Refill), bucket.Burst)
	}
	return s.buckets[key].AllowN(time.Unix(0, 0).Add(s.cloud.World.Now()), 1)
}

// read may repeat the last answer to the same request, but never twice running.
func (s *Server) read(key string, m method, r *request) (json.RawMessage, error) {
	last := s.answers[key]
	delete(s.answers, key)
	chance := max(s.options.StaleReads, s.cloud.World.Weather.StaleRead)
	if time.Since(last.at) < staleLimit && s.random.Float64() < chance {
		s.cloud.World.Count(cloud.GoogleAPI, cloud.StaleRead)
		return last.body, nil
	}
	reply, err := m.handle(r)
	if err == nil && chance > 0 {
		s.answers[key] = answer{encode(reply), time.Now()}
	}
	return encode(reply), err
}
