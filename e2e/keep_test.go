package e2e

import (
	"flag"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/internal/cloudsim"
	"github.com/decom-project/decom/plan"
)

var (
	keepSeed  = flag.Uint64("keep-seed", 1, "which cases and resources TestWhateverIsKeptStays picks")
	keepShare = flag.Float64("keep-share", 0.005, "the share of the cases to play")
	keepKinds = flag.Int("keep-kinds", 2, "the most kinds to keep one of, in each case")
	keepSkips = flag.Bool("keep-skips", false, "keep with --skip-kind, instead of --keep")
)

// A --keep may block a deletion. What it names, and whatever else the outcome calls kept, must stay.
func TestWhateverIsKeptStays(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(*keepSeed, 0))
	for _, scenario := range allScenarios(t) {
		for _, variant := range scenario.Variants {
			// GKE's own delete cannot be told to spare a balancer.
			playable := deletesUndisturbed(variant) && !variant.Quirks.GKEDeletesBalancers
			if seed := random.Uint64(); playable && random.Float64() < *keepShare {
				t.Run(scenario.Name+"/"+variant.Name, func(t *testing.T) {
					t.Parallel()
					options := cloudsim.Options{Variant: variant.Name, Built: time.Now()}
					for _, r := range oneOfEachKind(t, scenario.Name, options, seed) {
						t.Run(r.GetKind(), func(t *testing.T) { newWorld(t, scenario.Name, options).keep(r) })
					}
				})
			}
		}
	}
}

// oneOfEachKind picks among what a case would delete.
func oneOfEachKind(t *testing.T, scenario string, options cloudsim.Options, seed uint64) (picked []*pb.Resource) {
	t.Helper()
	t.Run("plan", func(t *testing.T) {
		w := newWorld(t, scenario, options)
		planned := w.deletion(w.start(append(w.planArgs(), "-o", "json")...)).GetResources()
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(planned), func(i, j int) { planned[i], planned[j] = planned[j], planned[i] })
		for _, r := range planned {
			if plan.Doomed(r) && r.GetEvidence().GetBasis() != pb.Basis_BASIS_USER && labelOf(w.Resources(), r) != "" && !slices.ContainsFunc(picked, func(p *pb.Resource) bool { return p.GetKind() == r.GetKind() }) {
				picked = append(picked, r)
			}
		}
	})
	return picked[:min(len(picked), *keepKinds)]
}

func (w *world) keep(r *pb.Resource) {
	before := w.Resources()
	flags, kept := []string{"--keep", plan.Handle(r)}, []*pb.Resource{r}
	if *keepSkips {
		// A part of the cluster itself goes whatever its kind.
		flags, kept = []string{"--skip-kind", r.GetKind()}, nil
	}
	p := w.start(slices.Concat(w.Args(), flags, []string{"-o", "json"})...)
	if *keepSkips && p.exitCode() == 2 {
		w.requireUntouched() // that kind cannot be skipped
		return
	}
	require.Contains(w.t, []int{0, 3}, p.exitCode(), p.output())
	after := w.Resources()
	for _, listed := range w.deletion(p).GetResources() {
		if listed.GetFate() == pb.Fate_FATE_KEEP && !plan.Gone(listed) {
			kept = append(kept, listed)
		}
	}
	for _, k := range kept {
		label := labelOf(before, k)
		stays := label == "" || slices.ContainsFunc(after, func(c cloudsim.Resource) bool { return c.Label == label })
		assert.True(w.t, stays, "%s went in spite of %s\n%s", plan.Label(k), flags, p.stderr.String())
	}
	verdict := w.Judge(cloudsim.Outcome{ExitCode: p.exitCode()})
	require.Empty(w.t, slices.Concat(verdict.Lost, verdict.Unknown), "with %s\n%s", flags, p.stderr.String())
}

// labelOf finds what r stands for. It is "" for a preparation, and where r's name is that of several things.
func labelOf(all []cloudsim.Resource, r *pb.Resource) string {
	member, _, _ := strings.Cut(r.GetId(), "/")
	for _, is := range []func(cloudsim.Resource) bool{
		func(c cloudsim.Resource) bool { return c.ID == r.GetId() },
		// An object's id is MEMBER/PLURAL/NAME.
		func(c cloudsim.Resource) bool {
			return c.ID == path.Base(r.GetId()) && strings.HasPrefix(c.Label, member+"/") && strings.Contains(r.GetId(), "/"+strings.ToLower(c.Type)+"s/")
		},
		func(c cloudsim.Resource) bool { return c.ID == r.GetName() },
	} {
		if found := slices.DeleteFunc(slices.Clone(all), func(c cloudsim.Resource) bool { return !is(c) }); len(found) == 1 && r.GetClaim().GetPrepares() == "" {
			return found[0].Label
		}
	}
	return ""
}
