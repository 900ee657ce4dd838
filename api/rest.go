package api

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"io"
	"net/http"
	"strings"

	"connectrpc.com/connect/v2"
	"connectrpc.com/connect/v2/connectproto"
	"connectrpc.com/vanguard"
	"github.com/klauspost/compress/gzhttp"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/genproto/googleapis/api/serviceconfig"
	"google.golang.org/protobuf/encoding/protojson"
	"sigs.k8s.io/yaml"
)

const (
	restPrefix     = "/v1/"
	deletionPrefix = restPrefix + "deletions/"
)

//go:embed routes.yaml
var routesYAML []byte

// restRoutes serves methods at the paths of routes.yaml.
func restRoutes(methods *connect.Server) (http.Handler, error) {
	routes := &serviceconfig.Service{}
	asJSON, err := yaml.YAMLToJSON(routesYAML)
	if err == nil {
		err = protojson.Unmarshal(asJSON, routes)
	}
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	return mux, vanguard.Mount(mux, methods, vanguard.WithRules(routes.GetHttp().GetRules()...), vanguard.WithCompressors(),
		vanguard.WithCodec(func(connectproto.TypeResolver) vanguard.RESTCodec { return &strictJSON{} }))
}

// compressed gzips the replies of next for callers who take that.
func compressed(next http.Handler) http.Handler {
	compress, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzipLevel), gzhttp.EnableZstd(false)) // the options are valid
	return compress(next)
}

// strictJSON refuses unknown fields: a misspelt "keep" must not be ignored. No body is an empty message.
type strictJSON struct{ vanguard.JSONCodec }

func (c *strictJSON) UnmarshalRead(ctx context.Context, body io.Reader, message any) error {
	data, err := io.ReadAll(body)
	if err != nil || len(data) == 0 {
		return err
	}
	if err := c.JSONCodec.UnmarshalRead(ctx, bytes.NewReader(data), message); err != nil {
		return connect.Errorf(connect.CodeInvalidArgument, "the body is not the JSON that this call takes: %.300s", err.Error())
	}
	return nil
}

// lenient takes REST requests as people and generated clients send them: with
// curl's default content type, a byte-order mark, or an id whose slashes are escaped.
func lenient(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(transform.NewReader(r.Body, unicode.BOMOverride(transform.Nop)))
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			err = errTooLarge
		}
		if err != nil {
			writeError(w, r, coded(err))
			return
		}
		r = r.Clone(r.Context())
		r.Header.Set("Content-Type", "application/json")
		r.URL.RawPath = ""
		// A cancellation has no body, and an empty object is as good as none.
		if strings.TrimSpace(string(body)) == "{}" {
			body = nil
		}
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		next.ServeHTTP(w, r)
	})
}
