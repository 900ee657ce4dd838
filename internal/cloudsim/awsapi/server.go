// Package awsapi puts the simulated cloud on the wire: one HTTP endpoint that
// speaks the protocols of STS, EKS, CloudFormation, EC2, Auto Scaling, IAM,
// CloudWatch Logs, Route 53 and both generations of Elastic Load Balancing.
package awsapi

import (
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

// Bucket is a token bucket, refilled per simulated second.
type Bucket struct {
	Burst  int     `json:"burst"`
	Refill float64 `json:"refill"`
}

// Options make the endpoint harder to deal with.
type Options struct {
	// Throttle replaces every action's usual bucket.
	Throttle *Bucket `json:"throttle"`
	// StaleReads is the chance that a read gets the answer that it got last time.
	StaleReads float64 `json:"staleReads"`
}

// Server answers AWS API calls. The world's lock guards its state.
type Server struct {
	world   *cloud.World
	options Options
	random  *rand.Rand
	buckets map[meterKey]*meter
	answers map[string]answer
}

type answer struct {
	body document
	at   time.Time
}

// staleLimit is in real time, so that clients meet stale reads at any scale.
const staleLimit = 3 * time.Second

// NewServer returns the endpoint of a world.
func NewServer(world *cloud.World, options Options, seed uint64) *Server {
	return &Server{
		world:   world,
		options: options,
		random:  rand.New(rand.NewPCG(seed, 0)),
		buckets: map[meterKey]*meter{},
		answers: map[string]answer{},
	}
}

// service is one API. The two that share a signing name differ in version.
type service struct {
	name, version string
	protocol      *protocol
	reads, writes Bucket
	operations    map[string]operation
}

// operation is one action of a service.
type operation struct {
	handle func(*request) (document, error)
	// subject is the parameter that names the resource acted on.
	subject string
	// params lists the other parameters it knows, with N for an index.
	params string
}

var (
	usualBucket = Bucket{Burst: 40, Refill: 10}

	services = []service{
		{"sts", "2011-06-15", query, Bucket{600, 600}, usualBucket, stsOperations},
		{"eks", "", restJSON, usualBucket, usualBucket, eksOperations},
		{"cloudformation", "2010-05-15", query, usualBucket, usualBucket, stackOperations},
		{"ec2", "2016-11-15", ec2Query, Bucket{100, 20}, Bucket{50, 5}, ec2Operations},
		{"rds", "2014-10-31", query, usualBucket, usualBucket, rdsOperations},
		{"autoscaling", "2011-01-01", query, usualBucket, usualBucket, autoScalingOperations},
		{"iam", "2010-05-08", query, usualBucket, usualBucket, iamOperations},
		{"elasticloadbalancing", "2012-06-01", query, usualBucket, usualBucket, classicOperations},
		{"elasticloadbalancing", "2015-12-01", query, usualBucket, usualBucket, balancerOperations},
		{"logs", "", awsJSON, usualBucket, usualBucket, logsOperations},
		{"route53", "", restXML, usualBucket, usualBucket, dnsOperations},
	}

	credentialScope = regexp.MustCompile(`Credential=([^/]*)/\d{8}/([^/]*)/([^/]+)/aws4_request`)
	listIndex       = regexp.MustCompile(`\.\d+\b`)

	regions = strings.Fields(`af-south-1 ap-east-1 ap-east-2 ap-northeast-1 ap-northeast-2 ap-northeast-3
		ap-south-1 ap-south-2 ap-southeast-1 ap-southeast-2 ap-southeast-3 ap-southeast-4 ap-southeast-5
		ap-southeast-6 ap-southeast-7 ca-central-1 ca-west-1 eu-central-1 eu-central-2 eu-north-1 eu-south-1
		eu-south-2 eu-west-1 eu-west-2 eu-west-3 il-central-1 me-central-1 me-south-1 mx-central-1 sa-east-1
		us-east-1 us-east-2 us-west-1 us-west-2`)
)

func (s *Server) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	s.world.Travel()
	call, wire, params, err := decode(in)
	var body document
	s.world.Do(func() {
		if err == nil {
			body, err = s.dispatch(&call, wire, params)
		}
		s.world.Record(call, err)
	})
	wire.reply(w, call.Action, body, err)
}

func decode(in *http.Request) (call cloud.Call, wire *protocol, params url.Values, err error) {
	if scope := credentialScope.FindStringSubmatch(in.Header.Get("Authorization")); scope != nil {
		call.AccessKey, call.Region, call.Service = scope[1], scope[2], scope[3]
	}
	wire = query
	if at := slices.IndexFunc(services, func(api service) bool { return api.name == call.Service }); at >= 0 {
		wire = services[at].protocol
	}
	call.Action, params, err = wire.decode(in)
	call.Mutating = call.Action != "" && cloud.Mutates(call.Action) && params.Get("DryRun") != "true"
	return call, wire, params, err
}

func (p *protocol) reply(w http.ResponseWriter, action string, body document, err error) {
	w.Header().Set("Content-Type", p.contentType)
	w.Header().Set("X-Amzn-Requestid", requestID)
	if err != nil {
		failure := cloud.AsError(err)
		w.Header().Set("X-Amzn-Errortype", failure.Code)
		w.WriteHeader(failure.Status)
		body = p.failure(failure)
	} else {
		body = p.success(action, body)
	}
	// A client that has been killed is in no state to hear of a failed write.
	_, _ = io.WriteString(w, string(body))
}

// dispatch checks a call in the order in which AWS does, completing its record on the way.
func (s *Server) dispatch(call *cloud.Call, wire *protocol, params url.Values) (document, error) {
	principal, err := s.authenticate(call, wire)
	if err != nil {
		return "", err
	}
	api, op, err := route(call, params)
	if err != nil {
		return "", err
	}
	r := &request{world: s.world, params: params, scope: cloud.Scope{Account: principal.Account, Region: call.Region}, caller: principal}
	call.Resource = params.Get(op.subject)
	call.Label = r.labelOf(call.Resource)
	for part := range eksParts {
		if params.Has(part) {
			call.Resource += "/" + params.Get(part)
		}
	}

	if !s.takeToken(api, r.scope, call.Action) {
		return "", wire.throttled
	}
	if err := r.authorize(call, op, wire); err != nil {
		return "", err
	}
	switch {
	case params.Get("DryRun") == "true":
		return "", cloud.Errorf(http.StatusPreconditionFailed, "DryRunOperation", "Request would have succeeded, but DryRun flag is set.")
	case call.Mutating:
		return op.handle(r)
	}
	return s.read(call.AccessKey+call.Region+call.Service+call.Action+params.Encode(), op, r)
}

func (s *Server) authenticate(call *cloud.Call, wire *protocol) (*cloud.Principal, error) {
	if call.Service == "" {
		return nil, cloud.Errorf(http.StatusForbidden, "MissingAuthenticationToken", "Request is missing Authentication Token")
	}
	principal, key := s.world.Key(call.AccessKey)
	if key == nil {
		return nil, wire.unknownKey
	}
	call.Principal = principal.Name
	if key.Expired {
		return nil, wire.expiredKey
	}
	if !slices.Contains(regions, call.Region) {
		return nil, cloud.Errorf(http.StatusForbidden, "SignatureDoesNotMatch", "Credential should be scoped to a valid region.")
	}
	return principal, nil
}

func route(call *cloud.Call, params url.Values) (service, operation, error) {
	for _, api := range services {
		op, ok := api.operations[call.Action]
		if !ok || api.name != call.Service || api.version != params.Get("Version") {
			continue
		}
		known := strings.Fields("Action Version " + op.subject + " " + op.params)
		if api.protocol == ec2Query {
			known = append(known, "DryRun")
		}
		for name := range params {
			if !slices.Contains(known, name) && !slices.Contains(known, listIndex.ReplaceAllString(name, ".N")) {
				return api, op, cloud.Unknown("UnknownParameter", "the parameter %s", name)
			}
		}
		return api, op, nil
	}
	return service{}, operation{}, cloud.Unknown("InvalidAction", "the action %s:%s", call.Service, call.Action)
}

// read may repeat the last answer to the same request, but never twice running.
func (s *Server) read(key string, op operation, r *request) (document, error) {
	last := s.answers[key]
	delete(s.answers, key)
	chance := max(s.options.StaleReads, s.world.Weather.StaleRead)
	if time.Since(last.at) < staleLimit && s.random.Float64() < chance {
		s.world.Count(cloud.AWSAPI, cloud.StaleRead)
		return last.body, nil
	}
	body, err := op.handle(r)
	if err == nil && chance > 0 {
		s.answers[key] = answer{body, time.Now()}
	}
	return body, err
}

// ListingFloor is the simulated time that a tightened bucket needs for one
// listing of so many stacks.
func (o Options) ListingFloor(stacks int) time.Duration {
	if o.Throttle == nil {
		return 0
	}
	waits := max(0, stacks/stackPageSize-o.Throttle.Burst)
	return time.Duration(float64(waits) / o.Throttle.Refill * float64(time.Second))
}
