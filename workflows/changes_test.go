package workflows_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/workflows"
)

func TestChangesCarryOnlyWhatChangedAndAddUpToTheProgress(t *testing.T) {
	c := newCloud(t, shopID, "a", "c", "e")
	var earlier *pb.Changes
	var sent [][]string
	follow := func(progress *pb.Deletion) {
		answer, err := c.QueryWorkflow(workflows.ChangesQuery, earlier.GetDigests())
		require.NoError(t, err)
		changes := &pb.Changes{}
		require.NoError(t, answer.Get(changes))
		keys := []string{}
		for _, r := range changes.GetDeletion().GetResources() {
			keys = append(keys, r.GetKey())
		}
		require.NoError(t, workflows.Complete(changes, earlier))
		assert.True(t, proto.Equal(progress, changes.GetDeletion()), "%v\n%v", progress, changes.GetDeletion())
		sent, earlier = append(sent, keys), changes
	}
	c.at(time.Hour, follow)
	c.at(2*time.Hour, func(progress *pb.Deletion) {
		follow(progress)
		c.exists = []string{"a", "b", "e"}
		c.onScan = func(result *pb.ScanResult) { result.Dropped = []string{"c"} }
		c.SignalWorkflow(workflows.Amend, &pb.Amendment{Attended: true})
	})
	c.at(3*time.Hour, func(progress *pb.Deletion) {
		follow(progress)
		c.exists = []string{"a", "b"}
		c.onScan = func(result *pb.ScanResult) {
			result.Changed = []*pb.Resource{{Key: "e", Fate: pb.Fate_FATE_KEEP, Reason: "it is data"}}
		}
		c.SignalWorkflow(workflows.Amend, &pb.Amendment{Attended: true})
	})
	c.at(4*time.Hour, func(progress *pb.Deletion) {
		follow(progress)
		c.CancelWorkflow()
	})
	require.Error(t, c.run(false))
	assert.Equal(t, [][]string{{"a", "c", "e"}, {}, {"b"}, {"e"}}, sent)
}

func TestChangesThatDoNotFitAreRefused(t *testing.T) {
	one := []byte("12345678")
	for name, changes := range map[string]*pb.Changes{
		"a resource is missing": {Deletion: &pb.Deletion{}, Digests: one},
		"one has no digest":     {Deletion: &pb.Deletion{Resources: []*pb.Resource{{}, {}}}, Digests: one},
		"there is no deletion":  {},
	} {
		assert.Error(t, workflows.Complete(changes, nil), name)
	}
}
