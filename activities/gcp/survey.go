package gcp

import (
	"context"
	"slices"
	"sync"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// factSource is the key of the Kubernetes object that is deleted so that a part is not made again.
const factSource = "source"

// part is one item, and the verdict on it.
type part struct {
	*Item
	r    *pb.Resource
	mark Mark
	// source is the Kubernetes object that its description names.
	source string
	uses   []*part
	listed bool
}

// survey is one look at all parts. They are judged together, since one's mark may be proved by another.
type survey struct {
	parts  []*part
	unread map[string]error
}

func (v *survey) listed(kind string) []*pb.Resource {
	var found []*pb.Resource
	for _, p := range v.parts {
		if p.listed && p.r.GetKind() == kind {
			found = append(found, p.r)
		}
	}
	return found
}

func (s *Scope) takeSurvey(ctx context.Context, scan *activities.Scan) (*survey, error) {
	v := s.readParts(ctx, scan)
	owner, err := s.newOwner(ctx, scan, v.parts)
	if err != nil {
		return nil, err
	}
	for _, p := range v.parts {
		owner.judge(p)
	}
	s.listNeighbours(scan, v.parts)
	v.parts = slices.DeleteFunc(v.parts, func(p *part) bool { return !p.listed })
	for _, p := range v.parts {
		for _, used := range p.uses {
			p.r.Claim.Holds = append(p.r.Claim.Holds, used.r.GetKey())
		}
		s.honourProtectLabel(p.r, p.Labels)
	}
	sources, err := s.Inside.Sources(ctx, scan)
	s.order(scan, slices.DeleteFunc(slices.Clone(v.parts), func(p *part) bool { return !s.wanted(p.r) }), sources)
	return v, err
}

func (s *Scope) readParts(ctx context.Context, scan *activities.Scan) *survey {
	items, errs := make([][]*Item, len(families)), make([]error, len(families))
	var reads sync.WaitGroup
	for i, f := range families {
		reads.Go(func() { items[i], errs[i] = s.listAll(ctx, f.collections...) })
	}
	reads.Wait()
	v := &survey{unread: map[string]error{}}
	byLink := map[Link]*part{}
	for i, f := range families {
		v.unread[f.kind] = errs[i]
		for _, item := range items[i] {
			p := &part{Item: item, r: newResource(scan, f.kind, item.Link, item.ID), mark: MarkOf(item), source: Describe(item).Source()}
			appraise(p.r, item)
			v.parts, byLink[item.Link] = append(v.parts, p), p
		}
	}
	for _, p := range v.parts {
		for _, link := range p.Uses() {
			if used := byLink[link]; used != nil {
				p.uses = append(p.uses, used)
			}
		}
		for _, link := range parseLinks(p.Users) {
			if user := byLink[link]; user != nil {
				user.uses = append(user.uses, p)
			}
		}
	}
	return v
}

// listNeighbours adds what uses a part that goes, and what such a part uses.
func (s *Scope) listNeighbours(scan *activities.Scan, parts []*part) {
	goes := func(p *part) bool { return p.listed && s.wanted(p.r) }
	// From the inside out, so that an included user's own users are seen too.
	for _, p := range slices.Backward(parts) {
		recorded := scan.Recorded(p.r.GetKey())
		switch {
		case p.listed:
		case recorded != nil && (!recorded.GetClaim().GetBystander() || plan.Owned(recorded)):
			p.listed, p.r.Description = true, recorded.GetDescription()
		case slices.ContainsFunc(p.uses, goes), plan.NamedToKeep(s.options, p.r):
			p.listed, p.r.Claim.Bystander, p.r.Description = true, true, "nothing shows that it is the cluster's"
		}
	}
	for _, p := range parts {
		for _, used := range p.uses {
			if goes(p) && !used.listed {
				used.listed, used.r.Description = true, plan.Label(p.r)+" uses it, but nothing shows that the cluster made it"
			}
		}
	}
}

// order says when each part may go. GKE's controllers run in the control plane
// and would make a part again, so it waits for its object, or else for the cluster.
func (s *Scope) order(scan *activities.Scan, parts []*part, sources []kube.Source) {
	byName := map[string]kube.Source{}
	for _, source := range sources {
		byName[source.String()] = source
	}
	kept := s.keptSources(parts)
	var shared []string
	rules, witnesses := map[string][]string{}, map[Mark]*part{}
	for _, p := range parts {
		if p.r.GetKind() != FirewallKind || p.r.GetParent() != "" {
			continue
		}
		if witnesses[p.mark] = p; p.source == "" {
			shared = append(shared, p.r.GetKey())
		} else {
			rules[p.source] = append(rules[p.source], p.r.GetKey())
		}
	}
	for _, p := range parts {
		claim := p.r.GetClaim()
		source, known := byName[p.source]
		known = known && (p.mark.Scheme != ByService || p.mark == ServiceMark(source.UID))
		if known {
			claim.After = append(claim.After, source.Key())
			if p.r.GetEvidence() != nil && !kept[p.source] {
				claim.Facts[factSource] = source.Key()
			}
		}
		unseen := len(sources) == 0 || !known && isManagedCertificate(p.Link.Name)
		if unseen || scan.Late(p.r.GetKey()) || known && (kept[p.source] || providedByGKE(source.Namespace) && p.r.GetKind() == ForwardingRuleKind) {
			claim.After = append(claim.After, s.ClusterKey())
		}
		if p.r.GetKind() == ForwardingRuleKind {
			claim.Holds = slices.Concat(claim.Holds, shared, rules[p.source])
		}
		// Without the Kubernetes API a firewall rule is all that proves a mark, so one goes last.
		if witness := witnesses[p.mark]; len(sources) == 0 && witness != nil && p.r.GetKind() != FirewallKind {
			witness.r.Claim.After = append(witness.r.Claim.After, p.r.GetKey())
		}
	}
}

// keptSources are the objects that must stay, since their controller would delete a part that is kept.
func (s *Scope) keptSources(parts []*part) map[string]bool {
	var keeps func(*part) bool
	seen := map[*part]bool{}
	keeps = func(p *part) bool {
		if _, known := seen[p]; !known {
			seen[p] = plan.Spared(s.options, p.r)
			seen[p] = seen[p] || slices.ContainsFunc(p.uses, keeps)
		}
		return seen[p]
	}
	// Nothing says which objects share such a rule, and it goes with the last of them.
	sharedRule := slices.ContainsFunc(parts, func(p *part) bool {
		return p.r.GetKind() == FirewallKind && p.source == "" && p.r.GetEvidence() != nil && p.r.GetParent() == "" && keeps(p)
	})
	kept := map[string]bool{}
	for _, p := range parts {
		kept[p.source] = kept[p.source] || sharedRule || keeps(p)
	}
	return kept
}
