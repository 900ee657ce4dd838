package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/decom-project/decom/internal/cloudsim"
)

var (
	denialSeed  = flag.Uint64("denial-seed", 1, "how TestDeniedReadsDoNoHarm groups the permissions")
	denialShare = flag.Float64("denial-share", 0.002, "the share of its runs to play")
)

// Several permissions go in one run, since most matter to no one case.
const deniedAtOnce = 4

var (
	// This leaves out the policy simulator, which decom is meant to go on without.
	awsRead    = regexp.MustCompile(`\w+:(Describe|List|Get)\w+`)
	googleRead = regexp.MustCompile(`\w+\.\w+\.(get|list)\b`)
)

// A read that fails may stop a deletion. It must never hide a reason to keep
// something, let the command claim success, or keep the command from ending.
func TestDeniedReadsDoNoHarm(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(*denialSeed, 0))
	for _, scenario := range allScenarios(t) {
		for _, variant := range scenario.Variants {
			reads := awsRead.FindAllString(string(policy(t, "plan")), -1)
			if variant.Args[1] == "gke" || variant.Args[1] == "fleet-feature" {
				reads = googleRead.FindAllString(string(googleRole(t, "plan")), -1)
			}
			require.NotEmpty(t, reads)
			random.Shuffle(len(reads), func(i, j int) { reads[i], reads[j] = reads[j], reads[i] })
			for i, denied := range slices.Collect(slices.Chunk(reads, deniedAtOnce)) {
				if random.Float64() < *denialShare {
					t.Run(fmt.Sprint(scenario.Name, "/", variant.Name, "/", i), func(t *testing.T) {
						t.Parallel()
						newWorld(t, scenario.Name, cloudsim.Options{Variant: variant.Name, Deny: denied}).requireHarmless(denied)
					})
				}
			}
		}
	}
}

func (w *world) requireHarmless(denied []string) {
	ctx, cancel := context.WithTimeout(w.t.Context(), hang)
	defer cancel()
	var output buffer
	verdict, err := w.Run(ctx, append([]string{decom}, w.Args()...), &output)
	require.NoError(w.t, err, "without %s\n%s", denied, output.String())
	harmless := !verdict.FalseSuccess && len(slices.Concat(verdict.Lost, verdict.Mishandled, verdict.Unknown)) == 0
	require.True(w.t, harmless && ctx.Err() == nil, "without %s\n%s\n%s", denied, verdict, output.String())
}
