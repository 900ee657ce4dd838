package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"
	"pgregory.net/rapid"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

var kinds = []plan.Kind{
	{Name: "lift", Activity: "Lift"},
	{Name: "drain", Activity: "Drain", Before: []string{"stack"}},
	{Name: "cluster", Activity: "DeleteCluster", Rescan: true, Vital: true, Typical: 140 * time.Second},
	{Name: "stack", Activity: "DeleteStack", Rescan: true, Typical: 10 * time.Second},
	{Name: "nodes", Activity: "DeleteNodes", Rescan: true, Before: []string{"cluster"}, Typical: 200 * time.Second},
	{Name: "profile", Activity: "DeleteProfile", Serial: true, Before: []string{"cluster"}, Typical: 120 * time.Second},
	{Name: "group", Activity: "DeleteGroup"},
	{Name: "interface", Activity: "DeleteInterface", MayHold: []string{"group", "network"}},
	{Name: "network", Activity: "DeleteNetwork"},
	{Name: "disk", Activity: "DeleteDisk"},
	{Name: "check", Gate: true},
}

type trait func(*pb.Resource)

// owned is a resource whose key and id are its name, and whose kind is that name less any digit.
func owned(name string, traits ...trait) *pb.Resource {
	r := &pb.Resource{Key: name, Id: name, Kind: strings.TrimRight(name, "0123456789"), Evidence: &pb.Evidence{}, Claim: &pb.Claim{}}
	for _, set := range traits {
		set(r)
	}
	return r
}

func holds(keys ...string) trait   { return func(r *pb.Resource) { r.Claim.Holds = keys } }
func inStack(r *pb.Resource)       { r.Parent = "stack" }
func preparesStack(r *pb.Resource) { r.Claim.Prepares = "stack" }
func gone(r *pb.Resource)          { r.Status = pb.Status_STATUS_GONE }
func foreign(r *pb.Resource)       { r.Evidence, r.Claim.Bystander = nil, true }
func data(r *pb.Resource)          { r.Claim.Data = true }
func expendable(r *pb.Resource)    { r.Claim.Data, r.Claim.Expendable = true, true }
func target(r *pb.Resource)        { r.Claim.Target, r.Claim.Separable = true, true }

// cluster is the usual shape: a stack with the control plane and its network, and nodes.
func cluster(more ...*pb.Resource) []*pb.Resource {
	return append([]*pb.Resource{
		owned("stack"), owned("lift", preparesStack), owned("network", inStack),
		owned("cluster", inStack, target, holds("network")), owned("nodes", holds("cluster")),
	}, more...)
}

func build(resources []*pb.Resource, options *pb.Options, unread ...string) plan.Plan {
	for _, r := range resources {
		plan.Vouch(r, options)
	}
	return plan.Build(plan.Input{Kinds: kinds, Resources: resources, Options: options, Unread: unread})
}

// order spells steps as "what<after,after".
func order(p plan.Plan) []string {
	var steps []string
	for _, step := range p.Steps {
		steps = append(steps, strings.TrimSuffix(strings.Join(step.GetResources(), ",")+"<"+strings.Join(step.GetAfter(), ","), "<"))
	}
	return steps
}

func withFate(p plan.Plan, fate pb.Fate) []string {
	var keys []string
	for _, r := range p.Resources {
		if r.GetFate() == fate {
			keys = append(keys, r.GetKey())
		}
	}
	return keys
}

func TestBuild(t *testing.T) {
	keep := func(ids ...string) *pb.Options { return &pb.Options{Keep: ids} }
	for name, c := range map[string]struct {
		resources []*pb.Resource
		options   *pb.Options
		unread    []string
		steps     []string
		kept      []string
		blocker   string
		stops     bool
	}{
		"a stack takes its members, and its protection is lifted last": {
			resources: cluster(owned("interface9", foreign)),
			steps:     []string{"lift<nodes", "nodes", "stack<lift,nodes"},
		},
		"like resources share a step, and the target goes last": {
			resources: cluster(owned("group1"), owned("group2"), owned("group3"), owned("interface", holds("group3"))),
			steps:     []string{"group1,group2", "group3<interface", "interface", "lift<group1,group2,group3,interface,nodes", "nodes", "stack<group1,group2,group3,interface,lift,nodes"},
		},
		"a stranger keeps the network and its protection, but not the cluster": {
			resources: cluster(owned("interface", foreign, holds("network"))),
			steps:     []string{"cluster<nodes", "nodes"},
			blocker:   "network network is in use by interface interface",
		},
		"keeping the stranger settles that": {
			resources: cluster(owned("interface", foreign, holds("network"))), options: keep("interface"),
			steps: []string{"cluster<nodes", "nodes"}, kept: []string{"interface", "network", "stack"},
		},
		"including it does too": {
			resources: cluster(owned("interface", foreign, holds("network"))), options: &pb.Options{Include: []string{"interface"}},
			steps: []string{"interface", "lift<interface,nodes", "nodes", "stack<interface,lift,nodes"},
		},
		"a circle through a stack is broken by going around it": {
			resources: []*pb.Resource{
				owned("stack"), owned("network", inStack), owned("group", holds("network")), owned("cluster", inStack, target, holds("group")),
			},
			steps: []string{"cluster", "group<cluster", "stack<cluster,group"},
		},
		"a stack whose own drain is done waits for no other's": {
			resources: []*pb.Resource{
				owned("stack"), owned("drain", preparesStack, gone), owned("stack2"),
				owned("nodes"), owned("drain2", func(r *pb.Resource) { r.Claim.Prepares = "nodes" }),
			},
			steps: []string{"drain2", "nodes<drain2", "stack", "stack2<drain2"},
		},
		"any other circle blocks": {
			resources: []*pb.Resource{owned("group1", holds("group2")), owned("group2", holds("group1"))},
			blocker:   "use each other",
		},
		"an unread kind holds what it might use": {
			resources: cluster(), unread: []string{"interface"},
			steps: []string{"cluster<nodes", "nodes"},
		},
		"an unread vital kind holds everything": {resources: cluster(), unread: []string{"cluster"}},
		"so does an unread gate":                {resources: cluster(), unread: []string{"check"}},
		"data stays": {
			resources: []*pb.Resource{owned("disk1", data), owned("disk2", expendable)},
			steps:     []string{"disk2"}, kept: []string{"disk1"},
		},
		"no approval covers data that came later": {
			resources: []*pb.Resource{owned("disk", expendable, func(r *pb.Resource) { r.Claim.Late = true })},
			kept:      []string{"disk"},
		},
		"data blocks the parent that would take it": {
			resources: cluster(owned("disk", inStack, data)),
			steps:     []string{"cluster<nodes", "nodes"}, blocker: "may hold data",
		},
		"keeping the nodes would keep the cluster": {
			resources: cluster(), options: keep("nodes"),
			kept: []string{"cluster", "network", "nodes", "stack"}, blocker: "what you asked to delete", stops: true,
		},
		"a keep that names nothing stops everything, even beside an unread kind": {
			resources: []*pb.Resource{owned("disk")}, options: keep("dsik"), unread: []string{"interface"},
			steps: []string{"disk"}, blocker: "--keep dsik names nothing", stops: true,
		},
		"marks alone need the leftovers option": {
			resources: []*pb.Resource{owned("group", func(r *pb.Resource) { r.Claim.Unanchored = true })},
			blocker:   "only tags link", stops: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := build(c.resources, c.options, c.unread...)
			assert.ElementsMatch(t, c.steps, order(p))
			assert.ElementsMatch(t, c.kept, withFate(p, pb.Fate_FATE_KEEP))
			assert.Equal(t, c.stops, plan.StopsEverything(p.Blockers))
			if c.blocker == "" {
				assert.Empty(t, p.Blockers)
			} else {
				require.Len(t, p.Blockers, 1)
				assert.Contains(t, p.Blockers[0].GetMessage(), c.blocker)
			}
		})
	}
}

func TestTimeLeftFollowsTheLongestChain(t *testing.T) {
	p := build(cluster(owned("profile1"), owned("profile2")), nil)
	byKey := map[string]*pb.Resource{}
	for _, r := range p.Resources {
		byKey[r.GetKey()] = r
	}
	now := time.Now()
	assert.Equal(t, (2*120+140)*time.Second, plan.TimeLeft(p.Steps, byKey, now))

	byKey["profile1"].Status, byKey["profile2"].Status = pb.Status_STATUS_GONE, pb.Status_STATUS_GONE
	byKey["nodes"].StartedAt = timestamppb.New(now.Add(-150 * time.Second))
	assert.Equal(t, (50+140)*time.Second, plan.TimeLeft(p.Steps, byKey, now))
}

// Whatever the graph, running the steps takes nothing that is foreign, kept or
// data, nothing while its user remains, and either everything else or says why not.
func TestNoGraphLosesAnything(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		resources, options := randomGraph(t)
		p := build(resources, options)
		if plan.StopsEverything(p.Blockers) {
			return
		}
		byKey := map[string]*pb.Resource{}
		for _, r := range resources {
			byKey[r.GetKey()] = r
		}
		gone := map[string]bool{}
		var take func(key string) []string
		take = func(key string) []string {
			taken := []string{key}
			for _, part := range resources {
				if part.GetParent() == key && part.GetEvidence() != nil && !gone[part.GetKey()] {
					taken = append(taken, take(part.GetKey())...)
				}
			}
			return taken
		}
		for pending := slices.Clone(p.Steps); len(pending) > 0; {
			i := slices.IndexFunc(pending, func(step *pb.Step) bool {
				return !slices.ContainsFunc(step.GetAfter(), func(key string) bool { return !gone[key] })
			})
			require.GreaterOrEqual(t, i, 0, "steps that can never start: %v", pending)
			for _, key := range pending[i].GetResources() {
				taken := take(key)
				for _, key := range taken {
					r := byKey[key]
					require.True(t, r.GetEvidence() != nil && !r.GetClaim().GetData() && !slices.Contains(options.GetKeep(), key), "took %s", key)
					for _, user := range resources {
						uses := slices.Contains(user.GetClaim().GetHolds(), key)
						require.False(t, uses && !gone[user.GetKey()] && !slices.Contains(taken, user.GetKey()), "took %s from under %s", key, user.GetKey())
					}
				}
				for _, key := range taken {
					gone[key] = true
				}
			}
			pending = slices.Delete(pending, i, i+1)
		}
		for _, r := range p.Resources {
			require.True(t, !plan.Doomed(r) || gone[r.GetKey()] || len(p.Blockers) > 0, "%s is left with no blocker", r.GetKey())
		}
	})
}

func randomGraph(t *rapid.T) ([]*pb.Resource, *pb.Options) {
	var resources []*pb.Resource
	options := &pb.Options{}
	oneIn := func(n int, what string) bool { return rapid.IntRange(1, n).Draw(t, what) == n }
	for i := range rapid.IntRange(1, 12).Draw(t, "size") {
		r := owned(fmt.Sprint(rapid.SampledFrom(kinds[1:]).Draw(t, "kind").Name, i))
		if i > 0 && oneIn(3, "part") {
			r.Parent, r.Claim.Separable = rapid.SampledFrom(resources).Draw(t, "parent").GetKey(), oneIn(2, "separable")
		} else if oneIn(4, "foreign") {
			foreign(r)
		}
		r.Claim.Data = r.GetEvidence() != nil && oneIn(8, "data")
		if oneIn(10, "kept") {
			options.Keep = append(options.Keep, r.GetKey())
		}
		resources = append(resources, r)
	}
	for range rapid.IntRange(0, 10).Draw(t, "edges") {
		user := rapid.SampledFrom(resources).Draw(t, "user")
		user.Claim.Holds = append(user.Claim.Holds, rapid.SampledFrom(resources).Draw(t, "used").GetKey())
	}
	return resources, options
}

func BenchmarkBuild(b *testing.B) {
	for _, size := range []int{100, 1_000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			resources := cluster()
			for i := range size / 2 {
				group := fmt.Sprint("group", i)
				resources = append(resources, owned(group, holds("network")), owned(fmt.Sprint("interface", i), holds(group, "network")))
			}
			for b.Loop() {
				build(resources, nil)
			}
		})
	}
}

func TestASubjectDoesNotWaitForAPreparationThatOverlaps(t *testing.T) {
	steps := func(overlaps bool) []string {
		drain := owned("lift2", holds("group"), func(r *pb.Resource) { r.Claim.Prepares, r.Claim.Overlaps = "nodes", overlaps })
		return order(build([]*pb.Resource{owned("nodes"), owned("group"), drain}, nil))
	}
	require.Equal(t, []string{"group<lift2", "lift2", "nodes<lift2"}, steps(false))
	require.Equal(t, []string{"group<lift2", "lift2", "nodes"}, steps(true))
}

func TestAPartWhoseParentCouldNotBeReadIsNotCalledUndeletable(t *testing.T) {
	assert.NotEmpty(t, build([]*pb.Resource{owned("member", inStack)}, nil).Blockers)
	blind := build([]*pb.Resource{owned("member", inStack)}, nil, "cluster")
	assert.Empty(t, blind.Blockers)
	assert.Empty(t, blind.Steps)
}
