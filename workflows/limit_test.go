package workflows_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
	"github.com/decom-project/decom/workflows"
)

// largestRecord is of volumes, which compress worst of the kinds that a cluster can have thousands of: each has two random ids.
func largestRecord() *pb.ScanInput {
	random := rand.New(rand.NewPCG(1, 1))
	sometime := func(within time.Duration) *timestamppb.Timestamp {
		return timestamppb.New(time.Unix(1_800_000_000, 0).Add(time.Duration(random.Int64N(int64(within)))))
	}
	var polls []*timestamppb.Timestamp
	for range 500 {
		polls = append(polls, sometime(time.Hour))
	}
	sent := &pb.ScanInput{}
	for i := range plan.MaxResources + plan.MaxResources/4 {
		h := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, i)))
		id, volume := "vol-0"+h[:16], "pvc-"+h[16:24]+"-"+h[24:28]+"-"+h[28:32]+"-"+h[32:36]+"-"+h[36:48]
		sent.Recorded = append(sent.Recorded, &pb.Resource{
			Key: plan.Key("volume", id), Kind: "volume", Id: id, Fate: pb.Fate_FATE_DELETE, Status: pb.Status_STATUS_GONE,
			Evidence:    &pb.Evidence{Basis: pb.Basis_BASIS_SERVICE, Detail: "PersistentVolume " + volume + " has its id, and its tag names that"},
			Description: fmt.Sprint(random.IntN(500), " GiB, reclaim policy Delete"), MonthlyUsd: 0.08 * float64(random.IntN(500)),
			CreatedAt: sometime(365 * 24 * time.Hour), StartedAt: polls[0], GoneAt: polls[random.IntN(len(polls))],
			Claim: &pb.Claim{Data: true, Expendable: true, Facts: map[string]string{"reclaim-policy": "Delete"}},
		})
	}
	return sent
}

func BenchmarkEncodeTheLargestRecord(b *testing.B) {
	record, converter := largestRecord(), workflows.DataConverter()
	for b.Loop() {
		payload, err := converter.ToPayload(record)
		require.NoError(b, err)
		b.ReportMetric(float64(proto.Size(payload)), "bytes")
	}
}

func TestTheLargestRecordFitsInOneOfTemporalsPayloads(t *testing.T) {
	const payloadLimit = 2 << 20
	sent := largestRecord()
	payload, err := workflows.DataConverter().ToPayload(sent)
	require.NoError(t, err)
	t.Log(proto.Size(payload), "bytes")
	assert.Less(t, proto.Size(payload), payloadLimit)
	received := &pb.ScanInput{}
	require.NoError(t, workflows.DataConverter().FromPayload(payload, received))
	assert.True(t, proto.Equal(sent, received))
}
