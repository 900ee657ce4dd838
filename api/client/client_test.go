package client

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"connectrpc.com/connect/v2"
	"connectrpc.com/connect/v2/connecthttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/api/decom/v1/decomv1connect"
)

type getOnly struct {
	decomv1connect.UnimplementedDeletionServiceHandler
	get func(context.Context) (*pb.Deletion, error)
}

func (s getOnly) Get(ctx context.Context, _ *pb.GetRequest) (*pb.GetResponse, error) {
	d, err := s.get(ctx)
	return &pb.GetResponse{Deletion: d}, err
}

func answering(get func(context.Context) (*pb.Deletion, error)) http.Handler {
	methods, routes := connect.NewServer(), http.NewServeMux()
	decomv1connect.RegisterDeletionServiceHandler(methods, getOnly{get: get})
	connecthttp.Mount(routes, methods)
	return routes
}

func clientOf(t *testing.T, handler http.Handler) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return New(server.URL, func() (string, error) { return "token", nil })
}

func TestOnlyTheCallerTimesOut(t *testing.T) {
	c := clientOf(t, answering(func(ctx context.Context) (*pb.Deletion, error) {
		_, limited := ctx.Deadline()
		assert.False(t, limited, "the server was told the deadline")
		return &pb.Deletion{}, nil
	}))
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	_, err := c.Get(ctx, &pb.GetRequest{})
	require.NoError(t, err)
}

func TestTheLargestDeletionIsRead(t *testing.T) {
	large := &pb.Deletion{}
	for range 25_000 {
		large.Resources = append(large.Resources, &pb.Resource{Id: strings.Repeat("x", 400)})
	}
	got, err := clientOf(t, answering(func(context.Context) (*pb.Deletion, error) { return large, nil })).Get(t.Context(), &pb.GetRequest{})
	require.NoError(t, err)
	assert.Len(t, got.GetDeletion().GetResources(), 25_000)
}

func TestOnlyTheServersVerdictHasAKind(t *testing.T) {
	for name, c := range map[string]struct {
		handler http.Handler
		kind    error
	}{
		"no such deletion": {kind: pb.ErrUnknown, handler: answering(func(context.Context) (*pb.Deletion, error) {
			return nil, connect.NewError(connect.CodeNotFound, "no such deletion")
		})},
		"a proxy's 404":        {handler: http.NotFoundHandler()},
		"a dropped connection": {handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })},
		"a garbled reply": {handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/proto")
			_, _ = w.Write([]byte("\xff"))
		})},
	} {
		t.Run(name, func(t *testing.T) {
			client := clientOf(t, c.handler)
			_, err := client.Get(t.Context(), &pb.GetRequest{})
			if c.kind == nil {
				require.ErrorContains(t, err, "server "+client.server)
			}
			for _, kind := range Kinds {
				assert.Equal(t, errors.Is(c.kind, kind), errors.Is(err, kind), "%v is %v", err, kind)
			}
		})
	}
}
