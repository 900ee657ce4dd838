package kube

import (
	"net/http"
	"slices"
	"time"

	"github.com/decom-project/decom/activities"
)

const (
	readAttempts = 4
	firstBackoff = 100 * time.Millisecond
)

// passing leaves out 503, which an aggregated API that is down gives for days.
var passing = []int{http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout}

// RepeatReads is a transport that repeats a read through a brief fault, as the
// clouds' clients do. Without it one error ends a command, repeats a whole scan,
// or passes for an API that is not there.
func RepeatReads(next http.RoundTripper) http.RoundTripper { return repeater{next} }

type repeater struct{ next http.RoundTripper }

func (r repeater) RoundTrip(request *http.Request) (*http.Response, error) {
	for n, backoff := 1, firstBackoff; ; n, backoff = n+1, 2*backoff {
		response, err := r.next.RoundTrip(request)
		if err != nil || n == readAttempts || request.Method != http.MethodGet || !slices.Contains(passing, response.StatusCode) {
			return response, err
		}
		response.Body.Close()
		if err := activities.Sleep(request.Context(), backoff); err != nil {
			return nil, err
		}
	}
}

// WrappedRoundTripper lets client-go close the connections underneath.
func (r repeater) WrappedRoundTripper() http.RoundTripper { return r.next }
