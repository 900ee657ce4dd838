package gcp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// factID tells a resource from others that have had its path.
const factID = "id"

// Evidence is evidence on some basis.
func Evidence(basis pb.Basis, format string, args ...any) *pb.Evidence {
	return &pb.Evidence{Basis: basis, Detail: fmt.Sprintf(format, args...)}
}

func keyOf(kind string, link Link, id string) string { return plan.Key(kind, link.String()+"@"+id) }

// newResource is one incarnation of what has a path. Paths come back, so one that
// appears after the first step gets an id that no earlier --include can have named.
func newResource(scan *activities.Scan, kind string, link Link, id string) *pb.Resource {
	r := activities.NewResource(kind, link.String(), link.Name)
	r.Key, r.Claim.Facts[factID] = keyOf(kind, link, id), id
	if scan.Late(r.GetKey()) {
		r.Id += "@" + id
	}
	return r
}

func linkOf(r *pb.Resource) Link {
	path, _, _ := strings.Cut(r.GetId(), "@")
	return ParseLink(path)
}

// provedBefore is the evidence that an earlier scan found for r. What gave it may be gone, but the proof stands.
func provedBefore(scan *activities.Scan, r *pb.Resource) *pb.Evidence {
	if recorded := scan.Recorded(r.GetKey()); plan.Owned(recorded) && recorded.GetEvidence().GetBasis() != pb.Basis_BASIS_USER {
		return recorded.GetEvidence()
	}
	return nil
}

// wanted reports whether r goes unless something keeps it.
func (s *Scope) wanted(r *pb.Resource) bool {
	return r.GetEvidence() != nil || plan.Included(s.options, r.GetId())
}

func (s *Scope) honourProtectLabel(r *pb.Resource, labels map[string]string) {
	if activities.Protected(labels) && s.wanted(r) {
		r.Claim.Blocker = activities.ProtectBlocker(plan.Label(r))
	}
}

// FoundNo says where decom looked, and suggests another location or a near name.
func FoundNo(target *pb.Target, asked string, others []Link) string {
	var names, locations []string
	for _, other := range others {
		if names = append(names, other.Name); other.Name == asked {
			locations = append(locations, other.Location())
		}
	}
	if len(locations) > 0 {
		return activities.FoundNo(target, asked, nil) + "; did you mean " + asked + " with --location " + strings.Join(locations, " or ") + "?"
	}
	return activities.FoundNo(target, asked, slices.Compact(slices.Sorted(slices.Values(names))))
}

func join(phrases ...string) string {
	return strings.Join(slices.DeleteFunc(phrases, func(phrase string) bool { return phrase == "" }), "; ")
}
