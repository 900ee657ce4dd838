package api

import (
	"bytes"
	"runtime"
	"slices"
	"sync"
	"weak"

	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/decom-project/decom/api/decom/v1"
)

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
