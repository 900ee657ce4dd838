package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/decom-project/decom/internal/cloudsim"
)

var killSeeds = flag.Int("kill-seeds", 12, "how many seeded deletions TestKilledAtAnyMoment runs")

// Each deletion is killed up to four times. A moment is a number of calls to the
// cloud and then a delay, so that the kills spread over start-up, scans, steps
// and verification however fast the machine is.
func TestKilledAtAnyMoment(t *testing.T) {
	t.Parallel()
	scenarios := []string{"private-endpoint", "groups-in-use", "fargate", "plain", "no-stacks", "tagged-load-balancers"}
	for seed := range uint64(*killSeeds) {
		name := scenarios[seed%uint64(len(scenarios))]
		t.Run(fmt.Sprintf("%s/%d", name, seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			w := newWorld(t, name, cloudsim.Options{Seed: seed})
			for range 4 {
				calls := len(w.Calls()) + []int{0, 1, random.IntN(100), random.IntN(300)}[random.IntN(4)]
				p := w.start(w.Args()...)
				w.await("the moment", func() bool { return len(w.Calls()) >= calls || p.hasEnded() })
				time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
				if p.kill(); p.ProcessState.Exited() {
					w.judge(p)
				}
			}
			w.judge(w.start(w.Args()...))
		})
	}
}

// BenchmarkResume is the time from starting the same command after kill -9 to
// the deletion's first call to the cloud. The worst case matters more than the mean.
func BenchmarkResume(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 0))
	var worst, total time.Duration
	for b.Loop() {
		w := newWorld(b, "private-endpoint", cloudsim.Options{})
		p := w.start(w.Args()...)
		time.Sleep(time.Duration(random.IntN(3500)) * time.Millisecond)
		p.kill()
		before, began := len(w.Calls()), time.Now()
		p = w.start(w.Args()...)
		w.await("work", func() bool {
			return slices.ContainsFunc(w.Calls()[before:], func(call cloudsim.Call) bool {
				return call.Service != "sts" && call.Time.After(began.Add(30*time.Millisecond))
			})
		})
		worst, total = max(worst, time.Since(began)), total+time.Since(began)
		p.kill()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.Seconds()/float64(b.N), "mean-s")
	b.ReportMetric(worst.Seconds(), "worst-s")
}

func TestTwoTerminalsShareAStateFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "two-terminals", cloudsim.Options{Scale: 0.02})
	start := func(name string) *process {
		env, err := w.EnvFor(name)
		require.NoError(t, err)
		p := w.launch(w.command(env, "delete", "eks", name, "--region", "us-west-2", "--yes"))
		w.await(name+" to start", func() bool { return strings.Contains(p.output(), "node-group workers: ") })
		return p
	}
	first, second := start("shop"), start("blog")
	first.kill()
	second.kill()

	// Both deletions are open. Looking at them, with credentials that could delete either, resumes neither.
	time.Sleep(time.Second) // for calls that were on their way
	before := len(w.Calls())
	listed := w.run(0, "list").output()
	assert.Regexp(t, `eks/111122223333/us-west-2/shop +deleting \(paused\)`, listed)
	assert.Regexp(t, `eks/111122223333/us-west-2/blog +deleting \(paused\)`, listed)
	assert.Contains(t, w.run(0, "status", shopID).output(), "To resume: decom wait "+shopID)
	require.Len(t, w.Calls(), before)

	// The first hosts the server. When it is killed, the second takes over and finishes only its own.
	first, second = start("shop"), start("blog")
	first.kill()
	w.expect(0, second)
	assert.Regexp(t, `/shop +deleting`, w.run(0, "list").output())
	env, err := w.EnvFor("shop")
	require.NoError(t, err)
	w.expect(0, w.launch(w.command(env, shop("delete", "--yes")...)))

	w.require(cloudsim.Expectation{Gone: []string{"shop", "blog"}})
	for _, call := range w.Calls() {
		if call.Mutating {
			assert.True(t, strings.HasPrefix(call.Label, call.Principal+"/"), "%s called %s on %s", call.Principal, call.Action, call.Label)
		}
	}
}

func TestTheSameCommandTwiceAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "private-endpoint", cloudsim.Options{})
	first, second := w.start(w.Args()...), w.start(w.Args()...)
	w.expect(0, first)
	w.judge(second)
}

func TestARepeatLooksAfresh(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "no-stacks", cloudsim.Options{})
	w.judge(w.start(w.Args()...))
	for range 2 {
		before := len(w.Calls())
		assert.Contains(t, w.run(0, shop("delete")...).output(), "nothing was left to delete")
		assert.Greater(t, len(w.Calls()), before+10)
	}
}

func TestAFreshMachineKnowsThatTheStackWasDeleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "fargate", cloudsim.Options{})
	w.judge(w.start(w.Args()...))
	w.expect(0, w.launch(w.command(append(w.Env(), "DECOM_STATE_DIR="+t.TempDir()), w.Args()...)))
}
