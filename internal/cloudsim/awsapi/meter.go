package awsapi

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

// These stand for the actions that share a bucket.
const allActions, allChanges = "*", "changes"

// balancerChanges is an unconfirmed figure. That changes have a bucket in common is documented.
var balancerChanges = Bucket{Burst: 20, Refill: 3}

type meterKey struct {
	scope                     cloud.Scope
	service, version, actions string
}

// takeToken draws on the action's own bucket, and then on any that it shares.
func (s *Server) takeToken(api service, scope cloud.Scope, action string) bool {
	if s.world.Instant() {
		return true
	}
	if api.name == "iam" || api.name == "route53" {
		scope = scope.Global()
	}
	take := func(actions string, bucket Bucket) bool {
		key := meterKey{scope, api.name, api.version, actions}
		if s.buckets[key] == nil {
			s.buckets[key] = newMeter(bucket)
		}
		return s.buckets[key].take(s.world.Now())
	}
	own, changes := api.reads, cloud.Mutates(action)
	if s.options.Throttle != nil {
		own = *s.options.Throttle
	} else if changes {
		own = api.writes
	}
	if !take(action, own) {
		return false
	}
	switch api.name {
	case "elasticloadbalancing":
		return (!changes || take(allChanges, balancerChanges)) && take(allActions, usualBucket)
	case "route53":
		return take(allActions, usualBucket)
	}
	return true
}

// meter is one token bucket, and the simulated times of the calls on it.
type meter struct {
	bucket  Bucket
	limiter *rate.Limiter
	calls   []time.Duration
}

func newMeter(bucket Bucket) *meter {
	return &meter{bucket: bucket, limiter: rate.NewLimiter(rate.Limit(bucket.Refill), bucket.Burst)}
}

func (m *meter) take(now time.Duration) bool {
	m.calls = append(m.calls, now)
	return m.limiter.AllowN(time.Unix(0, 0).Add(now), 1)
}

// use is the most that any run of calls took of what the bucket offered during it.
func (m *meter) use() (most float64) {
	for first, from := range m.calls {
		for i, until := range m.calls[first:] {
			most = max(most, float64(i+1)/(float64(m.bucket.Burst)+m.bucket.Refill*(until-from).Seconds()))
		}
	}
	return most
}

// RateUse returns, by service:actions, the heaviest use of each rate limit in any account and region. Above 1, calls were throttled.
func (s *Server) RateUse() map[string]float64 {
	shares := map[string]float64{}
	for key, m := range s.buckets {
		name := key.service + ":" + key.actions
		shares[name] = max(shares[name], m.use())
	}
	return shares
}
