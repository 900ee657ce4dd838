package embedded

import (
	"context"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	uiapi "github.com/temporalio/ui-server/v2/server/api"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
)

// maxUIReplyBytes is above the size at which Temporal ends a workflow.
const maxUIReplyBytes = 64 << 20

type uiSettings struct{}

func (uiSettings) GetConfig() (*uiconfig.Config, error) {
	return &uiconfig.Config{DefaultNamespace: namespace, DisableWriteActions: true, DisableNewsFetch: true}, nil
}

// UI returns Temporal's web UI for this server, which works until ctx ends. It
// can change nothing, and it checks no caller: put it behind something that does.
func (c *Connection) UI(ctx context.Context) (http.Handler, error) {
	settings, err := uiconfig.NewConfigProviderWithRefresh(uiSettings{})
	if err != nil {
		return nil, err
	}
	assets, err := ui.Assets()
	if err == nil {
		assets, err = fs.Sub(assets, "local")
	}
	if err != nil {
		return nil, err
	}
	// The UI's own dialer would not follow the server from one host to the next.
	options := c.ClientOptions()
	conn, err := grpc.NewClient(options.HostPort, append(options.ConnectionOptions.DialOptions,
		grpc.WithTransportCredentials(credentials.NewTLS(options.ConnectionOptions.TLS)), grpc.WithUnaryInterceptor(readOnly),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxUIReplyBytes)))...)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })

	router := echo.New()
	router.Use(middleware.Secure())
	api := router.Group("/api/v1", route.DisableWriteMiddleware(settings))
	api.GET("/settings", uiapi.GetSettings(settings))
	api.GET(uiapi.WorkflowRawHistoryUrl, uiapi.WorkflowRawHistoryHandler(workflowservice.NewWorkflowServiceClient(conn)))
	api.Any("/*", uiapi.TemporalAPIHandler(settings, nil, conn))
	route.SetRenderRoute(router, "")
	return router, route.SetUIRoutes(router, "", assets, settings)
}

// readOnly judges by the call that Temporal would get. The UI's own guard goes
// by words in the URL, where a workflow's id can put any.
func readOnly(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	reads := func(verb string) bool { return strings.HasPrefix(path.Base(method), verb) }
	if !slices.ContainsFunc([]string{"Get", "List", "Describe", "Count", "Query"}, reads) {
		return status.Error(codes.PermissionDenied, "decom's UI is read-only")
	}
	return invoke(ctx, method, request, reply, conn, options...)
}
