package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/decom-project/decom/api/decom/v1"
)

const (
	shopPath     = "/v1/deletions/" + shopID
	shopRequest  = `{"eks":{"name":"shop","region":"us-west-2"}}`
	shopApproved = `{"eks":{"name":"shop","region":"us-west-2"},"approved":true}`

	webhookSecret = "whsec_c2lnbmluZy1rZXktb2YtdGhlLXRlc3RzLW9ubHkh"
)

// callers is a configuration with a token for each role, and for two scopes that leave shop out.
const callers = `
tokens:
  - {name: viewer, file: viewer}
  - {name: requester, file: requester}
  - {name: approver, file: approver}
  - {name: other-names, file: other-names}
  - {name: other-account, file: other-account}
  - {name: no-role, file: no-role}
grants:
  - {to: [viewer], roles: [viewer], accounts: ["*"], projects: ["*"], managers: ["*"], names: ["*"]}
  - {to: [requester], roles: [requester], accounts: [111122223333], names: ["sh*"]}
  - {to: [approver], roles: [approver], accounts: [111122223333], names: [shop]}
  - {to: [other-names], roles: [requester, approver], accounts: ["*"], names: ["shop-*"]}
  - {to: [other-account], roles: [requester, approver], accounts: [444455556666], names: ["*"]}
`

var servingOn = regexp.MustCompile(`serving on http://(\S+)\n(?s:.*)UI.*\n`)

func tokenOf(caller string) string { return "secret-token-of-" + caller }

// server is decom serve in a world.
type server struct {
	*world
	*process
	configFile, address string
}

func (w *world) serve(config string) *server {
	w.t.Helper()
	dir := w.t.TempDir()
	files := map[string]string{"decom.yaml": config, "webhook": webhookSecret}
	for _, caller := range []string{"viewer", "requester", "approver", "other-names", "other-account", "no-role"} {
		files[caller] = tokenOf(caller) + "\n"
	}
	for name, content := range files {
		require.NoError(w.t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	s := &server{world: w, configFile: filepath.Join(dir, "decom.yaml"), address: "127.0.0.1:0"}
	s.boot()
	return s
}

// boot starts the server, on its earlier address if it has had one.
func (s *server) boot() {
	s.t.Helper()
	s.process = s.launch(s.command(append(s.Sim.Env(), "DECOM_TOKEN="+tokenOf("admin")), "serve", "--listen", s.address, "--config", s.configFile))
	s.await("the server", func() bool { return servingOn.MatchString(s.stdout.String()) || s.hasEnded() })
	require.False(s.t, s.hasEnded(), s.output())
	s.address = servingOn.FindStringSubmatch(s.stdout.String())[1]
}

// call makes a REST call as a caller, or with no token as "".
func (s *server) call(caller, method, path, body string) (status int, answer string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.address+path, strings.NewReader(body))
	require.NoError(s.t, err)
	if caller != "" {
		request.Header.Set("Authorization", "Bearer "+tokenOf(caller))
	}
	if strings.HasPrefix(path, "/decom.") {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	if strings.HasPrefix(path, "/v1/") && response.StatusCode == http.StatusOK && len(read) > 4<<10 {
		require.True(s.t, response.Uncompressed, "%s came without gzip", path)
	}
	return response.StatusCode, string(read)
}

func (s *server) must(want int, caller, method, path, body string) string {
	s.t.Helper()
	status, answer := s.call(caller, method, path, body)
	require.Equal(s.t, want, status, "%s: %s %s: %s", caller, method, path, answer)
	return answer
}

// settled waits until shop's deletion is in a state in which it has ended or needs a person.
func (s *server) settled(want pb.State) *pb.Deletion {
	s.t.Helper()
	d := &pb.Deletion{}
	require.NoError(s.t, protojson.Unmarshal([]byte(s.must(200, "admin", "GET", shopPath+":wait?timeout=170s", "")), d))
	require.Equal(s.t, want, d.GetState(), "%v\n%s", d.GetBlockers(), s.output())
	return d
}

// client starts a command that has a token and no cloud credentials.
func (s *server) client(caller string, args ...string) *process {
	s.t.Helper()
	env := []string{"DECOM_TOKEN=" + tokenOf(caller), "HOME=" + s.t.TempDir(), "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=" + s.URL()}
	return s.launch(s.command(env, append(args, "--server", "http://"+s.address)...))
}
