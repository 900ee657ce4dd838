package cloudsim

import "net/http"

// Handler is what answers at URL, for a test that puts several clouds behind one address.
func (s *Sim) Handler() http.Handler { return s.server.Handler }

// RateUse returns, by action or group of actions, the least share of its token bucket's size and
// refill that would have let all the calls so far through. It is empty at scale zero.
func (s *Sim) RateUse() (shares map[string]float64) {
	s.world.Do(func() { shares = s.aws.RateUse() })
	return shares
}
