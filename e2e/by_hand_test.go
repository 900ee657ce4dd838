package e2e

import (
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/decom-project/decom/internal/cloudsim"
)

var (
	byHandSeed  = flag.Uint64("by-hand-seed", 1, "which cases and things TestOneThingWasDeletedByHand picks")
	byHandShare = flag.Float64("by-hand-share", 0.01, "the share of the cases to play")
	byHandTypes = flag.Int("by-hand-types", 1, "the most types to delete one of, in each case")
)

var beyondReach = regexp.MustCompile(`/((lived-in|dns)/private/shop/balancers/[^/]+|fleet-membership/other-outcomes/shop/control-plane)$`)

// People try the console first. What they removed there may have been the evidence for something else.
func TestOneThingWasDeletedByHand(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(*byHandSeed, 0))
	for _, scenario := range allScenarios(t) {
		for _, variant := range scenario.Variants {
			if seed := random.Uint64(); succeedsUndisturbed(variant) && random.Float64() < *byHandShare {
				t.Run(scenario.Name+"/"+variant.Name, func(t *testing.T) {
					t.Parallel()
					var doomed []cloudsim.Resource
					t.Run("whole", func(t *testing.T) {
						doomed = newWorld(t, scenario.Name, cloudsim.Options{Variant: variant.Name}).doomed()
					})
					played := 0
					for _, r := range oneOfEachType(doomed, seed) {
						if played < *byHandTypes {
							t.Run(r.Label, func(t *testing.T) {
								playWithout(t, *scenario, *variant, r.Label)
								played++ // unless it was skipped
							})
						}
					}
				})
			}
		}
	}
}

func oneOfEachType(all []cloudsim.Resource, seed uint64) (picked []cloudsim.Resource) {
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	for _, r := range all {
		if inTheCloud(r) && !slices.ContainsFunc(picked, func(p cloudsim.Resource) bool { return p.Type == r.Type }) {
			picked = append(picked, r)
		}
	}
	return picked
}

func playWithout(t *testing.T, scenario cloudsim.Scenario, variant cloudsim.Variant, label string) {
	t.Helper()
	if beyondReach.MatchString(t.Name()) {
		t.Skip("nothing is left that leads to what it served, as the docs' limits say")
	}
	variant.Earlier, scenario.Variants = append(slices.Clone(variant.Earlier), label), []*cloudsim.Variant{&variant}
	w, err := startWorld(t, &scenario, cloudsim.Options{})
	if err != nil {
		t.Skip("the cloud refuses that: ", err)
	}
	w.requireBlockedOrDone(w.start(w.Args()...), "")
}

// doomed is what the case expects to go.
func (w *world) doomed() []cloudsim.Resource {
	left := w.Judge(cloudsim.Outcome{}).Left
	return slices.DeleteFunc(w.Resources(), func(r cloudsim.Resource) bool {
		return !slices.ContainsFunc(left, func(thing string) bool { return strings.HasSuffix(thing, "("+r.Label+")") })
	})
}

// inTheCloud is false of a Kubernetes object.
func inTheCloud(r cloudsim.Resource) bool {
	return strings.HasPrefix(r.Type, "AWS::") || strings.HasPrefix(r.Type, "compute#") || r.Type == "GKE cluster" || r.Type == "membership"
}
