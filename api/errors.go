package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"connectrpc.com/connect/v2"
	"connectrpc.com/connect/v2/connecthttp"
	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	statuspb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/decom-project/decom/api/client"
)

// coded gives an error its code. What is not the caller's doing is Temporal's
// or a shutdown's, and worth another try.
func coded(err error) *connect.Error {
	if already, ok := errors.AsType[*connect.Error](err); ok {
		return already
	}
	for code, kind := range client.Kinds {
		if errors.Is(err, kind) {
			return withCode(code, err)
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return withCode(connect.CodeDeadlineExceeded, err)
	}
	return withCode(connect.CodeUnavailable, err)
}

// withCode sends the caller the text of err.
func withCode(code connect.Code, err error) *connect.Error {
	return connect.NewError(code, err.Error()).WithCause(err)
}

// writeError answers in the caller's protocol. For REST that is the same
// google.rpc.Status that its routes write.
func writeError(w http.ResponseWriter, r *http.Request, err *connect.Error) {
	if err.Code() == connect.CodeUnauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if strings.HasPrefix(r.URL.Path, "/decom.") || strings.HasPrefix(r.URL.Path, "/grpc.") {
		_ = connecthttp.NewErrorWriter().Write(w, r, err) // it fails only if the caller has gone
		return
	}
	status := runtime.HTTPStatusFromCode(codes.Code(err.Code()))
	if errors.Is(err, errTooLarge) {
		status = http.StatusRequestEntityTooLarge
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(protojson.Format(&statuspb.Status{Code: int32(err.Code()), Message: err.Message()})))
}
