package activities

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/decom-project/decom/api/decom/v1"
)

// cloud is a service whose deletes take a fixed time. The tests run on a fake clock.
type cloud struct {
	Target
	takes, answersIn time.Duration
	// busy are the keys that it always refuses.
	busy      []string
	protected func(key string) bool
	// refuse, lie and guard change how it answers.
	refuse func(asks int) error
	lie    func(since time.Duration) (Sightings, error)
	guard  error
	// crowd is how many activities run beside this one.
	crowd int64
	slack time.Duration

	mu      sync.Mutex
	began   time.Time
	askedAt map[string]time.Time
	asks    int
	polls   int
	signals []*pb.StepReport
}

func (c *cloud) Classify(err error) *Error { return &Error{Message: err.Error()} }

func (c *cloud) observe(_ context.Context, resources []*pb.Resource) (Sightings, error) {
	c.polls++
	if c.lie != nil {
		if sightings, err := c.lie(time.Since(c.began)); sightings != nil || err != nil {
			return sightings, err
		}
	}
	sightings := Sightings{}
	for _, r := range resources {
		if at, asked := c.askedAt[r.GetKey()]; !asked {
			sightings[r.GetKey()] = Sighting{Protected: c.protected != nil && c.protected(r.GetKey())}
		} else if time.Since(at) < c.takes {
			sightings[r.GetKey()] = Sighting{Busy: "the cloud"}
		}
	}
	return sightings, nil
}

func (c *cloud) delete(_ context.Context, r *pb.Resource) error {
	time.Sleep(c.answersIn)
	if slices.Contains(c.busy, r.GetKey()) {
		return &Error{Class: Wait, Message: "it is busy"}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.asks++; c.refuse != nil {
		if err := c.refuse(c.asks); err != nil {
			return err
		}
	}
	c.askedAt[r.GetKey()] = time.Now()
	return nil
}

// run deletes resources with these keys, and returns the report and the time that it took.
func (c *cloud) run(t *testing.T, kind Kind, keys ...string) (report *pb.StepReport, took time.Duration) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		c.began, c.askedAt = time.Now(), map[string]time.Time{}
		kind.Observe, kind.Delete, kind.Patience = c.observe, c.delete, time.Hour
		in := &pb.StepInput{Slack: durationpb.New(c.slack)}
		for _, key := range keys {
			in.Resources = append(in.Resources, &pb.Resource{Key: key, Id: key})
		}
		session := &Session{Guard: func(context.Context) error { return c.guard }}
		var a Activities
		a.running.Store(c.crowd)
		ctx, cancel := context.WithTimeout(t.Context(), 5*kind.Patience)
		defer cancel()
		var err error
		report, err = newRunner(c, session, kind, in, func(_ context.Context, news *pb.StepReport) error {
			c.signals = append(c.signals, news)
			return nil
		}).run(a.paced(ctx, in.GetSlack()), func() {})
		require.NoError(t, err)
		took = time.Since(c.began)
	})
	return report, took
}

func always(err error) func(int) error { return func(int) error { return err } }

func requireBlocked(t *testing.T, report *pb.StepReport, says string) {
	t.Helper()
	require.Empty(t, report.GetGone())
	require.Len(t, report.GetBlockers(), 1)
	require.Contains(t, report.GetBlockers()[0].GetMessage(), says)
}

func TestALongWaitCostsLittleTimeAndNoHistory(t *testing.T) {
	for _, takes := range []time.Duration{0, 20 * time.Second, 257 * time.Second, 50 * time.Minute} {
		c := &cloud{takes: takes, crowd: 1000, slack: time.Hour}
		report, took := c.run(t, Kind{}, "a")
		assert.Equal(t, []string{"a"}, report.GetGone())
		assert.InDelta(t, takes.Seconds(), took.Seconds(), max(takes/20, usualPoll).Seconds())
		assert.Equal(t, 1, c.asks)
		assert.LessOrEqual(t, len(c.signals), 1)
		assert.Less(t, c.polls, 100+int(takes/(10*time.Second)))
	}
}

func TestACrowdDelaysLeastTheStepThatItsDeletionWaitsFor(t *testing.T) {
	for takes := 257 * time.Second; takes < 267*time.Second; takes += time.Second {
		_, took := (&cloud{takes: takes, crowd: 1000}).run(t, Kind{}, "a")
		assert.LessOrEqual(t, took, takes+criticalPoll)
	}
}

func TestALoneStepNoticesTheEndWithinTwoSeconds(t *testing.T) {
	for takes := 250 * time.Second; takes < 260*time.Second; takes += time.Second {
		_, took := (&cloud{takes: takes}).run(t, Kind{}, "a")
		assert.InDelta(t, takes.Seconds(), took.Seconds(), 2)
	}
}

func TestABatchIsOneCallAndItsFailureIsNobodysAnswer(t *testing.T) {
	c, batches := &cloud{}, 0
	kind := Kind{Batch: 3, DeleteMany: func(_ context.Context, batch []*pb.Resource) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if batches++; batch[0].GetKey() == "d" {
			return &Error{Class: Gone, Message: "one of them has gone"}
		}
		for _, r := range batch {
			c.askedAt[r.GetKey()] = time.Now()
		}
		return nil
	}}
	keys := []string{"a", "b", "c", "d", "e", "f", "g"}
	report, _ := c.run(t, kind, keys...)
	assert.Equal(t, keys, report.GetGone())
	assert.Len(t, c.askedAt, len(keys))
	assert.Equal(t, 2, batches)
	assert.Equal(t, 4, c.asks, "the failed batch of three, and the odd one")
}

func manyKeys(count int) (keys []string) {
	for i := range count {
		keys = append(keys, strconv.Itoa(i))
	}
	return keys
}

func TestTheLastOfManyDeletesRestsOnAFreshLook(t *testing.T) {
	// Asking for them all takes longer than the kind's patience.
	keys := manyKeys(8000)
	last := keys[len(keys)-1]
	c := &cloud{answersIn: 10 * time.Second}
	c.protected = func(key string) bool { return key == last && time.Since(c.began) > time.Minute }
	report, _ := c.run(t, Kind{}, keys...)
	assert.NotContains(t, c.askedAt, last)
	assert.Len(t, report.GetGone(), len(keys)-1)
	require.Len(t, report.GetBlockers(), 1)
	assert.Contains(t, report.GetBlockers()[0].GetMessage(), "decom-protect")
}

func TestRefusalsDoNotTakeUpEveryRound(t *testing.T) {
	keys := manyKeys(200)
	c := &cloud{answersIn: 10 * time.Second, busy: keys[:100]}
	report, _ := c.run(t, Kind{}, keys...)
	assert.Equal(t, keys[100:], report.GetGone())
}

func TestSlowLooksAreMadeLessOften(t *testing.T) {
	c := &cloud{takes: time.Hour / 2, lie: func(time.Duration) (Sightings, error) {
		time.Sleep(time.Second)
		return nil, nil
	}}
	c.run(t, Kind{}, "a")
	assert.Less(t, c.polls, 100+int(c.takes/(10*time.Second)))
}

func TestAWaitThatAsksForAScanGetsOne(t *testing.T) {
	c := &cloud{refuse: func(asks int) error {
		if asks > 20 {
			return nil
		}
		return &Error{Class: Wait, Message: "its pods", Rescan: asks > 5}
	}}
	c.run(t, Kind{}, "a")
	require.Len(t, c.signals, 2)
	assert.False(t, c.signals[0].GetRescan())
	assert.True(t, c.signals[1].GetRescan())
}

func TestADeletionThatFreesOthersAsksForOneScan(t *testing.T) {
	c := &cloud{takes: time.Minute}
	c.lie = func(since time.Duration) (Sightings, error) {
		if c.asks > 0 && since < c.takes {
			return Sightings{"a": {Busy: "the cloud", Frees: true}}, nil
		}
		return nil, nil
	}
	c.run(t, Kind{}, "a")
	require.Len(t, c.signals, 1)
	assert.True(t, c.signals[0].GetRescan())
}

func TestOnlyACrowdPutsOffAScanOrSparesIt(t *testing.T) {
	for _, c := range []struct {
		crowd                 int64
		leavesNothing, rescan bool
	}{{1, true, true}, {1000, false, true}, {1000, true, false}} {
		kind := Kind{Rescan: true, LeavesNothing: func(*pb.Resource) bool { return c.leavesNothing }}
		report, _ := (&cloud{crowd: c.crowd}).run(t, kind, "a")
		assert.Equal(t, c.rescan, report.GetRescan(), "%+v", c)
		assert.Equal(t, c.rescan && c.crowd > 1, report.GetRescanMayWait(), "%+v", c)
	}
}

func TestACrowdDoesNotDelayARequestForAScan(t *testing.T) {
	c := &cloud{crowd: 1000, refuse: always(HeldBy("eni-1", "held by eni-1"))}
	_, took := c.run(t, Kind{}, "a")
	require.Less(t, took, longestWatchGap)
	assert.True(t, slices.ContainsFunc(c.signals, (*pb.StepReport).GetRescan))
}

func TestSerialKindsGoOneAtATime(t *testing.T) {
	c := &cloud{takes: time.Minute}
	report, _ := c.run(t, Kind{Serial: true}, "a", "b", "c")
	assert.Len(t, report.GetGone(), 3)
	assert.GreaterOrEqual(t, c.askedAt["b"].Sub(c.askedAt["a"]), c.takes)
	assert.GreaterOrEqual(t, c.askedAt["c"].Sub(c.askedAt["b"]), c.takes)
}

func TestOnlyAnErrorFreeReadSaysGone(t *testing.T) {
	for _, err := range []error{errors.New("unforeseen"), &Error{Class: Gone, Message: "not found"}, Waiting("throttled")} {
		c := &cloud{lie: func(time.Duration) (Sightings, error) { return nil, err }}
		report, _ := c.run(t, Kind{}, "a")
		requireBlocked(t, report, err.Error())
	}
	report, _ := (&cloud{refuse: always(&Error{Class: Gone})}).run(t, Kind{}, "a")
	requireBlocked(t, report, "acted on none")
}

func TestAStaleReadCausesNoSecondDelete(t *testing.T) {
	c := &cloud{takes: time.Minute, lie: func(since time.Duration) (Sightings, error) {
		if since < 3*time.Second {
			return Sightings{"a": {Failure: "an earlier try"}}, nil
		}
		return nil, nil
	}}
	report, _ := c.run(t, Kind{}, "a")
	assert.Equal(t, []string{"a"}, report.GetGone())
	assert.Equal(t, 1, c.asks)
}

func TestAFailedDeletionIsTriedOnce(t *testing.T) {
	c := &cloud{lie: func(time.Duration) (Sightings, error) { return Sightings{"a": {Failure: "a role is in use"}}, nil }}
	report, _ := c.run(t, Kind{}, "a")
	requireBlocked(t, report, "a role is in use")
	assert.Equal(t, 1, c.asks)
}

func TestAHolderAsksForAScanAndThenBlocks(t *testing.T) {
	c := &cloud{refuse: always(HeldBy("eni-1", "held by eni-1"))}
	report, took := c.run(t, Kind{}, "a")
	requireBlocked(t, report, "held by eni-1")
	assert.Equal(t, "the way to be clear (held by eni-1)", c.signals[0].GetDetails()["a"])
	assert.Less(t, took, time.Minute)
	assert.True(t, slices.ContainsFunc(c.signals, (*pb.StepReport).GetRescan))
}

func TestNoWaitBecomesAHang(t *testing.T) {
	report, _ := (&cloud{takes: 24 * time.Hour}).run(t, Kind{}, "a")
	requireBlocked(t, report, "after 1h0m0s, still waiting for the cloud")

	report, _ = (&cloud{takes: 24 * time.Hour}).run(t, Kind{Effort: TimeLimited}, "a")
	assert.Equal(t, []string{"a"}, report.GetGone())
	assert.Contains(t, report.GetDetails()["a"], "gave up")
}

func TestTheGuardComesBeforeAnyDelete(t *testing.T) {
	c := &cloud{guard: &Error{General: true, Message: "protected"}}
	report, _ := c.run(t, Kind{Effort: Optional}, "a")
	requireBlocked(t, report, "protected")
	assert.Zero(t, c.asks)
}
