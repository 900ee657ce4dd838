package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const readsTimed = 21

// timeCalls makes each REST call to an idle server, about a deletion that never begins.
func (s *server) timeCalls(ctx context.Context, request *pb.Request) error {
	request = proto.CloneOf(request)
	request.Approved = false
	target, err := plan.TargetOf(request)
	if err != nil {
		return err
	}
	id, err := plan.ID(target)
	if err != nil {
		return err
	}
	asked, deletion := protojson.Format(request), "/v1/deletions/"+id
	for _, call := range []struct {
		method, path, body string
		times              int
	}{
		{http.MethodPost, "/v1/plans", asked, 1},
		{http.MethodPost, "/v1/deletions", asked, 1},
		{http.MethodGet, deletion + ":wait", "", 1},
		{http.MethodGet, deletion, "", readsTimed},
		{http.MethodGet, deletion + "?brief=true", "", readsTimed},
		{http.MethodGet, deletion + ":resources", "", readsTimed},
		{http.MethodGet, deletion + ":report", "", readsTimed},
		{http.MethodGet, "/v1/deletions", "", readsTimed},
		{http.MethodPost, deletion + ":amend", `{"options": {"drainTimeout": "600s"}}`, 1},
		{http.MethodPost, deletion + ":reschedule", `{"schedule": {"after": "86400s"}}`, 1},
		{http.MethodPost, deletion + ":approve", "{}", 1},
		{http.MethodPost, deletion + ":cancel", "", 1},
	} {
		var times []time.Duration
		var reply []byte
		for range call.times {
			began := time.Now()
			if reply, err = s.rest(ctx, call.method, call.path, call.body); err != nil {
				return err
			}
			times = append(times, time.Since(began))
		}
		fmt.Printf("%s %s: %d KiB; %s\n", call.method, call.path, len(reply)>>10, spread(times))
	}
	return nil
}
