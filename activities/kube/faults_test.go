package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/decom-project/decom/activities"
)

func TestOnlyAReadIsRepeated(t *testing.T) {
	for _, test := range []struct {
		method                 string
		status, failures       int
		wantStatus, wantCalled int
	}{
		{http.MethodGet, 500, 2, 200, 3},
		{http.MethodGet, 504, 99, 504, readAttempts},
		{http.MethodGet, 503, 1, 503, 1},
		{http.MethodGet, 404, 1, 404, 1},
		{http.MethodDelete, 500, 1, 500, 1},
	} {
		var called atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if called.Add(1) <= int64(test.failures) {
				w.WriteHeader(test.status)
			}
		}))
		t.Cleanup(server.Close)
		request, err := http.NewRequestWithContext(t.Context(), test.method, server.URL, nil)
		require.NoError(t, err)
		response, err := RepeatReads(server.Client().Transport).RoundTrip(request)
		require.NoError(t, err)
		response.Body.Close()
		assert.Equal(t, test.wantStatus, response.StatusCode, test)
		assert.EqualValues(t, test.wantCalled, called.Load(), test)
	}
}

func TestASlowServerIsNotAnUnreachableOne(t *testing.T) {
	const limit = 500 * time.Millisecond
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			time.Sleep(2 * limit)
		}
	}))
	t.Cleanup(server.Close)
	get := func(address string) func(context.Context) error {
		return func(ctx context.Context) error {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
			require.NoError(t, err)
			response, err := server.Client().Do(request)
			if err == nil {
				response.Body.Close()
			}
			return err
		}
	}
	// The connection is made beforehand, so that a busy machine's handshake does not count.
	require.NoError(t, get(server.URL)(t.Context()))
	require.NoError(t, probe(t.Context(), limit, get(server.URL+"/slow")))

	mute, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer mute.Close()
	assert.Equal(t, "no answer", Cause(probe(t.Context(), limit, get("https://"+mute.Addr().String()))))
}

func TestOnlyAWebhooksFailureBlocksAWrite(t *testing.T) {
	for message, class := range map[string]activities.Class{
		`failed calling webhook "vingress.elbv2.k8s.aws": no endpoints available`: activities.Blocked,
		"etcdserver: leader changed": activities.Wait,
	} {
		problem, ok := errors.AsType[*activities.Error](classifyWrite(apierrors.NewInternalError(errors.New(message))))
		require.True(t, ok)
		assert.Equal(t, class, problem.Class, message)
	}
}

// An optional step gives up on any other refusal, and its controller would then undo the steps that follow.
func TestExpiredCredentialsAreNotAboutOneObject(t *testing.T) {
	for refusal, general := range map[*apierrors.StatusError]bool{
		apierrors.NewUnauthorized("expired"):                                  true,
		apierrors.NewForbidden(sourceResources[0], "web", errors.New("RBAC")): false,
	} {
		problem, ok := errors.AsType[*activities.Error](classifyWrite(refusal))
		require.True(t, ok)
		assert.Equal(t, activities.Blocked, problem.Class, refusal)
		assert.Equal(t, general, problem.General, refusal)
	}
}

func TestOnlyAGroupThatMattersMustAnswer(t *testing.T) {
	for down, matters := range map[string]bool{"metrics.k8s.io": false, "cluster.x-k8s.io": true} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			switch r.URL.Path {
			case "/api":
				fmt.Fprint(w, `{}`)
			case "/apis":
				fmt.Fprintf(w, `{"groups":[{"name":%q,"versions":[{"groupVersion":"%[1]s/v1","version":"v1"}]}]}`, down)
			default:
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}))
		t.Cleanup(server.Close)
		c := NewCluster(func(context.Context) (*rest.Config, error) { return &rest.Config{Host: server.URL}, nil }, nil, true)
		api, err := c.connect(t.Context())
		require.NoError(t, err)
		_, err = c.listManaged(t.Context(), api)
		assert.Equal(t, matters, err != nil, "%s: %v", down, err)
	}
}
