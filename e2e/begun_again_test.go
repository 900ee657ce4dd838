package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/decom-project/decom/internal/cloudsim"
)

var (
	againSeed    = flag.Uint64("again-seed", 1, "which cases and moments TestADeletionThatIsBegunAgain picks")
	againShare   = flag.Float64("again-share", 0.01, "the share of the cases to play")
	againMoments = flag.Int("again-moments", 2, "at how many moments each case is broken off")
	againFirst   = flag.String("again-first", "lost", "what becomes of the first try: lost with its state folder, cancelled, or running on")
)

// A CI job that is retried has no record of its first try. That may stop the
// second, which must still lose nothing, and claim no success while anything is left.
func TestADeletionThatIsBegunAgain(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(*againSeed, 0))
	for _, scenario := range allScenarios(t) {
		for _, variant := range scenario.Variants {
			if offset := random.Float64(); succeedsUndisturbed(variant) && random.Float64() < *againShare {
				t.Run(scenario.Name+"/"+variant.Name, func(t *testing.T) {
					t.Parallel()
					options, changes := cloudsim.Options{Variant: variant.Name}, 0
					t.Run("whole", func(t *testing.T) {
						verdict, _ := newWorld(t, scenario.Name, options).play()
						changes = verdict.MutatingCalls
					})
					moments := min(*againMoments, changes)
					for i := range moments {
						after := 1 + int((float64(i)+offset)/float64(moments)*float64(changes))
						t.Run(fmt.Sprint(after, "-of-", changes), func(t *testing.T) { newWorld(t, scenario.Name, options).beginAgain(after) })
					}
				})
			}
		}
	}
}

func (w *world) beginAgain(afterChanges int) {
	first, env := w.start(w.Args()...), w.Env()
	w.await("the moment", func() bool {
		return first.hasEnded() || len(slices.DeleteFunc(w.Calls(), func(call cloudsim.Call) bool { return !call.Mutating })) >= afterChanges
	})
	if *againFirst != "running" {
		first.kill()
	}
	if *againFirst == "cancelled" {
		w.cancelAll()
	} else {
		env = append(env, "DECOM_STATE_DIR="+w.t.TempDir())
	}
	second := w.launch(w.command(env, w.Args()...))
	if *againFirst == "running" {
		// Each is judged as it ends.
		w.await("either to end", func() bool { return first.hasEnded() || second.hasEnded() })
		if !first.hasEnded() {
			first, second = second, first
		}
		w.requireBlockedOrDone(first, second.output()+"\nand beside it:\n")
	}
	w.requireBlockedOrDone(second, first.output()+"\nand then:\n")
}

func succeedsUndisturbed(variant *cloudsim.Variant) bool {
	return deletesUndisturbed(variant) && (len(variant.Expect.Exit) == 0 || slices.Equal(variant.Expect.Exit, []int{0}))
}

// requireBlockedOrDone is for a deletion that may lack some evidence.
func (w *world) requireBlockedOrDone(p *process, before string) {
	verdict := w.Judge(cloudsim.Outcome{ExitCode: p.exitCode(), OutputUnseen: true})
	story := fmt.Sprintf("%s\n%s%s", verdict, before, p.output())
	require.Empty(w.t, slices.Concat(verdict.Lost, verdict.Mishandled, verdict.Unknown), story)
	// A volume's reclaim policy goes with its cluster. It then stays, and is listed.
	left := slices.DeleteFunc(slices.Clone(verdict.Left), func(thing string) bool {
		return strings.Contains(thing, "/volumes/") && strings.Contains(p.output(), strings.Fields(thing)[1])
	})
	// With --ignore-not-found, 4 is a success too.
	require.True(w.t, verdict.ExitCode == 3 || len(left) == 0 && slices.Contains([]int{0, 4}, verdict.ExitCode), story)
	if !verdict.Passed() {
		w.t.Log("not as if undisturbed:", story)
	}
}

func (w *world) cancelAll() {
	for _, id := range deletionID.FindAllString(w.run(0, "list").stdout.String(), -1) {
		w.start("cancel", id).exitCode() // it may have ended
	}
}

var deletionID = regexp.MustCompile(`(?m)^\S+/\S+`)
