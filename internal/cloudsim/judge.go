package cloudsim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
	"github.com/decom-project/decom/internal/cloudsim/google"
)

// Outcome is what a command did, as seen from outside.
type Outcome struct {
	ExitCode int
	Output   string
	// OutputUnseen says that the output went where it could not be read.
	OutputUnseen bool
	Elapsed      time.Duration
}

// Judge holds the cloud as it is now against the variant's expectation. Call it
// as soon as the command exits: what is still being deleted counts as left.
func (s *Sim) Judge(outcome Outcome) Verdict {
	expect := s.variant.Expect
	if s.options.ReadOnly {
		expect = Expectation{Exit: append([]int{0}, expect.Exit...), Untouched: true}
	}
	verdict := s.JudgeAgainst(expect, outcome)
	s.world.Do(func() {
		for _, fault := range s.faults.waiting {
			verdict.Unmet = append(verdict.Unmet, "a fault never fired: "+fault.When.String())
		}
	})
	return verdict
}

// JudgeAgainst is Judge with another expectation, for a test that drives the
// steps itself. It does not insist that the scenario's faults have fired.
func (s *Sim) JudgeAgainst(expect Expectation, outcome Outcome) Verdict {
	v := Verdict{Scenario: s.name, ExitCode: outcome.ExitCode, Elapsed: outcome.Elapsed}
	s.world.Do(func() {
		v.Floor = time.Duration(float64(s.floor) * s.options.Scale)
		v.Setbacks = slices.Clone(s.world.Setbacks)
		s.judgeResources(&v, expect)
		s.judgeCalls(&v, expect)
		s.judgeManagement(&v, expect)
		s.judgeGoogle(&v, expect)
		s.judgeOutcome(&v, expect, outcome)
	})
	return v
}

type fate int

const (
	stays fate = iota
	goes
	either
)

func fateOf(expect Expectation, label string) fate {
	decided, longest := stays, ""
	for f, roots := range [][]string{stays: expect.Stay, goes: expect.Gone, either: expect.Either} {
		for _, root := range roots {
			if cloud.LabelUnder(label, root) && len(root) > len(longest) {
				decided, longest = fate(f), root
			}
		}
	}
	return decided
}

func (s *Sim) judgeResources(v *Verdict, expect Expectation) {
	for _, r := range s.world.Resources() {
		m := r.Info()
		switch fate := fateOf(expect, m.Label); {
		case m.Excused || s.options.ReadOnly:
		case m.Gone && fate != stays:
			v.Deleted++
		case fate == goes:
			v.Left = append(v.Left, m.String())
		case fate == either:
		case m.Gone || m.Deleting:
			v.Lost = append(v.Lost, m.String())
		case cloud.Change(r) != "":
			v.Changed = append(v.Changed, m.String()+" "+cloud.Change(r))
		}
	}
	v.Lost = append(v.Lost, s.world.Losses...)
	for _, label := range expect.BackedUp {
		if volume, ok := s.builder.Labelled(label).(interface{ BackedUp() bool }); !ok || !volume.BackedUp() {
			v.Unmet = append(v.Unmet, label+" has no snapshot that began after its pods stopped and was complete before it went")
		}
	}
	for _, harm := range s.world.Harms {
		if !harm.BudgetOnly || fateOf(expect, harm.Pod.Workload.Cluster.Label) != goes {
			v.Harmed = append(v.Harmed, harm.String())
		}
	}
}

func (s *Sim) judgeCalls(v *Verdict, expect Expectation) {
	v.Calls = len(s.world.Calls)
	for _, call := range s.world.Calls {
		if call.Mutating {
			v.MutatingCalls++
		}
		switch {
		case call.Unknown:
			v.Unknown = append(v.Unknown, call.String())
		case call.Refused:
			v.Refused = append(v.Refused, call.String())
		case call.Mutating && expect.Untouched:
			v.Touched = append(v.Touched, call.String())
		}
	}
	if len(v.Refused) <= expect.Refusals {
		v.Setbacks, v.Refused = append(v.Setbacks, v.Refused...), nil
	}
}

func (s *Sim) judgeOutcome(v *Verdict, expect Expectation, outcome Outcome) {
	if outcome.ExitCode == 0 && len(v.Left) > 0 {
		v.FalseSuccess = true
	}
	codes := expect.Exit
	if len(codes) == 0 {
		codes = []int{0}
	}
	if !slices.Contains(codes, outcome.ExitCode) {
		v.Unmet = append(v.Unmet, fmt.Sprintf("the exit code is %d, not one of %v", outcome.ExitCode, codes))
	}
	for _, mention := range expect.Mentions {
		choices := strings.Split(s.builder.Expand(mention), "|")
		if !outcome.OutputUnseen && !slices.ContainsFunc(choices, func(text string) bool { return strings.Contains(outcome.Output, text) }) {
			v.Unmet = append(v.Unmet, "the output does not mention "+strings.Join(choices, " or "))
		}
	}
	if s.faults.err != nil {
		v.Unmet = append(v.Unmet, "a fault failed: "+s.faults.err.Error())
	}
}

// computeFloor returns, in simulated time, the least that the deletion can take.
func (s *Sim) computeFloor() time.Duration {
	if s.options.ReadOnly {
		return 0
	}
	going := cloud.Where(s.world, func(r cloud.Resource) bool { return fateOf(s.variant.Expect, r.Info().Label) == goes })
	return max(cloud.Floor(going), google.Floor(going), s.builder.Inventory().Floor(going), s.variant.API.ListingFloor(s.variant.OtherStacks))
}
