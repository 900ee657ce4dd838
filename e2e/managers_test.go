package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/decom-project/decom/internal/cloudsim"
)

func (w *world) kubeconfig() string {
	for _, setting := range w.Env() {
		if path, ok := strings.CutPrefix(setting, "KUBECONFIG="); ok {
			return path
		}
	}
	return ""
}

// A policy that only looks like the guard would let Rancher delete the namesake.
func TestAWeakenedGuardPolicyIsNoGuard(t *testing.T) {
	t.Parallel()
	policy, err := os.ReadFile("../deploy/rancher/guard-policy.yaml")
	require.NoError(t, err)
	source, err := os.ReadFile("../scenarios/rancher-namesake.yaml")
	require.NoError(t, err)
	dir := t.TempDir()
	weakened := strings.Replace(string(policy), "  matchConstraints:\n", "  matchConstraints:\n    objectSelector: {matchLabels: {guarded: 'true'}}\n", 1)
	require.NotEqual(t, string(policy), weakened)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "policy.yaml"), []byte(weakened), 0o600))
	source = []byte(strings.Replace(string(source), "management:\n", "management:\n  apply: [policy.yaml]\n", 1))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "weakened.yaml"), source, 0o600))

	scenario, err := cloudsim.Load(filepath.Join(dir, "weakened.yaml"))
	require.NoError(t, err)
	sim, err := cloudsim.Start(scenario, cloudsim.Options{Scale: scale})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sim.Close()) })
	w := &world{sim, t}
	assert.Contains(t, w.run(3, w.Args()...).output(), "differs from the one that decom ships")
	w.requireUntouched()
}

func TestReleasesOfOneObjectsFinalizersDoNotConflict(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "manager-down", cloudsim.Options{})
	assert.Contains(t, w.run(0, w.Args()...).output(), "cluster-scoped-gc on Cluster")
	for _, call := range w.Calls() {
		assert.False(t, call.Action == "PATCH" && call.ErrorCode == "Conflict", call.Resource)
	}
}

func TestAManagerThroughAServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "rancher-stuck", cloudsim.Options{})
	s := w.serve(`
tokens: [{name: requester, file: requester}, {name: other-account, file: other-account}]
managers: {prod: {kubeconfig: "` + w.kubeconfig() + `"}}
grants:
  - {to: [requester], roles: [requester, approver], managers: [prod], names: ["*"]}
  - {to: [other-account], roles: [requester, approver], accounts: ["*"], managers: [staging], names: ["*"]}
`)
	const request = `{"rancher":{"name":"shop"},"approved":true}`
	s.must(403, "other-account", "POST", "/v1/deletions", request)
	s.must(403, "requester", "POST", "/v1/deletions", `{"rancher":{"name":"shop"},"options":{"include":["someone-elses-stack"]}}`)
	assert.Contains(t, s.must(409, "admin", "POST", "/v1/deletions", `{"rancher":{"name":"shop","manager":"staging"}}`), "no management cluster is named staging")
	w.require(cloudsim.Expectation{Untouched: true, Either: []string{"shop/objects/config"}})

	p := s.client("requester", "delete", "rancher", "shop", "--yes", "--manager-timeout", "1s")
	require.Equal(t, 0, p.exitCode(), p.output())
	assert.Contains(t, p.output(), "in management cluster prod")
	assert.Regexp(t, `Done in the manager's place:\n  finalizer wrangler.cattle.io/eks-controller-remove on .*: released by decom`, p.output())
	verdict := w.Judge(cloudsim.Outcome{Output: p.output()})
	assert.True(t, verdict.Passed(), verdict)

	// Rancher no longer knows the display name, and decom does.
	p = s.client("requester", "delete", "rancher", "shop", "--yes")
	require.Equal(t, 0, p.exitCode(), p.output())
	p = s.client("requester", "delete", "rancher", "loca", "--yes")
	require.Equal(t, 4, p.exitCode(), p.output())
	assert.Contains(t, p.output(), "did you mean local")
}
