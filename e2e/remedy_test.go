package e2e

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/internal/cloudsim"
)

// The commands alone bring these to an end.
var settled = regexp.MustCompile(`^(foreign-import|foreign-stack|stranger-in-vpc|shared-role|read-denied|stack-holds-data|unclaimed-load-balancer|unread-volume)/default$`)

var remedyCases = flag.String("remedy-cases", "^capi-kept/stranger$", "more cases for TestEachBlockersCommandSettlesIt")

// People paste the command that a blocker shows, so it must lead on, and lose nothing.
func TestEachBlockersCommandSettlesIt(t *testing.T) {
	t.Parallel()
	for _, scenario := range allScenarios(t) {
		for _, variant := range scenario.Variants {
			name := scenario.Name + "/" + variant.Name
			blocks := variant.Args[0] == "delete" && len(variant.Faults) == 0 && slices.Contains(variant.Expect.Exit, 3)
			if !settled.MatchString(name) && (!blocks || !regexp.MustCompile(*remedyCases).MatchString(name)) {
				continue
			}
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, scenario.Name, cloudsim.Options{Variant: variant.Name})
				first := w.start(append(w.Args(), "-o", "json")...)
				last, commands := w.followCommands(first)
				verdict := w.Judge(cloudsim.Outcome{ExitCode: 3})
				// A case that expects nothing to go counts the cluster itself as lost.
				if !variant.Expect.Untouched || settled.MatchString(name) && scenario.Name != "foreign-stack" {
					assert.Empty(t, verdict.Lost)
				}
				if settled.MatchString(name) {
					w.expect(3, first)
					w.expect(0, last)
					assert.LessOrEqual(t, commands, 5)
					assert.Empty(t, verdict.Refused)
				}
			})
		}
	}
}

// followCommands runs the first command that has flags, until none is left.
func (w *world) followCommands(p *process) (last *process, commands int) {
	var followed []string
	for p.exitCode() == 3 {
		blockers := w.deletion(p).GetBlockers()
		for _, blocker := range blockers {
			require.NotContains(w.t, followed, blocker.GetMessage(), "its command did not settle it")
			require.False(w.t, len(followed) > 0 && strings.Contains(blocker.GetMessage(), "named by --keep"), "a dead end: %s", blocker.GetMessage())
		}
		first := slices.IndexFunc(blockers, func(b *pb.Blocker) bool { return len(b.GetFlags()) > 0 })
		if first < 0 {
			break
		}
		followed = append(followed, blockers[first].GetMessage())
		p = w.start(append(strings.Fields(blockers[first].GetCommand())[1:], "--yes", "-o", "json")...)
	}
	return p, len(followed)
}
