// Command load measures decom serve at scale, against the simulator at real
// durations. It needs Linux. See docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
)

type settings struct {
	decom, calls               string
	scale                      float64
	deletions, accounts, nodes int
	volumes                    int
	api, rest                  bool
}

func main() {
	var s settings
	flag.StringVar(&s.decom, "decom", "bin/decom", "the binary to measure")
	flag.StringVar(&s.calls, "calls", "", "write the calls of the account that ends last, with their times, to this `file`")
	flag.Float64Var(&s.scale, "scale", 1, "real seconds for each simulated one")
	flag.IntVar(&s.deletions, "deletions", 1000, "fleet: how many clusters go at once")
	flag.IntVar(&s.accounts, "accounts", 20, "fleet: how many accounts they are in")
	flag.IntVar(&s.nodes, "nodes", 1000, "large: nodes, each with 30 pods and 9 other resources")
	flag.IntVar(&s.volumes, "volumes", 0, "large: this many volumes more")
	flag.BoolVar(&s.api, "api", false, "delete nothing, and time each REST call about the first cluster")
	flag.BoolVar(&s.rest, "rest", false, "ask for the status over REST, not as the command does")
	flag.Parse()
	// The simulator shares the processors with what it measures, and has memory to spare.
	debug.SetGCPercent(400)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := errors.New("usage: load [flags] fleet|large")
	switch flag.Arg(0) {
	case "fleet":
		err = measure(ctx, s, fleet(s))
	case "large":
		err = measure(ctx, s, large(s))
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "load:", err)
		os.Exit(1)
	}
}
