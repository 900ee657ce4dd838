package gcp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// owner knows which marks are the cluster's, for one scan.
type owner struct {
	*Scope
	scan  *activities.Scan
	named namedCluster
	nodes map[Link]*pb.Resource
	tags  map[string]bool
	// doubted says why a tag with the cluster's name may be another's, if there is no anchor.
	doubted map[string]string
	// own has the evidence for each of the cluster's marks, and rivals what shows that another cluster uses a mark.
	own    map[Mark]*pb.Evidence
	rivals map[Mark]string
	// unsettled says why a cluster's path could be neither matched nor ruled out.
	unsettled map[Mark]error
	// endpointGroups has the Service of each NEG that the cluster records, by the NEG's id.
	endpointGroups map[string]string
	// certificates has the ManagedCertificate of each certificate that the cluster records, by name.
	certificates map[string]string
	// ownedAt has, by link, the key of each part that an earlier scan found owned.
	ownedAt map[Link][]string
	// blind says that some of the ids inside the cluster could not be read.
	blind bool
}

func (s *Scope) newOwner(ctx context.Context, scan *activities.Scan, parts []*part) (*owner, error) {
	o := &owner{Scope: s, scan: scan, nodes: everNodes(scan), tags: map[string]bool{}, own: map[Mark]*pb.Evidence{}, rivals: map[Mark]string{}, unsettled: map[Mark]error{}}
	var err error
	if o.named, err = s.namedCluster(ctx); err != nil {
		return nil, err
	}
	if !s.anchored() {
		if err := o.weighTags(ctx, parts); err != nil {
			return nil, err
		}
	}
	for _, node := range o.nodes {
		if tag := activities.Fact(node, factNodeTag); tag != "" {
			o.tags[tag] = true
		}
	}
	if o.endpointGroups, err = s.recordedEndpointGroups(ctx, scan); err != nil {
		return nil, err
	}
	if o.certificates, err = s.recordedCertificates(ctx, scan); err != nil {
		return nil, err
	}
	o.recallOwned(parts)
	o.learnFromInside(ctx)
	for _, p := range parts {
		o.learnFrom(p)
	}
	o.learnFromGateways(ctx, slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return p.mark.Scheme != ByClusterName }))
	return o, nil
}

func (o *owner) learnFromInside(ctx context.Context) {
	system := o.recall(o.scan, pinSystemUID)
	o.blind = system == "" || o.Inside.SourcesUnseen(ctx, o.scan) || o.scan.Missed(idsNote, endpointGroupsNote)
	if system != "" {
		o.own[SystemMark(system)] = Evidence(pb.Basis_BASIS_MARK, "marked with the UID of the cluster's kube-system namespace")
	}
	for _, key := range []string{pinIngressUID, factProviderUID} {
		if id := o.recall(o.scan, key); id != "" {
			o.own[IngressMark(id)] = Evidence(pb.Basis_BASIS_MARK, "named with the id in the cluster's ingress-uid ConfigMap")
		}
	}
	for uid := range strings.FieldsSeq(o.recall(o.scan, factServices)) {
		o.own[ServiceMark(uid)] = Evidence(pb.Basis_BASIS_SERVICE, "named with the UID of one of the cluster's Services")
	}
}

// isOurTag reports whether a network tag is that of the cluster's nodes, or with no anchor, of a dead cluster of its name.
func (o *owner) isOurTag(text string) bool {
	if ours, seen := o.tags[text]; seen {
		return ours
	}
	return o.anchored() && ParseNodeTag(text).Fits(o.cluster.Name, o.pin(pinClusterID))
}

// learnFrom takes a mark from a part that its controller pointed at a cluster's
// nodes. That proves the mark of a Service that has gone, or that cannot be read.
func (o *owner) learnFrom(p *part) {
	if p.mark == (Mark{}) || p.mark.Scheme == ByClusterName {
		return
	}
	var proof string
	for _, tag := range p.TargetTags {
		if o.isOurTag(tag) {
			proof = "targets the nodes' tag " + tag
		} else if ParseNodeTag(tag) != (NodeTag{}) {
			o.rivals[p.mark] = "a firewall rule for the nodes " + tag
		}
	}
	if members := parseLinks(p.Instances); len(members) > 0 && !slices.ContainsFunc(members, func(link Link) bool { return o.nodes[link] == nil }) {
		proof = "has only the cluster's nodes"
	}
	switch {
	case proof == "" || o.own[p.mark] != nil || o.doubt(p) != "":
	case p.mark.Scheme == ByNodeTag:
		o.own[p.mark] = Evidence(pb.Basis_BASIS_MARK, "named after the nodes' tag, which it targets")
	default:
		o.own[p.mark] = Evidence(pb.Basis_BASIS_MARK, "has the id %s, as does %s, which %s", p.mark.Value, p.Link.Name, proof)
	}
}

func gatewayHash(p *part) Mark {
	return Mark{ByGateway, gatewayPattern.FindStringSubmatch(p.Link.Name)[1]}
}

// learnFromGateways matches the paths in their parts' descriptions. Where the project's number
// cannot be looked up, an earlier proof or a firewall rule for the nodes with the same hash stands in.
func (o *owner) learnFromGateways(ctx context.Context, parts []*part) {
	for _, p := range parts {
		hash := gatewayHash(p)
		switch names, unknown := o.names(ctx, ParseLink(p.mark.Value)); {
		case o.named.namesake != nil:
		case names, unknown != nil && (provedBefore(o.scan, p.r) != nil || o.own[hash] != nil && o.rivals[hash] == ""):
			o.own[p.mark] = Evidence(pb.Basis_BASIS_MARK, "the Gateway controller's description names the cluster")
		case unknown != nil && o.doubt(p) == "":
			o.unsettled[p.mark] = unknown
		}
	}
	// A Gateway's firewall rule has the hash and no description.
	for _, p := range parts {
		if hash := gatewayHash(p); o.own[p.mark] != nil && o.doubt(p) == "" {
			o.own[hash] = Evidence(pb.Basis_BASIS_MARK, "named with the hash of the cluster's Gateways")
		} else if o.unsettled[p.mark] == nil {
			o.rivals[hash] = p.Link.Name + ", which is another cluster's"
		}
	}
}

// doubt says why the cluster's controllers cannot have made a part, whatever its mark.
func (o *owner) doubt(p *part) string {
	switch network := ParseLink(p.Network); {
	case network != (Link{}) && o.anchored() && network != o.network():
		return "it is in another network"
	case o.olderThanCluster(p.Created):
		return "it is older than the cluster"
	}
	return ""
}

func (o *owner) evidenceFor(p *part) *pb.Evidence {
	switch {
	case p.r.GetKind() == RouteKind && p.Description == "k8s-node-route" && o.isOurRoute(p):
		return Evidence(pb.Basis_BASIS_MARK, "the route to the pods of node %s", ParseLink(p.NextHopInstance).Name)
	case p.r.GetKind() == EndpointGroupKind && p.Description == "" && o.endpointGroups[p.ID] != "":
		return Evidence(pb.Basis_BASIS_SERVICE, "the cluster's NEG controller records its id")
	case p.r.GetKind() == CertificateKind && o.certificates[p.Link.Name] != "":
		return Evidence(pb.Basis_BASIS_SERVICE, "the cluster's certificate controller records its name")
	}
	return o.own[p.mark]
}

// isOurRoute goes by the next hop, or by the name.
func (o *owner) isOurRoute(p *part) bool {
	return o.nodes[ParseLink(p.NextHopInstance)] != nil || slices.ContainsFunc(p.nodeTags(), o.isOurTag)
}

// judge gives a part its evidence, or says why it has none, if it is worth listing.
func (o *owner) judge(p *part) {
	r, evidence, rival := p.r, o.evidenceFor(p), o.rivals[p.mark]
	switch r.GetKind() {
	case EndpointGroupKind:
		p.source = cmp.Or(p.source, o.endpointGroups[p.ID])
	case CertificateKind:
		p.source = cmp.Or(p.source, o.certificates[p.Link.Name])
	}
	if p.source != "" {
		r.Description = "made for " + p.source
	}
	p.listed = true
	switch doubt := o.doubtedTag(p); {
	case doubt != "":
		r.Description = join(r.GetDescription(), doubt)
	case rival != "" && evidence == nil && provedBefore(o.scan, r) == nil:
		p.listed = false
	case rival != "":
		r.Description = join(r.GetDescription(), "it has the cluster's mark, but so has "+rival)
	case provedBefore(o.scan, r) != nil:
		r.Evidence = provedBefore(o.scan, r)
	case evidence != nil && o.doubt(p) != "":
		r.Description = join(r.GetDescription(), evidence.GetDetail()+", but "+o.doubt(p))
	case evidence != nil:
		r.Evidence, r.Claim.Unanchored = evidence, !o.anchored()
	case o.unsettled[p.mark] != nil && o.doubt(p) == "":
		perhapsOurs(o.scan, r, o.unsettled[p.mark])
	case o.mayBeRemade(p):
		r.Description = "it has the name of one that was the cluster's"
		o.scan.AskWhose(r, "%s %s has the name of one that was the cluster's, so its controller may have made it again", r.GetKind(), r.GetId())
	case slices.ContainsFunc(p.TargetTags, o.isOurTag):
		r.Description = "it targets the cluster's nodes, but GKE did not make it"
	default:
		p.listed = o.mayBeOurs(p)
	}
	// GKE deletes these with the cluster, and until then puts them back.
	if r.GetEvidence() != nil && (p.mark.Scheme == ByNodeTag || r.GetKind() == RouteKind) {
		r.Parent = o.ClusterKey()
	}
}

// mayBeRemade is true of a part with no mark that has taken an owned one's place. Its proof may have gone with the cluster.
func (o *owner) mayBeRemade(p *part) bool {
	return p.mark == Mark{} && p.Description == "" && slices.ContainsFunc(o.ownedAt[p.Link], func(key string) bool { return key != p.r.GetKey() })
}

func (o *owner) recallOwned(parts []*part) {
	o.ownedAt = map[Link][]string{}
	kinds := map[string]bool{}
	for _, p := range parts {
		kinds[p.r.GetKind()] = true
	}
	for kind := range kinds {
		for _, old := range o.scan.EverRecorded(kind) {
			if plan.Owned(old) {
				o.ownedAt[linkOf(old)] = append(o.ownedAt[linkOf(old)], old.GetKey())
			}
		}
	}
}

// mayBeOurs is true of what a cluster's controller may have made nearby, if nothing rules this cluster out.
// If it is in the network and some of the cluster's ids could not be read, decom cannot call the job done.
func (o *owner) mayBeOurs(p *part) bool {
	scheme, r := p.mark.Scheme, p.r
	// A controller's NEG may have any name and no description.
	unmarked := scheme == "" && (r.GetKind() != EndpointGroupKind || p.Description != "")
	if !o.anchored() || unmarked || scheme == ByClusterName || scheme == ByNodeTag || o.doubt(p) != "" {
		return false
	}
	if place := p.Link.Location(); place != "global" && regionOf(place) != regionOf(o.cluster.Location()) {
		return false
	}
	// With its ids known, only the mark of a Service that went earlier is in doubt.
	if !o.blind && scheme != ByService {
		return false
	}
	r.Description = join(r.GetDescription(), "nothing shows which cluster it is for")
	if o.blind && p.Network != "" && o.pin(pinAbsent) == "" {
		o.scan.AskWhose(r, "%s %s is in the cluster's network and no other cluster claims it, so it may be this one's; only the Kubernetes API could have told",
			r.GetKind(), r.GetId())
	}
	return true
}

func regionOf(location string) string {
	parts := strings.SplitN(location, "-", 3)
	return strings.Join(parts[:min(len(parts), 2)], "-")
}
