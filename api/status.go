package api

import (
	"bytes"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/decom-project/decom/api/decom/v1"
)

// statuses answers a plain GET /v1/deletions/ID, and passes every other request on. The
// transcoder would give the same, but encode all of a large deletion's resources at each poll.
type statuses struct {
	service service
	calls   *observer
	next    http.Handler
	encoded *resourceJSON
}

func (h statuses) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id, isDeletion := strings.CutPrefix(r.URL.Path, deletionPrefix)
	if r.Method != http.MethodGet || !isDeletion || id == "" || strings.Contains(id, ":") || r.URL.RawQuery != "" {
		h.next.ServeHTTP(w, r)
		return
	}
	var body []byte
	got, err := h.service.Get(r.Context(), &pb.GetRequest{Id: id})
	if err == nil {
		body, err = h.encoded.deletion(got.GetDeletion())
	}
	if failure := h.calls.record(r.Context(), "Get", r.RemoteAddr, id, err); failure != nil {
		writeError(w, r, failure)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // it fails only if the caller has gone
}

// resourceJSON remembers each resource's JSON for as long as the resource lives.
// The service hands out the same one until it changes.
type resourceJSON struct{ byResource sync.Map }

// deletion takes the resources out of d, which has at least an id.
func (j *resourceJSON) deletion(d *pb.Deletion) ([]byte, error) {
	resources := d.GetResources()
	d.Resources = nil
	outline, err := protojson.Marshal(d)
	if err != nil || len(resources) == 0 {
		return outline, err
	}
	parts := make([][]byte, len(resources))
	for i, r := range resources {
		if parts[i], err = j.of(r); err != nil {
			return nil, err
		}
	}
	return slices.Concat(bytes.TrimSuffix(outline, []byte("}")), []byte(`,"resources":[`), bytes.Join(parts, []byte(",")), []byte("]}")), nil
}

func (j *resourceJSON) of(r *pb.Resource) ([]byte, error) {
	key := weak.Make(r)
	if stored, known := j.byResource.Load(key); known {
		encoded, _ := stored.([]byte)
		return encoded, nil
	}
	encoded, err := protojson.Marshal(r)
	if err == nil {
		j.byResource.Store(key, encoded)
		runtime.AddCleanup(r, func(key weak.Pointer[pb.Resource]) { j.byResource.Delete(key) }, key)
	}
	return encoded, err
}
