package provider

import (
	"os/exec"
	"testing"
	"time"

	"connectrpc.com/connect/v2"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/decom-project/decom/api/client"
	pb "github.com/decom-project/decom/api/decom/v1"
)

const everyOption = `"keep": ["a"], "include": ["b"], "skip_kinds": ["c"], "leftovers": true, "override_protection": true,
	"data": "snapshot", "drain_timeout": "1m", "manager_timeout": "2m", "timeout": "1h", "ignore_not_found": true`

var everyTarget = []string{
	`"eks": {"name": "shop", "region": "us-west-2", "account": "111122223333", "node_group": "workers"}`,
	`"gke": {"name": "shop", "project": "acme", "location": "us-central1"}`,
	`"fleet_feature": {"feature": "policycontroller", "project": "acme", "location": "global", "membership": "shop", "all_memberships": false}`,
	`"rancher": {"name": "c-7st6l", "namespace": "fleet-default", "manager": "main", "account": "111122223333"}`,
	`"capi": {"name": "shop", "namespace": "clusters", "manager": "main", "account": "111122223333"}`,
}

func TestNoChangeReplaces(t *testing.T) {
	s := &server{}
	tf := s.start(t)
	for _, target := range everyTarget {
		config, state := tf.config(target+","+everyOption), stateOf(t, target+","+everyOption)
		changes := []tftypes.Value{tf.config(shop)}
		require.NoError(t, tftypes.Walk(config, func(at *tftypes.AttributePath, old tftypes.Value) (bool, error) {
			if len(at.Steps()) == 0 || old.IsNull() && old.Type().Is(tftypes.String) {
				return true, nil
			}
			others := []tftypes.Value{tftypes.NewValue(old.Type(), tftypes.UnknownValue), tftypes.NewValue(old.Type(), nil)}
			if old.Type().Is(tftypes.String) {
				others = append(others, tftypes.NewValue(tftypes.String, "other"))
			} else if old.Type().Is(tftypes.Bool) {
				others = append(others, tftypes.NewValue(tftypes.Bool, old.Equal(tftypes.NewValue(tftypes.Bool, false))))
			}
			for _, other := range others {
				changed, err := tftypes.Transform(config, func(here *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
					if here.Equal(at) {
						return other, nil
					}
					return value, nil
				})
				require.NoError(t, err)
				changes = append(changes, changed)
			}
			return true, nil
		}))
		require.Greater(t, len(changes), 50)
		for _, changed := range changes {
			planned := tf.plan(state, changed)
			require.Empty(t, planned.RequiresReplace, changed)
			require.NotContains(t, said(planned.Diagnostics), "ERROR", changed)
			if changed.IsFullyKnown() {
				updated, output := tf.apply(state, changed, planned.PlannedState, planned.PlannedPrivate)
				require.Empty(t, output)
				require.True(t, updated.IsFullyKnown())
			}
		}
	}
	assert.Empty(t, s.heard())
}

func TestOnlyANewTargetRenewsTheRequestID(t *testing.T) {
	tf, _ := configure(t, "")
	state := stateOf(t, shop)
	keepsID := func(attributes string) bool {
		updated, _ := tf.change(state, tf.config(attributes))
		return tf.parts(updated)["id"].Equal(tf.parts(state)["id"])
	}
	assert.True(t, keepsID(shop+","+everyOption))
	assert.True(t, keepsID(`"eks": {"name": "shop", "region": "us-west-2", "account": "111122223333"}`))
	assert.False(t, keepsID(`"eks": {"name": "blog", "region": "us-west-2", "account": "111122223333"}`))
}

func TestADestroySendsEveryAttribute(t *testing.T) {
	for _, target := range everyTarget {
		s := &server{watches: []*pb.Deletion{{State: pb.State_STATE_DELETED}}}
		tf, state := s.start(t), stateOf(t, target+","+everyOption)
		_, output := tf.change(state, tf.null)
		require.Empty(t, output)
		want := &pb.Request{}
		require.NoError(t, protojson.Unmarshal([]byte(`{`+target+`, "options": {"keep": ["a"], "include": ["b"], "skipKinds": ["c"], "leftovers": true,
			"overrideProtection": true, "data": "DATA_SNAPSHOT", "drainTimeout": "60s", "managerTimeout": "120s"}}`), want))
		assert.JSONEq(t, protojson.Format(want), protojson.Format(s.requests[0].GetRequest()))
		assert.Equal(t, tf.parts(state)["id"], tftypes.NewValue(tftypes.String, s.requests[0].GetRequestId()))
	}
}

func TestOutcomes(t *testing.T) {
	ours, newer, deleted := awaiting(time.Hour), awaiting(-time.Hour), &pb.Deletion{State: pb.State_STATE_DELETED}
	notFound := &pb.Deletion{State: pb.State_STATE_NOT_FOUND, Message: "did you mean shops?"}
	wider := awaiting(time.Hour)
	wider.Options = &pb.Options{Data: pb.Data_DATA_DELETE_ALL}
	for name, c := range map[string]struct {
		server            *server
		more, calls, says string
		stays             bool
	}{
		"deleted":         {server: &server{watches: []*pb.Deletion{ours, deleted}}, calls: "create watch approve watch"},
		"a restart":       {server: &server{watches: []*pb.Deletion{ours, {}, deleted}}, calls: "create watch approve watch watch"},
		"picked up":       {server: &server{joined: true, watches: []*pb.Deletion{ours, deleted}}, calls: "create get amend watch approve watch"},
		"deleted earlier": {server: &server{earlier: pb.State_STATE_DELETED}, calls: "create get", says: "WARNING: An earlier destroy"},
		"cancelled earlier": {
			server: &server{earlier: pb.State_STATE_CANCELLED, watches: []*pb.Deletion{ours, deleted}}, calls: "create get create watch approve watch",
		},
		"something stayed": {
			server: &server{watches: []*pb.Deletion{{State: pb.State_STATE_DELETED, Resources: []*pb.Resource{{Kind: "volume", Id: "vol-1", Fate: pb.Fate_FATE_KEEP, Reason: "data"}}}}},
			calls:  "create watch", says: "Stayed: volume vol-1: data",
		},
		"blocked": {
			server: &server{watches: []*pb.Deletion{{State: pb.State_STATE_BLOCKED, Blockers: []*pb.Blocker{
				{Message: "held by \x1b[2J", Remedy: "keep it", Flags: []string{"--keep", "x"}, Command: "decom delete eks shop --keep x"},
			}}}},
			calls: "create watch", says: "held by \\x1b[2J\n  keep it: decom delete eks shop --keep x --server http://127.0.0.1:", stays: true,
		},
		"a second person": {
			server: &server{watches: []*pb.Deletion{ours}, refusal: connect.NewError(connect.CodePermissionDenied, "a second person must")},
			calls:  "create watch approve", says: "To approve it: decom approve eks/111122223333/us-west-2/shop --server", stays: true,
		},
		"someone else's wider plan": {server: &server{joined: true, watches: []*pb.Deletion{wider}}, calls: "create get amend watch", says: "let more go", stays: true},
		"widened on the way":        {server: &server{watches: []*pb.Deletion{ours, ours}}, calls: "create watch approve watch", says: "has widened", stays: true},
		"a namesake":                {server: &server{watches: []*pb.Deletion{newer}}, calls: "create watch cancel", says: "A newer cluster", stays: true},
		"someone else's namesake":   {server: &server{joined: true, watches: []*pb.Deletion{newer}}, calls: "create get watch", says: "A newer cluster", stays: true},
		"a namesake's, just asked for": {
			server: &server{joined: true, unpinned: true, watches: []*pb.Deletion{newer, newer}}, calls: "create get watch watch", says: "A newer cluster", stays: true,
		},
		"ours, just asked for": {
			server: &server{joined: true, unpinned: true, watches: []*pb.Deletion{ours, ours, deleted}}, calls: "create get watch amend watch approve watch",
		},
		"scheduled":              {server: &server{joined: true, watches: []*pb.Deletion{{State: pb.State_STATE_SCHEDULED}}}, calls: "create get amend watch", says: "is scheduled for", stays: true},
		"cancelled":              {server: &server{watches: []*pb.Deletion{{State: pb.State_STATE_CANCELLED}}}, calls: "create watch", says: "was cancelled", stays: true},
		"failed":                 {server: &server{watches: []*pb.Deletion{{State: pb.State_STATE_FAILED, Message: "too many"}}}, calls: "create watch", says: "failed\ntoo many", stays: true},
		"not found":              {server: &server{watches: []*pb.Deletion{notFound}}, calls: "create watch", says: "did you mean shops?", stays: true},
		"not found, and ignored": {server: &server{watches: []*pb.Deletion{notFound}}, more: `, "ignore_not_found": true`, calls: "create watch", says: "WARNING: Found nothing"},
		"timeout":                {server: &server{watches: []*pb.Deletion{{State: pb.State_STATE_DELETING}}}, more: `, "timeout": "100ms"`, says: "the timeout of 100ms passed", stays: true},
	} {
		t.Run(name, func(t *testing.T) {
			tf := c.server.start(t)
			state, output := tf.change(stateOf(t, shop+c.more), tf.null)
			assert.Equal(t, c.stays, !state.IsNull(), output)
			assert.Contains(t, output, c.says)
			assert.Equal(t, c.says == "", output == "", output)
			if c.calls != "" {
				assert.Equal(t, c.calls, c.server.heard())
			}
		})
	}
}

func TestADeleteThatNoPlanExplainsIsRefused(t *testing.T) {
	s := &server{}
	tf := s.start(t)
	state, output := tf.apply(stateOf(t, shop), tf.null, tf.encode(tf.null), nil)
	assert.Contains(t, output, "Terraform 1.3 or later")
	assert.False(t, state.IsNull())
	assert.Empty(t, s.heard())
}

func TestARenameIsRefusedInEitherOrder(t *testing.T) {
	tf, _ := configure(t, "")
	tf.plan(tf.null, tf.config(shop))
	assert.Contains(t, said(tf.plan(stateOf(t, shop), tf.null).Diagnostics), "add a moved block")

	tf, _ = configure(t, "")
	assert.Contains(t, said(tf.plan(stateOf(t, shop), tf.null).Diagnostics), "WARNING: This destroy deletes EKS cluster shop")
	assert.Empty(t, tf.plan(tf.null, tf.config(everyTarget[0])).Diagnostics)
	assert.Contains(t, said(tf.plan(tf.null, tf.config(shop)).Diagnostics), "add a moved block")
}

func TestBadInput(t *testing.T) {
	tf, _ := configure(t, "")
	for attributes, want := range map[string]string{
		``:                                       "exactly one of",
		shop + "," + everyTarget[1]:              "exactly one of",
		`"eks": {"name": "shop"}`:                "its account and region",
		`"rancher": {"name": "*"}`:               "no wildcards",
		shop + `, "data": "all"`:                 `data is "all"`,
		shop + `, "timeout": "0s"`:               `timeout is "0s"`,
		shop + `, "drain_timeout": "5"`:          `drain_timeout is "5"`,
		shop + `, "keep": [null]`:                "needs an id",
		`"eks": {"name": "s", "node_group": ""}`: "eks.node_group is empty",
	} {
		validated, err := tf.ValidateResourceConfig(t.Context(), &tfprotov6.ValidateResourceConfigRequest{TypeName: typeName, Config: tf.encode(tf.config(attributes))})
		require.NoError(t, err)
		assert.Contains(t, said(validated.Diagnostics), want)
	}

	t.Setenv(client.ServerVariable, "")
	tf, _ = configure(t, "")
	_, output := tf.change(stateOf(t, shop), tf.null)
	assert.Contains(t, output, "no server is named")

	t.Setenv(client.ServerVariable, "http://127.0.0.1:1")
	for config, want := range map[string]string{
		`"server": ""`:                     "server is empty",
		`"server": "http://decom.invalid"`: "give plain_http = true",
		`"server": "https://a:b@c"`:        "server must be a URL",
	} {
		_, output := configure(t, config)
		assert.Contains(t, output, want)
	}
}

func TestItStaysThin(t *testing.T) {
	linked, err := exec.Command("go", "list", "-deps", "../../cmd/terraform-provider-decom").Output()
	require.NoError(t, err)
	require.Contains(t, string(linked), "connectrpc.com/connect")
	assert.NotRegexp(t, `go\.temporal\.io|github\.com/aws|cloud\.google\.com|google\.golang\.org/api|k8s\.io`, string(linked))
}
