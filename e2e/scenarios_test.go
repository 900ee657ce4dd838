package e2e

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/internal/cloudsim"
	"github.com/decom-project/decom/plan"
)

func policy(t *testing.T, name string) []byte {
	t.Helper()
	document, err := os.ReadFile("../deploy/iam/" + name + ".json")
	require.NoError(t, err)
	return document
}

func googleRole(t *testing.T, name string) []byte {
	t.Helper()
	document, err := os.ReadFile("../deploy/gcp/" + name + "-role.yaml")
	require.NoError(t, err)
	return document
}

func allScenarios(t *testing.T) (scenarios []*cloudsim.Scenario) {
	t.Helper()
	paths, err := filepath.Glob("../scenarios/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		scenario, err := cloudsim.Load(path)
		require.NoError(t, err)
		scenarios = append(scenarios, scenario)
	}
	return scenarios
}

// deletesUndisturbed is true of a case that a sweep can disturb in its own way.
func deletesUndisturbed(variant *cloudsim.Variant) bool {
	return variant.Args[0] == "delete" && len(variant.Faults) == 0 && !variant.Expect.Untouched
}

func eachScenario(t *testing.T, test func(t *testing.T, name string, scenario *cloudsim.Scenario)) {
	t.Helper()
	for _, scenario := range allScenarios(t) {
		t.Run(scenario.Name, func(t *testing.T) {
			t.Parallel()
			test(t, scenario.Name, scenario)
		})
	}
}

// play runs the scenario's own command, with its faults, to the end.
func (w *world) play() (cloudsim.Verdict, string) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), hang)
	defer cancel()
	var output buffer
	verdict, err := w.Run(ctx, append([]string{decom}, w.Args()...), &output)
	require.NoError(w.t, cmp.Or(err, ctx.Err()), output.String())
	return verdict, output.String()
}

// Every scenario runs with only the published policy's permissions, so that policy cannot drift.
func TestScenarios(t *testing.T) {
	t.Parallel()
	eachScenario(t, func(t *testing.T, name string, scenario *cloudsim.Scenario) {
		for _, variant := range scenario.Variants {
			t.Run(variant.Name, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, name, cloudsim.Options{Variant: variant.Name, Policy: policy(t, "delete"), Role: googleRole(t, "delete")})
				verdict, output := w.play()
				require.True(t, verdict.Passed(), "%s\n%s", verdict, output)
				requireNoSurpriseDenial(t, w, variant)
				require.NotRegexp(t, `waiting for (it is |.*\(\))`, output)
				require.NotRegexp(t, `(?m)((your objects in|handover to) .*: (deleting|gone)| controller \S+: started)$`, output, "that is not what the step does")
			})
		}
	})
}

// planArgs is the scenario's command, as a plan.
func (w *world) planArgs() []string {
	return append([]string{"plan"}, slices.DeleteFunc(w.Args(), func(arg string) bool { return arg == "--yes" })[1:]...)
}

func TestPlanChangesNothing(t *testing.T) {
	t.Parallel()
	eachScenario(t, func(t *testing.T, name string, scenario *cloudsim.Scenario) {
		w := newWorld(t, name, cloudsim.Options{ReadOnly: true, Policy: policy(t, "plan"), Role: googleRole(t, "plan")})
		p := w.start(append(w.planArgs(), "-o", "json")...)
		refused := slices.Contains(scenario.Variants[0].Expect.Exit, 1) && p.exitCode() == 1
		require.True(t, refused || slices.Contains([]int{0, 3, 4}, p.exitCode()), p.output())
		require.NotEmpty(t, w.Calls())
		w.requireUntouched()
		requireNoSurpriseDenial(t, w, scenario.Variants[0])
		if !refused {
			requireDocumented(t, w.deletion(p))
		}
	})
}

// requireDocumented holds a plan against the evidence and the default fate in the table of kinds.
func requireDocumented(t *testing.T, planned *pb.Deletion) {
	t.Helper()
	page, err := os.ReadFile("../docs/kinds.md")
	require.NoError(t, err)
	for _, r := range planned.GetResources() {
		basis := r.GetEvidence().GetBasis()
		if basis == pb.Basis_BASIS_UNSPECIFIED || basis == pb.Basis_BASIS_USER || r.GetFate() == pb.Fate_FATE_UNPROVEN {
			continue
		}
		row := regexp.MustCompile("(?m)^\\| `" + r.GetKind() + "` \\| (.+) \\| (.+) \\| .+ \\|$").FindStringSubmatch(string(page))
		require.NotNil(t, row, r.GetKind())
		require.Contains(t, strings.ToUpper(row[1]), "**"+strings.TrimPrefix(basis.String(), "BASIS_")+"**", r.GetKind())
		if len(plan.Flags(planned.GetOptions())) == 0 {
			require.Equal(t, strings.HasPrefix(row[2], "kept"), r.GetFate() == pb.Fate_FATE_KEEP, "%s is %s: %s", r.GetKey(), r.GetFate(), r.GetReason())
		}
	}
}

// requireNoSurpriseDenial catches a permission that a policy lacks even where decom copes without it.
func requireNoSurpriseDenial(t *testing.T, w *world, variant *cloudsim.Variant) {
	t.Helper()
	if len(variant.Principals["default"].Deny) > 0 {
		return
	}
	for _, call := range w.Calls() {
		denied := strings.HasPrefix(call.ErrorCode, "AccessDenied") || slices.Contains([]string{"UnauthorizedOperation", "PERMISSION_DENIED"}, call.ErrorCode) ||
			strings.Contains(call.Message, `requires one of ["container.`)
		require.False(t, denied, "the policy lacks %s:%s", call.Service, call.Action)
	}
}
