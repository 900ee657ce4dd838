package provider

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"connectrpc.com/connect/v2"
	"connectrpc.com/connect/v2/connecthttp"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/decom-project/decom/api/client"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/api/decom/v1/decomv1connect"
)

const (
	typeName = "decom_deletion"
	shop     = `"eks": {"name": "arn:aws:eks:us-west-2:111122223333:cluster/shop"}`
)

// terraform calls the provider over its protocol, as Terraform does.
type terraform struct {
	*testing.T
	tfprotov6.ProviderServer
	resource tftypes.Type
	null     tftypes.Value
}

func configure(t *testing.T, config string) (*terraform, string) {
	t.Helper()
	tf := &terraform{T: t, ProviderServer: providerserver.NewProtocol6(New("test"))()}
	schemas, err := tf.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	require.NoError(t, err)
	require.Empty(t, schemas.Diagnostics)
	tf.resource = schemas.ResourceSchemas[typeName].ValueType()
	tf.null = tftypes.NewValue(tf.resource, nil)
	configured, err := tf.ConfigureProvider(t.Context(), &tfprotov6.ConfigureProviderRequest{Config: &tfprotov6.DynamicValue{JSON: []byte("{" + config + "}")}})
	require.NoError(t, err)
	return tf, said(configured.Diagnostics)
}

func said(diagnostics []*tfprotov6.Diagnostic) (text string) {
	for _, d := range diagnostics {
		text += d.Severity.String() + ": " + d.Summary + "\n" + d.Detail + "\n"
	}
	return text
}

func (tf *terraform) config(attributes string) tftypes.Value {
	return tf.decode(&tfprotov6.DynamicValue{JSON: []byte("{" + attributes + "}")})
}

func (tf *terraform) decode(value *tfprotov6.DynamicValue) tftypes.Value {
	decoded, err := value.Unmarshal(tf.resource)
	require.NoError(tf, err)
	return decoded
}

func (tf *terraform) encode(value tftypes.Value) *tfprotov6.DynamicValue {
	encoded, err := tfprotov6.NewDynamicValue(tf.resource, value)
	require.NoError(tf, err)
	return &encoded
}

func (tf *terraform) parts(object tftypes.Value) (parts map[string]tftypes.Value) {
	require.NoError(tf, object.As(&parts))
	return maps.Clone(parts)
}

func (tf *terraform) plan(state, config tftypes.Value) *tfprotov6.PlanResourceChangeResponse {
	proposed := config
	if !state.IsNull() && !config.IsNull() {
		parts := tf.parts(config)
		parts["id"], parts["declared_at"] = tf.parts(state)["id"], tf.parts(state)["declared_at"]
		proposed = tftypes.NewValue(tf.resource, parts)
	}
	planned, err := tf.PlanResourceChange(tf.Context(), &tfprotov6.PlanResourceChangeRequest{
		TypeName: typeName, PriorState: tf.encode(state), ProposedNewState: tf.encode(proposed), Config: tf.encode(config),
	})
	require.NoError(tf, err)
	return planned
}

func (tf *terraform) apply(state, config tftypes.Value, planned *tfprotov6.DynamicValue, private []byte) (tftypes.Value, string) {
	applied, err := tf.ApplyResourceChange(tf.Context(), &tfprotov6.ApplyResourceChangeRequest{
		TypeName: typeName, PriorState: tf.encode(state), Config: tf.encode(config), PlannedState: planned, PlannedPrivate: private,
	})
	require.NoError(tf, err)
	return tf.decode(applied.NewState), said(applied.Diagnostics)
}

func (tf *terraform) change(state, config tftypes.Value) (tftypes.Value, string) {
	planned := tf.plan(state, config)
	require.NotContains(tf, said(planned.Diagnostics), "ERROR")
	return tf.apply(state, config, planned.PlannedState, planned.PlannedPrivate)
}

// stateOf is the state that an earlier run has left.
func stateOf(t *testing.T, attributes string) tftypes.Value {
	t.Helper()
	tf, _ := configure(t, "")
	state, output := tf.change(tf.null, tf.config(attributes))
	require.Empty(t, output)
	return state
}

// server is a deletion service that follows a script.
type server struct {
	decomv1connect.UnimplementedDeletionServiceHandler
	// earlier is how the deletion that the resource's request id started has ended, if there is one.
	earlier pb.State
	joined  bool
	// unpinned says that the joined deletion has only just been asked for.
	unpinned bool
	// watches are what each watch in turn sees. With no state, the server restarts.
	watches []*pb.Deletion
	refusal error

	mu       sync.Mutex
	calls    []string
	requests []*pb.CreateRequest
}

func (s *server) start(t *testing.T) *terraform {
	t.Helper()
	t.Setenv(client.TokenVariable, "secret")
	mux := http.NewServeMux()
	methods := connect.NewServer()
	decomv1connect.RegisterDeletionServiceHandler(methods, s)
	connecthttp.Mount(mux, methods)
	listening := httptest.NewServer(mux)
	t.Cleanup(listening.Close)
	tf, output := configure(t, `"server": "`+listening.URL+`"`)
	require.Empty(t, output)
	return tf
}

func (s *server) call(name string) func() {
	s.mu.Lock()
	s.calls = append(s.calls, name)
	return s.mu.Unlock
}

func (s *server) heard() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.calls, " ")
}

func (s *server) Create(_ context.Context, in *pb.CreateRequest) (*pb.CreateResponse, error) {
	defer s.call("create")()
	s.requests = append(s.requests, in)
	if s.joined && !in.GetLeaveOpen() {
		s.calls = append(s.calls, "amend")
	}
	repeat := s.earlier.Ended() && in.GetRequestId() == s.requests[0].GetRequestId()
	return &pb.CreateResponse{Id: "eks/111122223333/us-west-2/shop", Joined: s.joined || repeat}, nil
}

func (s *server) Amend(context.Context, *pb.AmendRequest) (*pb.AmendResponse, error) {
	defer s.call("amend")()
	if s.earlier.Ended() {
		return nil, connect.NewError(connect.CodeFailedPrecondition, pb.ErrEnded.Error())
	}
	return &pb.AmendResponse{}, nil
}

func (s *server) Get(_ context.Context, in *pb.GetRequest) (*pb.GetResponse, error) {
	defer s.call("get")()
	d := &pb.Deletion{State: s.earlier}
	if s.unpinned {
		d.State = pb.State_STATE_PLANNING
	} else if !s.earlier.Ended() {
		d = proto.CloneOf(s.watches[0])
	}
	d.Id = in.GetId()
	return &pb.GetResponse{Deletion: d}, nil
}

func (s *server) Approve(context.Context, *pb.ApproveRequest) (*pb.ApproveResponse, error) {
	defer s.call("approve")()
	return &pb.ApproveResponse{}, s.refusal
}

func (s *server) Cancel(context.Context, *pb.CancelRequest) (*pb.CancelResponse, error) {
	defer s.call("cancel")()
	return &pb.CancelResponse{}, nil
}

func (s *server) Watch(ctx context.Context, in *pb.WatchRequest, stream decomv1connect.DeletionServiceWatchServerStream) error {
	unlock := s.call("watch")
	if len(s.watches) == 0 {
		unlock()
		return connect.NewError(connect.CodeNotFound, pb.ErrUnknown.Error())
	}
	d := proto.CloneOf(s.watches[0])
	s.watches, d.Id = s.watches[1:], in.GetId()
	unlock()
	if d.GetState() == pb.State_STATE_UNSPECIFIED {
		return connect.NewError(connect.CodeUnavailable, "restarting")
	}
	err := stream.Send(&pb.WatchResponse{Deletion: d})
	if !d.GetState().Ended() && !d.GetState().NeedsPerson() {
		<-ctx.Done()
	}
	return err
}

func awaiting(age time.Duration) *pb.Deletion {
	return &pb.Deletion{State: pb.State_STATE_AWAITING_APPROVAL, Identity: &pb.Identity{CreatedAt: timestamppb.New(time.Now().Add(-age))}}
}
