package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/internal/cloudsim" //nolint:depguard // this is no part of decom
)

const (
	parallelCreates = 16
	// A run that is this far over its floor has stalled.
	patience = 25 * time.Minute
)

// run is one measurement.
type run struct {
	clouds *clouds
	server *server
	rest   bool
	// began is when the first deletion was asked for. All are timed from then.
	began               time.Time
	ids                 []string
	status, brief, list []time.Duration
	// unanswered counts those of them that failed, by error.
	unanswered map[string]int
}

func measure(ctx context.Context, s settings, accounts []account) (err error) {
	r := &run{rest: s.rest, unanswered: map[string]int{}}
	if r.clouds, err = startClouds(accounts, s.scale); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.clouds.Close()) }()
	if r.server, err = startServer(ctx, s.decom, r.clouds, accounts); err != nil {
		return err
	}
	defer r.server.stop()
	if s.api {
		return r.server.timeCalls(ctx, accounts[0].requests[0])
	}
	if err := r.create(ctx, accounts); err != nil {
		return err
	}
	fmt.Printf("%d deletions accepted in %s\n", len(r.ids), time.Since(r.began).Round(time.Millisecond))
	watchErr := r.watch(ctx)
	// What has been measured is worth having after an interrupt too.
	return errors.Join(watchErr, writeCalls(s.calls, r.began, r.clouds.sims), r.report(context.WithoutCancel(ctx)))
}

func (r *run) create(ctx context.Context, accounts []account) error {
	var requests []*pb.Request
	for _, a := range accounts {
		requests = append(requests, a.requests...)
	}
	rand.Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
	r.began, r.ids = time.Now(), make([]string, len(requests))
	var group errgroup.Group
	group.SetLimit(parallelCreates)
	for i, request := range requests {
		group.Go(func() error {
			created, err := r.server.Create(ctx, &pb.CreateRequest{Request: request})
			r.ids[i] = created.GetId()
			return err
		})
	}
	return group.Wait()
}

// watch asks for some deletion's status, in full and in brief, and for a page of the list, each once a second until none is open.
func (r *run) watch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var asking sync.WaitGroup
	var mu sync.Mutex
	done := make(chan struct{})
	finish := sync.OnceFunc(func() { close(done) })
	// A slow answer delays no later question, so it cannot hide how many would have been slow.
	ask := func(times *[]time.Duration, call func() error) {
		asking.Go(func() {
			// At a random moment of the second, so that the questions do not queue behind each other every time.
			time.Sleep(rand.N(time.Second))
			began := time.Now()
			err := call()
			took := time.Since(began)
			mu.Lock()
			defer mu.Unlock()
			if *times = append(*times, took); err != nil {
				r.unanswered[err.Error()]++
			}
		})
	}
	for tick := time.Tick(time.Second); ; {
		select {
		case <-tick:
		case <-done:
			asking.Wait()
			return nil
		case <-ctx.Done():
			asking.Wait()
			return ctx.Err()
		}
		for times, brief := range map[*[]time.Duration]bool{&r.status: false, &r.brief: true} {
			ask(times, func() error { return r.askStatus(ctx, r.ids[rand.N(len(r.ids))], brief) })
		}
		ask(&r.list, func() error {
			page, err := r.server.List(ctx, &pb.ListRequest{Open: true})
			if err == nil && len(page.GetDeletions())+len(page.GetNextPageToken()) == 0 {
				finish()
			}
			return err
		})
	}
}

func (r *run) askStatus(ctx context.Context, id string, brief bool) (err error) {
	switch {
	case !r.rest:
		_, err = r.server.Get(ctx, &pb.GetRequest{Id: id, Brief: brief})
	case brief:
		_, err = r.server.rest(ctx, http.MethodGet, "/v1/deletions/"+id+"?brief=true", "")
	default:
		_, err = r.server.rest(ctx, http.MethodGet, "/v1/deletions/"+id, "")
	}
	return err
}

func (r *run) report(ctx context.Context) (failures error) {
	var floor time.Duration
	var calls []cloudsim.Call
	var failed int
	use := map[string]float64{}
	for _, sim := range r.clouds.sims {
		verdict := sim.Judge(cloudsim.Outcome{})
		if floor = verdict.Floor; !verdict.Passed() {
			failed++
			failures = fmt.Errorf("the verdict fails in %d accounts, such as:\n%s", failed, strings.Join(problems(verdict), "\n"))
		}
		calls = append(calls, sim.Calls()...)
		for action, share := range sim.RateUse() {
			use[action] = max(use[action], share)
		}
	}
	printCalls(calls, use)
	fmt.Println("status:", spread(r.status))
	fmt.Println("brief: ", spread(r.brief))
	fmt.Println("list:  ", spread(r.list))
	for failure, times := range r.unanswered {
		fmt.Printf("failed %d times: %s\n", times, failure)
	}
	memory, err := r.server.peakMemory()
	if err != nil {
		return errors.Join(failures, err)
	}
	fmt.Printf("peak memory: %d MiB\n", memory)
	failures = errors.Join(failures, r.reportDeletions(ctx, floor))
	fmt.Println("server's processor time:", r.server.stop().Round(time.Second))
	printTrouble(r.server.log.String())
	return failures
}

// problems leaves it to reportDeletions to say whether decom claimed success.
func problems(verdict cloudsim.Verdict) []string {
	verdict.FalseSuccess = false
	return verdict.Problems()
}

func (r *run) reportDeletions(ctx context.Context, floor time.Duration) error {
	var took []time.Duration
	var last *pb.Deletion
	for _, id := range r.ids {
		got, err := r.server.Get(ctx, &pb.GetRequest{Id: id})
		if err != nil {
			return err
		}
		d := got.GetDeletion()
		if d.GetState() != pb.State_STATE_DELETED {
			return fmt.Errorf("%s is %s after %s: %s %v", id, d.GetState().Name(), time.Since(r.began).Round(time.Second), d.GetMessage(), d.GetBlockers())
		}
		took = append(took, d.GetEndedAt().AsTime().Sub(r.began))
		if d.GetEndedAt().AsTime().After(last.GetEndedAt().AsTime()) {
			last = d
		}
	}
	fmt.Printf("deletions: %s; floor %s; slowest %.2fx\n", spread(took), floor, float64(slices.Max(took))/float64(floor))
	runs, events, bytes, err := r.server.history(ctx, last.GetId())
	fmt.Printf("the slowest: %d resources; %d events and %d KiB of history, in %d runs\n", len(last.GetResources()), events, bytes>>10, runs)
	return err
}
