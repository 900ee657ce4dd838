package api

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"connectrpc.com/connect"
	"connectrpc.com/vanguard"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/genproto/googleapis/api/serviceconfig"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"sigs.k8s.io/yaml"
)

const (
	restPrefix     = "/v1/"
	deletionPrefix = restPrefix + "deletions/"
	// The transcoder's one limit covers replies too, so it fits the largest deletion.
	maxMessageBytes = 64 << 20
)

//go:embed routes.yaml
var routesYAML []byte

// newTranscoder turns REST, and JSON in any protocol, into binary calls of handler.
func newTranscoder(path string, handler http.Handler) (http.Handler, error) {
	routes := &serviceconfig.Service{}
	asJSON, err := yaml.YAMLToJSON(routesYAML)
	if err == nil {
		err = protojson.Unmarshal(asJSON, routes)
	}
	if err != nil {
		return nil, err
	}
	return vanguard.NewTranscoder(
		[]*vanguard.Service{vanguard.NewService(path, handler, vanguard.WithTargetCodecs(vanguard.CodecProto), vanguard.WithMaxMessageBufferBytes(maxMessageBytes))},
		vanguard.WithRules(routes.GetHttp().GetRules()...),
		vanguard.WithCodec(func(vanguard.TypeResolver) vanguard.Codec { return strictJSON{} }),
		vanguard.WithCompression(vanguard.CompressionGzip, newGzip, newGunzip),
		vanguard.WithUnknownHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			writeError(w, r, connect.NewError(connect.CodeNotFound, errors.New("no such route; /openapi.json lists them")))
		})))
}

// strictJSON refuses unknown fields: a misspelt "keep" must not be ignored.
type strictJSON struct{ vanguard.JSONCodec }

func (c strictJSON) Unmarshal(data []byte, message proto.Message) error {
	return malformed(c.JSONCodec.Unmarshal(data, message))
}

func (c strictJSON) UnmarshalField(data []byte, message proto.Message, field protoreflect.FieldDescriptor) error {
	return malformed(c.JSONCodec.UnmarshalField(data, message, field))
}

func malformed(err error) error {
	if err == nil {
		return nil
	}
	return connect.NewError(connect.CodeInvalidArgument, fmt.Errorf("the body is not the JSON that this call takes: %.300s", err.Error()))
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
