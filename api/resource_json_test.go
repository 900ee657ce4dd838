package api

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/decom-project/decom/api/decom/v1"
)

func TestAStatusIsTheJSONThatProtobufWouldWrite(t *testing.T) {
	a, b := &pb.Resource{Key: "a", Name: `"]}`, GoneAt: timestamppb.Now()}, &pb.Resource{Key: "b"}
	encoded := &resourceJSON{}
	for _, resources := range [][]*pb.Resource{nil, {a}, {a, b}, {a, {Key: "b", Detail: "changed"}, {}}, {b, a}} {
		d := &pb.Deletion{Id: "shop", Resources: resources, Identity: &pb.Identity{Pins: map[string]string{"vpc": "}"}}}
		want := protojson.Format(d)
		got, err := encoded.deletion(d)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(got))
	}
}

func TestAResourcesJSONGoesWithIt(t *testing.T) {
	encoded := &resourceJSON{}
	count := func() (n int) {
		for range encoded.byResource.Range {
			n++
		}
		return n
	}
	kept := &pb.Resource{Key: "kept"}
	_, err := encoded.deletion(&pb.Deletion{Id: "shop", Resources: []*pb.Resource{kept, {Key: "dropped"}}})
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		runtime.GC()
		return count() == 1
	}, time.Minute, time.Millisecond)
	runtime.KeepAlive(kept)
}
