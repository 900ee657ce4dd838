package workflows

import (
	"encoding/binary"
	"errors"
	"hash/maphash"

	pb "github.com/decom-project/decom/api/decom/v1"
)

// ChangesQuery is the progress for a caller that has an earlier answer, whose
// digests it sends. Most of a large deletion is the same from one event to the next.
const ChangesQuery = "changes"

type digest [8]byte

// Another worker has another seed, and so sends everything.
var digestSeed = maphash.MakeSeed()

func digestOf(encoded []byte) (sum digest) {
	binary.BigEndian.PutUint64(sum[:], maphash.Bytes(digestSeed, encoded))
	return sum
}

// Complete puts back the resources that changes leaves out. They are shared
// with earlier, the completed answer whose digests were sent, which may be nil.
func Complete(changes, earlier *pb.Changes) error {
	known, changed := positions(earlier.GetDigests()), changes.GetDeletion().GetResources()
	var all []*pb.Resource
	digests := split(changes.GetDigests())
	for _, sum := range digests {
		if i, has := known[sum]; has {
			all = append(all, earlier.GetDeletion().GetResources()[i])
		} else if len(changed) > 0 {
			all, changed = append(all, changed[0]), changed[1:]
		}
	}
	if changes.GetDeletion() == nil || len(changed) > 0 || len(all) != len(digests) {
		return errors.New("the worker's changes do not fit its earlier answer")
	}
	changes.Deletion.Resources = all
	return nil
}

func positions(digests []byte) map[digest]int {
	all := split(digests)
	found := make(map[digest]int, len(all))
	for i, sum := range all {
		found[sum] = i
	}
	return found
}

func split(digests []byte) []digest {
	all := make([]digest, len(digests)/len(digest{}))
	for i := range all {
		all[i] = digest(digests[i*len(digest{}):])
	}
	return all
}
