package activities_test

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/eks"
	"github.com/decom-project/decom/activities/fleet"
	"github.com/decom-project/decom/activities/gke"
	"github.com/decom-project/decom/activities/manager"
)

var catalogues = map[string][]activities.Kind{
	"eks": eks.Catalogue(), "gke": gke.Catalogue(), "fleet": fleet.Catalogue(), "manager": manager.Catalogue(),
}

func TestEveryKindIsWhole(t *testing.T) {
	for name, kinds := range catalogues {
		t.Run(name, func(t *testing.T) { checkWhole(t, kinds) })
	}
}

func checkWhole(t *testing.T, kinds []activities.Kind) {
	t.Helper()
	var names []string
	for _, kind := range kinds {
		for _, name := range []string{kind.Name, kind.Activity, kind.UndoActivity} {
			assert.True(t, name == "" || !slices.Contains(names, name), "%s is used twice", name)
			names = append(names, name)
		}
		assert.NotNil(t, kind.Find, kind.Name)
		assert.True(t, !kind.Gate || kind.Stake != "", "%s must say what skipping it risks", kind.Name)
		assert.Equal(t, kind.UndoActivity != "", kind.Undo != nil, kind.Name)
		if kind.Activity != "" {
			assert.True(t, kind.Observe != nil && kind.Delete != nil && kind.Policy.GetAttempts() > 1 && kind.Patience > kind.Typical && kind.Typical > 0, kind.Name)
		}
		for _, later := range slices.Concat(kind.Before, kind.MayHold) {
			assert.True(t, slices.ContainsFunc(kinds, func(k activities.Kind) bool { return k.Name == later }), "%s names no kind", later)
		}
	}
}

func TestTheDocsListEveryKind(t *testing.T) {
	page, err := os.ReadFile("../docs/kinds.md")
	require.NoError(t, err)
	var documented, actual []string
	// The end-to-end tests hold the other two columns against real plans.
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\| .+ \\| .+ \\| (.+) \\|$").FindAllStringSubmatch(string(page), -1) {
		documented = append(documented, row[1]+": "+row[2])
	}
	for _, kind := range slices.Concat(slices.Collect(maps.Values(catalogues))...) {
		stopsAll := regexp.MustCompile("(?m)^\\| `" + kind.Name + "` .*blocks everything").Match(page)
		assert.Equal(t, stopsAll, kind.Gate, "%s must stop everything while it cannot be read, too", kind.Name)
		actual = append(actual, kind.Name+": "+cmp.Or(strings.Trim(kind.Activity+", "+kind.UndoActivity, ", "), "none"))
	}
	assert.ElementsMatch(t, slices.Compact(slices.Sorted(slices.Values(actual))), documented)
}
