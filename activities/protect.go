package activities

import (
	"strings"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// ProtectTag is the tag or label whose value true blocks a deletion and has no override.
const ProtectTag = "decom-protect"

// Protected is lenient about spelling, since whoever set the tag meant to stop a deletion.
func Protected(tags map[string]string) bool {
	for key, value := range tags {
		if strings.EqualFold(strings.TrimSpace(key), ProtectTag) && strings.EqualFold(strings.TrimSpace(value), "true") {
			return true
		}
	}
	return false
}

// ProtectError says that something has the tag.
func ProtectError(what string) *Error {
	return &Error{General: true, Message: what + " has " + ProtectTag + "=true", Remedy: "no flag overrides that; remove the tag or label"}
}

// ProtectBlocker is ProtectError for a scan.
func ProtectBlocker(what string) *pb.Blocker {
	blocker := ProtectError(what).Blocker("")
	blocker.StopsEverything = true
	return blocker
}

// GoesWith honours the tag on something that has no fate of its own, such as a node's
// boot disk. It blocks if the resource with the carrier's key is to go.
func (s *Scan) GoesWith(carrier, what string, tags map[string]string) {
	if Protected(tags) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.protected[carrier] = max(s.protected[carrier], what)
	}
}

func (s *Scan) blockIfProtectedWouldGo(resources []*pb.Resource) {
	for _, r := range resources {
		// A disk often has the tag from its node, which then says so itself.
		if what := s.protected[r.GetKey()]; what != "" && plan.Remains(r) && !r.GetClaim().GetBlocker().GetStopsEverything() {
			s.Block(ProtectBlocker(what + ", which would go with " + plan.Label(r) + ","))
		}
	}
}
