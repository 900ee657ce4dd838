package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/internal/cloudsim"
)

const previews = "../e2e/testdata/previews"

// outcomes are a batch's JSON as "NAME STATE EXIT".
func (w *world) outcomes(p *process) (outcomes []string) {
	w.t.Helper()
	batch := &pb.Batch{}
	require.NoError(w.t, protojson.Unmarshal([]byte(p.stdout.String()), batch), p.output())
	for _, o := range batch.GetOutcomes() {
		outcomes = append(outcomes, fmt.Sprint(o.GetTarget().GetEks().GetName(), " ", o.GetDeletion().GetState().Name(), " ", o.GetExitCode()))
	}
	return outcomes
}

// mostAtOnce counts clusters between their first change and their last, as the cloud saw them.
func (w *world) mostAtOnce() (most int) {
	var clusters []string
	last := map[string]int{}
	for _, call := range w.Calls() {
		if cluster, _, _ := strings.Cut(call.Label, "/"); call.Mutating {
			last[cluster] = len(clusters)
			clusters = append(clusters, cluster)
		}
	}
	busy := map[string]bool{}
	for i, cluster := range clusters {
		busy[cluster] = true
		if most = max(most, len(busy)); last[cluster] == i {
			delete(busy, cluster)
		}
	}
	return most
}

func TestASelector(t *testing.T) {
	t.Parallel()
	for variant, bound := range map[string]int{"default": 2, "replaced-before-its-plan": 1, "replaced-before-its-turn": 1, "killed-once-the-tags-have-gone": 1} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, previews, cloudsim.Options{Variant: variant, Policy: policy(t, "delete")})
			ctx, cancel := context.WithTimeout(t.Context(), hang)
			defer cancel()
			var output buffer
			verdict, err := w.Run(ctx, append([]string{decom}, w.Args()...), &output)
			require.NoError(t, err, output.String())
			require.True(t, verdict.Passed(), "%s\n%s", verdict, output.String())
			assert.LessOrEqual(t, w.mostAtOnce(), bound)
		})
	}
}

func TestNamesAndFilesAskOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, previews, cloudsim.Options{})
	names := []string{"eks", "pr-2", "pr-1", "typo", "pr-2", "arn:aws:eks:us-west-2:111122223333:cluster/pr-2", "--region", "us-west-2"}
	assert.ElementsMatch(t, []string{"pr-2 planning 0", "pr-1 blocked 3", "typo not-found 4"}, w.outcomes(w.run(3, append([]string{"plan", "-o", "json"}, names...)...)))
	w.run(0, "plan", "eks", "prod", "typo", "--region", "us-west-2", "--ignore-not-found")

	p, press := w.onTerminal(append([]string{"delete"}, names...)...)
	press("Delete 1 target? [y/N]", "\n")
	w.expect(1, p)
	assert.Contains(t, w.run(0, "list", "--open").output(), "No deletions")

	file := filepath.Join(t.TempDir(), "clusters.yaml")
	require.NoError(t, os.WriteFile(file, []byte(`
- eks: {name: pr-2, region: us-west-2}
---
{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {name: abroad, region: eu-west-1}}
`), 0o600))
	assert.Contains(t, w.run(2, "delete", "-f", file).output(), "no terminal")
	w.requireUntouched()
	p, press = w.onTerminal("delete", "-f", file)
	press("Delete 2 targets? [y/N]", "y\n")
	w.expect(0, p)
	w.require(cloudsim.Expectation{Gone: []string{"pr-2", "abroad"}})
	assert.Equal(t, []string{"pr-2 deleted 0", "abroad deleted 0"}, w.outcomes(w.run(0, "delete", "-f", file, "-o", "json")))
}

func TestASelectorThroughAServerKeepsToTheGrants(t *testing.T) {
	t.Parallel()
	s := newWorld(t, previews, cloudsim.Options{}).serve(callers)
	selector := `{"place":{"aws":{"region":"us-west-2"}},"labels":{"env":"preview"}}`
	s.must(403, "viewer", "POST", "/v1/clusters:select", selector)
	s.must(400, "admin", "POST", "/v1/clusters:select", `{"place":{"aws":{"region":"us-west-2"}}}`)
	assert.Empty(t, s.Calls())
	assert.NotContains(t, s.must(403, "other-account", "POST", "/v1/clusters:select", selector), "111122223333")

	args := append(s.Sim.Args(), "-o", "json")
	assert.Equal(t, []string{"shop-pr-4 awaiting-approval 3"}, s.outcomes(s.expect(3, s.client("requester", args...))))
	assert.Contains(t, s.expect(2, s.client("admin", append(args, "--no-wait")...)).output(), "--parallel 4")
	assert.Equal(t, []string{"pr-2 scheduled 0", "prod scheduled 0"},
		s.outcomes(s.expect(0, s.client("admin", "delete", "eks", "pr-2", "prod", "--region", "us-west-2", "--after", "1h", "--yes", "-o", "json"))))
	s.requireUntouched()

	assert.Equal(t, []string{"pr-1 blocked 3", "pr-2 scheduled 5", "pr-3 deleted 0", "shop-pr-4 deleted 0"}, s.outcomes(s.expect(5, s.client("admin", args...))))
	s.require(cloudsim.Expectation{Gone: []string{"pr-3", "shop-pr-4"}})
}

func TestASelectorLeavesANamesakesDeletionAsItIs(t *testing.T) {
	t.Parallel()
	s := newWorld(t, previews, cloudsim.Options{Variant: "replaced-before-its-turn", ReadOnly: true}).serve(callers)
	const id = "eks/111122223333/us-west-2/pr-3"
	s.expect(0, s.client("admin", "delete", "eks", "pr-3", "--region", "us-west-2", "--after", "1h", "--yes"))
	due := func() string {
		d := &pb.Deletion{}
		require.NoError(t, protojson.Unmarshal([]byte(s.expect(0, s.client("admin", "status", id, "-o", "json")).stdout.String()), d))
		return d.GetScheduledFor().AsTime().String()
	}
	before := due()
	require.NoError(t, s.Apply("replaced"))
	p := s.expect(3, s.client("admin", "delete", "eks", "--selector", "env=preview", "--region", "us-west-2", "--yes", "--after", "9h"))
	assert.Contains(t, p.output(), "a deletion is open for another cluster of this name")
	assert.Equal(t, before, due())
}

func TestABadBatchStartsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, previews, cloudsim.Options{})
	var tooMany []string
	for i := range 201 {
		tooMany = append(tooMany, fmt.Sprint("pr-", i))
	}
	for _, c := range []struct {
		says string
		args []string
	}{
		{"only KEY=VALUE", []string{"--selector", ""}},
		{"only KEY=VALUE", []string{"--selector", "env"}},
		{"only KEY=VALUE", []string{"--selector", "env!=prod"}},
		{"only KEY=VALUE", []string{"--selector", "env=preview,"}},
		{"a key and a value", []string{"--selector", "env="}},
		{"a key and a value", []string{"--selector", " =preview"}},
		{"two values", []string{"--selector", "env=a", "--selector", "env=b"}},
		{"needs --selector", []string{"--older-than", "24h"}},
		{"above zero", []string{"--selector", "env=preview", "--older-than", "0s"}},
		{"no name", []string{"--selector", "env=preview", "prod"}},
		{"one cluster", []string{"pr-2", "pr-3", "--include", "vol-1"}},
		{"one cluster", []string{"--selector", "env=preview", "--keep", "vpc-1"}},
		{"from 1 to 200", []string{"pr-2", "pr-3", "--parallel", "0"}},
		{"limit for one command is 200", tooMany},
	} {
		assert.Contains(t, w.run(2, append([]string{"delete", "eks", "--region", "us-west-2", "--yes"}, c.args...)...).output(), c.says)
	}
	assert.Contains(t, w.run(2, "delete", "-f", os.DevNull, "--yes").output(), "names no target")
	assert.Empty(t, w.Calls())
	assert.Contains(t, w.run(0, "delete", "eks", "--selector", "env=none", "--region", "us-west-2", "--yes").output(), "No cluster matches")
	w.requireUntouched()
}
