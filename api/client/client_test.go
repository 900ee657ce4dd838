package client

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/api/decom/v1/decomv1connect"
)

func TestOnlyTheCallerTimesOut(t *testing.T) {
	get := func(ctx context.Context, _ *pb.GetRequest) (*pb.GetResponse, error) {
		_, limited := ctx.Deadline()
		assert.False(t, limited, "the server was told the deadline")
		return &pb.GetResponse{}, nil
	}
	routes := http.NewServeMux()
	routes.Handle(decomv1connect.DeletionServiceGetProcedure, connect.NewUnaryHandlerSimple(decomv1connect.DeletionServiceGetProcedure, get))
	server := httptest.NewServer(routes)
	defer server.Close()

	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	_, err := New(server.URL, func() (string, error) { return "token", nil }).Get(ctx, &pb.GetRequest{})
	require.NoError(t, err)
}
