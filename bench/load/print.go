package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/decom-project/decom/internal/cloudsim" //nolint:depguard // this is no part of decom
)

const busiestShown = 12

func spread(times []time.Duration) string {
	if len(times) == 0 {
		return "none"
	}
	slices.Sort(times)
	at := func(percent int) time.Duration { return times[(len(times)*percent+99)/100-1].Round(time.Millisecond) }
	return fmt.Sprintf("%d, least %s, median %s, p90 %s, p99 %s, most %s", len(times), times[0].Round(time.Millisecond), at(50), at(90), at(99), at(100))
}

func printCalls(calls []cloudsim.Call, use map[string]float64) {
	counts := map[string]int{}
	for _, call := range calls {
		counts[call.Service+":"+call.Action]++
	}
	actions := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	for _, action := range actions[:min(len(actions), busiestShown)] {
		fmt.Printf("  %7d %-45s %3.0f%% of its rate limit\n", counts[action], action, 100*use[action])
	}
	// Some limits are shared by several actions.
	var most float64
	for _, share := range use {
		most = max(most, share)
	}
	fmt.Printf("calls: %d, at most %.0f%% of any rate limit\n", len(calls), 100*most)
}

func writeCalls(file string, began time.Time, sims []*cloudsim.Sim) error {
	if file == "" {
		return nil
	}
	var calls []cloudsim.Call
	for _, sim := range sims {
		if its := sim.Calls(); len(calls) == 0 || len(its) > 0 && its[len(its)-1].Time.After(calls[len(calls)-1].Time) {
			calls = its
		}
	}
	var text []byte
	for _, call := range calls {
		text = fmt.Appendf(text, "%8.2f %s\n", call.Time.Sub(began).Seconds(), call)
	}
	return os.WriteFile(file, text, 0o600)
}

// printTrouble counts the warnings and errors in the server's log.
func printTrouble(log string) {
	counts := map[string]int{}
	for line := range strings.Lines(log) {
		var entry struct {
			Level   string `json:"level"`
			Message string `json:"msg"`
		}
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Level != "info" {
			counts[entry.Level+": "+entry.Message]++
		}
	}
	for _, entry := range slices.Sorted(maps.Keys(counts)) {
		fmt.Printf("logged %d times, %.150s\n", counts[entry], entry)
	}
}
