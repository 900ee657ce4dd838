package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

func TestCountSpellsPlurals(t *testing.T) {
	for noun, plural := range map[string]string{
		"subnet": "subnets", "nat-gateway": "nat-gateways", "reclaim-policy": "reclaim-policies", "target-proxy": "target-proxies",
		"address": "addresses", "manager-switch": "manager-switches", "saved-objects": "saved-objects",
	} {
		assert.Equal(t, "1 "+noun, plan.Count(1, noun))
		assert.Equal(t, "2 "+plural, plan.Count(2, noun))
	}
}

func TestOnlyADeletionIsCalledOne(t *testing.T) {
	for _, c := range []struct {
		claim          *pb.Claim
		during, ending string
	}{
		{nil, "deleting", "gone"},
		{&pb.Claim{Prepares: "node-group/workers"}, "started", "done"},
		{&pb.Claim{Prepares: "control-plane/shop", Doing: "stopping"}, "stopping", "done"},
		{&pb.Claim{Doing: "saving"}, "saving", "done"},
	} {
		assert.Equal(t, c.during, plan.Activity(&pb.Resource{Claim: c.claim, Status: pb.Status_STATUS_DELETING}))
		assert.Equal(t, c.ending, plan.Activity(&pb.Resource{Claim: c.claim, Status: pb.Status_STATUS_GONE}))
	}
}
