package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/decom-project/decom/api/client"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/internal/cloudsim"
	"github.com/decom-project/decom/plan"
)

// watch returns at the first news of shop's deletion.
func (s *server) watch(caller string) error {
	client := client.New("http://"+s.address, func() (string, error) { return tokenOf(caller), nil })
	return client.Watch(s.t.Context(), &pb.WatchRequest{Id: shopID}, func(*pb.WatchResponse) error { return io.EOF })
}

func TestCommandsThroughAServer(t *testing.T) {
	t.Parallel()
	s := newWorld(t, "protected", cloudsim.Options{Scale: 0.02}).serve("")
	run := func(code int, args ...string) string { return s.expect(code, s.client("admin", args...)).output() }

	assert.Contains(t, s.expect(1, s.client("stranger", "list")).output(), "token is not valid")
	run(4, "status", shopID)
	run(4, "delete", "eks", "nothing", "--region", "us-west-2", "--yes")
	assert.Contains(t, run(3, shop("plan")...), "--override-protection --account 111122223333 --server http://"+s.address)
	run(3, shop("delete", "--yes")...)
	run(3, "wait", shopID)
	assert.Contains(t, run(2, shop("delete", "--override-protection")...), "decom approve "+shopID+" --server")
	assert.Regexp(t, `^ID.*\n`+shopID+` +awaiting-approval .*\n$`, run(0, "list", "--open"))
	s.requireBriefAgrees()
	assert.Contains(t, run(0, "cancel", shopID), "nothing was changed")
	assert.Contains(t, run(0, "status", shopID), "Cancelled by admin")
	s.requireUntouched()

	assert.Equal(t, shopID+"\n", run(0, shop("delete", "--override-protection", "--yes", "--no-wait")...))
	run(5, "wait", shopID, "--timeout", "200ms")
	waiting := s.client("admin", "wait", shopID)
	s.await("progress", func() bool { return strings.Contains(waiting.output(), "node-group workers: ") })
	require.NoError(t, s.Process.Signal(syscall.SIGTERM))
	s.expect(0, s.process)
	s.boot()
	s.expect(0, waiting)
	s.require(cloudsim.Expectation{Gone: []string{"shop"}})
	s.requireBriefAgrees()
}

// requireBriefAgrees is for a deletion that is standing still.
func (s *server) requireBriefAgrees() {
	s.t.Helper()
	get := func(query string) *pb.Deletion {
		got := &pb.Deletion{}
		require.NoError(s.t, protojson.Unmarshal([]byte(s.must(200, "admin", "GET", shopPath+query, "")), got))
		return got
	}
	brief, full, transcoded := get("?brief=true"), get(""), get("?brief=false")
	require.True(s.t, proto.Equal(transcoded, full), "%v\n%v", transcoded, full)
	gone, total := plan.Tally(slices.Values(full.GetResources()))
	require.Positive(s.t, total)
	require.Empty(s.t, brief.GetResources())
	require.Equal(s.t, full.GetState(), brief.GetState())
	require.EqualValues(s.t, gone, brief.GetTally().GetGone())
	require.EqualValues(s.t, total, brief.GetTally().GetTotal())
}

func TestRepeatsAndPages(t *testing.T) {
	t.Parallel()
	s := newWorld(t, "no-stacks", cloudsim.Options{}).serve("")
	// A controller that repeats itself without a pause must not keep the steps from running.
	s.await("the end", func() bool {
		s.must(200, "admin", "POST", "/v1/deletions", "\ufeff"+shopApproved)
		return strings.Contains(s.must(200, "admin", "GET", shopPath, ""), "STATE_VERIFYING")
	})
	resources := s.settled(pb.State_STATE_DELETED).GetResources()

	var paged []*pb.Resource
	for token := ""; ; {
		page := &pb.ResourcesResponse{}
		answer := s.must(200, "admin", "GET", "/v1/deletions/"+url.PathEscape(shopID)+":resources?pageSize=2&pageToken="+token, "")
		require.NoError(t, protojson.Unmarshal([]byte(answer), page))
		require.LessOrEqual(t, len(page.GetResources()), 2)
		if paged, token = append(paged, page.GetResources()...), inQuery(page.GetNextPageToken()); token == "" {
			break
		}
	}
	assert.Len(t, paged, len(resources))

	for _, joined := range []bool{false, true} {
		answer := s.must(200, "admin", "POST", "/v1/deletions?requestId=one", shopApproved)
		assert.Equal(t, joined, strings.Contains(answer, "joined"), "only the first starts a deletion")
		s.settled(pb.State_STATE_DELETED)
	}
	list := func(query string) *pb.ListResponse {
		page := &pb.ListResponse{}
		require.NoError(t, protojson.Unmarshal([]byte(s.must(200, "admin", "GET", "/v1/deletions?"+query, "")), page))
		return page
	}
	assert.Len(t, list("states=STATE_DELETED&name=sh*&account=111122223333").GetDeletions(), 2)
	first := list("pageSize=1")
	assert.Len(t, first.GetDeletions(), 1)
	assert.Len(t, list("pageToken="+inQuery(first.GetNextPageToken())).GetDeletions(), 1)
	for _, none := range []string{"states=STATE_BLOCKED", "name=blog", "account=444455556666", "open=true"} {
		assert.Empty(t, list(none).GetDeletions(), none)
	}
}

func inQuery(token []byte) string { return url.QueryEscape(base64.StdEncoding.EncodeToString(token)) }

func TestWhoDrivesADeletion(t *testing.T) {
	t.Parallel()
	s := newWorld(t, "no-stacks", cloudsim.Options{}).serve("")
	s.run(2, shop("delete")...)
	assert.True(t, s.settled(pb.State_STATE_AWAITING_APPROVAL).GetAttended(), "the server took it unasked")

	s.must(200, "admin", "POST", "/v1/deletions", shopRequest)
	assert.False(t, s.settled(pb.State_STATE_AWAITING_APPROVAL).GetAttended(), "the server was asked")

	s.judge(s.start(shop("delete", "--yes")...))
	assert.False(t, s.settled(pb.State_STATE_DELETED).GetAttended(), "the command took it from the server")
}

func TestTheServerAssumesTheAccountsRole(t *testing.T) {
	t.Parallel()
	s := newWorld(t, "../e2e/testdata/two-accounts", cloudsim.Options{}).
		serve(`accounts: {444455556666: {role: "arn:aws:iam::444455556666:role/deleter", externalId: decom}}`)
	s.judge(s.client("admin", s.Sim.Args()...))
}

func TestWebhooksOutlastTheirReceiverAndTheServer(t *testing.T) {
	t.Parallel()
	verifier, err := standard.NewWebhook(webhookSecret)
	require.NoError(t, err)
	var up atomic.Bool
	var received buffer
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			panic(http.ErrAbortHandler)
		}
		event := &pb.Event{}
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, errors.Join(err, verifier.Verify(body, r.Header), protojson.Unmarshal(body, event)))
		fmt.Fprintln(&received, event.GetType(), event.GetData().GetId(), event.GetData().GetState())
		w.WriteHeader(http.StatusNoContent)
	}))
	defer receiver.Close()

	s := newWorld(t, "protected", cloudsim.Options{}).serve(`webhooks: [{name: chat, url: "` + receiver.URL + `/secret-path", secretFile: webhook}]`)
	s.expect(3, s.client("admin", shop("delete", "--yes")...))
	s.expect(3, s.client("admin", "wait", shopID))
	s.expect(0, s.client("admin", shop("delete", "--yes", "--override-protection")...))
	s.kill()
	written := s.output()
	up.Store(true)
	s.boot()
	s.await("both events", func() bool { return strings.Count(received.String(), "\n") >= 2 })
	assert.ElementsMatch(t, []string{"deletion.blocked " + shopID + " STATE_BLOCKED", "deletion.ended " + shopID + " STATE_DELETED"},
		strings.Split(strings.TrimSpace(received.String()), "\n"))

	written += s.output() + s.histories()
	require.Contains(t, written, "deletion.ended")
	s.requireNoSecret(written, tokenOf(""), strings.TrimPrefix(webhookSecret, "whsec_"), "secret-path")
}

func TestServeGuardsItsPort(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "no-stacks", cloudsim.Options{})
	assert.Contains(t, w.run(1, "serve", "--listen", ":0").output(), "--behind-tls-proxy")
	assert.Contains(t, w.run(1, "serve", "--listen", "127.0.0.1:0", "--only", "api").output(), "TEMPORAL_ADDRESS")
	assert.Contains(t, w.run(1, "env").output(), "decom serve")
	assert.Contains(t, w.run(2, shop("delete", "--yes", "--no-wait")...).output(), "--server")
	assert.Contains(t, w.run(2, shop("delete", "--yes", "--server", "")...).output(), "--server is empty")

	p := w.start("serve", "--listen", "127.0.0.1:0")
	w.await("the server", func() bool { return servingOn.MatchString(p.stdout.String()) })
	address, file := "http://"+servingOn.FindStringSubmatch(p.stdout.String())[1], filepath.Join(w.stateFolder(), "token")
	token, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.NotContains(t, p.output(), strings.TrimSpace(string(token)))
	w.run(0, "list", "--server", address, "--token-file", file)
	assert.Contains(t, w.run(1, "list", "--server", address).output(), "DECOM_TOKEN")
	w.requireUntouched()
}
