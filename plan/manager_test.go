package plan_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

func leftToManager(r *pb.Resource) { r.Claim.LeftTo = "handover" }

func prepares(key string) trait { return func(r *pb.Resource) { r.Claim.Prepares = key } }

// managed is nodes, a group and a network that a manager deletes, and a rule that it does not.
func managed(options *pb.Options, more ...*pb.Resource) plan.Plan {
	return plan.Build(plan.Input{
		Kinds: append(slices.Clone(kinds),
			plan.Kind{Name: "handover", Activity: "Hand"}, plan.Kind{Name: "rule", Activity: "Revoke"},
			plan.Kind{Name: "anchor", Activity: "Lift", Anchor: true},
			plan.Kind{Name: "drain", Activity: "Drain", UndoActivity: "Uncordon"}),
		Resources: append([]*pb.Resource{
			owned("handover"), owned("nodes", leftToManager, holds("group")), owned("drain", prepares("nodes")),
			owned("group", leftToManager, holds("network")), owned("rule", prepares("group")), owned("network", leftToManager),
		}, more...),
		Options: options,
	})
}

func TestAManagerGoesFirstAndItsWayIsClearedMeanwhile(t *testing.T) {
	p := managed(nil, owned("interface", holds("group")))
	assert.Empty(t, p.Blockers)
	assert.Equal(t, []string{
		"drain", "group<handover,interface,nodes,rule", "handover<drain", "interface",
		"network<group,handover", "nodes<drain,handover", "rule<interface,nodes",
	}, order(p))
	assert.Equal(t, []string{"group", "network", "nodes"}, p.Steps[2].GetWatched())
}

func TestAManagerThatWouldTakeAnAnchorWaitsForWhatCanGoFirst(t *testing.T) {
	afterAnchor := func(r *pb.Resource) { r.Claim.After = []string{"anchor"} }
	p := managed(nil, owned("anchor", leftToManager), owned("interface"), owned("interface2", afterAnchor))
	assert.Empty(t, p.Blockers)
	assert.Contains(t, order(p), "handover<drain,interface")
}

func TestAManagerIsNotAskedWhileItWouldTakeWhatStays(t *testing.T) {
	for cause, p := range map[string]plan.Plan{
		"network network, which stays: named by --keep": managed(&pb.Options{Keep: []string{"network"}}),
		"group group2, which stays: nothing proves":     managed(nil, owned("group2", leftToManager, foreign)),
		"network network, which cannot go yet":          managed(nil, owned("interface", foreign, holds("network"))),
	} {
		last := p.Blockers[len(p.Blockers)-1]
		require.Contains(t, last.GetMessage(), "the manager would delete "+cause)
		assert.True(t, last.GetStopsEverything())
		assert.NotContains(t, order(p), "handover<drain")
	}
}
