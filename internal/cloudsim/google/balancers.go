package google

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// balancer builds what GKE's controllers make for one object.
type balancer struct {
	*Cluster
	Exposure
	// name is the object's, and key is namespace/name.
	name, namespace, key string
}

func (c *Cluster) expose(name string, spec Exposure) {
	namespace := c.userNamespace("").Name
	b := balancer{c, spec, name, namespace, namespace + "/" + name}
	build, known := map[string]func() *Object{
		"classic": b.classic, "classicInternal": b.classicInternal, "internal": b.internal,
		"ingress": b.ingress, "classicIngress": b.classicIngress, "gateway": b.gateway, "neg": b.standalone,
	}[spec.Kind]
	if !known {
		c.g.failf("%s: the kind %q of %s is unknown", c.home(), spec.Kind, name)
		return
	}
	c.configSync.manage(build(), spec.SyncedBy)
	if spec.Abandoned {
		for _, o := range c.where(func(o *Object) bool { return o.Under(b.under()) }) {
			o.Gone, o.Excused = true, true
		}
		for _, r := range all[*Resource](c.g) {
			if r.Under(c.home() + "/balancers/" + name) {
				r.Members = nil
			}
		}
	}
}

func (b balancer) under() string { return b.home() + "/exposed/" + b.name }

func (b balancer) own(label, location, collection, name, description string, uses ...*Resource) *Resource {
	return b.part(path.Join("balancers", b.name, label), location, collection, name, description, uses...)
}

// shared returns a part that all the cluster's balancers of a kind use, which it makes on first mention.
func (b balancer) shared(label, location, collection, name, description string) *Resource {
	label = path.Join("balancers/shared", label)
	if r, ok := b.g.labels[path.Join(b.home(), label)].(*Resource); ok {
		return r
	}
	return b.part(label, location, collection, name, description)
}

// rule adds a forwarding rule, on the user's address if there is one.
func (b balancer) rule(label, location, name, description string, uses ...*Resource) *Resource {
	if address, ok := b.g.labels[b.Address].(*Resource); ok {
		uses = append(uses, address)
	} else if b.Address != "" {
		b.g.failf("%s: the address %q is not among the resources", b.under(), b.Address)
	}
	rule := b.own(label, location, "forwardingRules", name, description, uses...)
	for _, used := range uses {
		if used.Collection == "addresses" {
			rule.Fields["IPAddress"] = used.Fields["address"]
		}
	}
	return rule
}

// address reserves one, unless the user has.
func (b balancer) address(name, description string) []*Resource {
	if b.Address != "" {
		return nil
	}
	return []*Resource{b.own("address", Global, "addresses", name, description)}
}

func (b balancer) instancesIn(zone string) []*Resource {
	return slices.DeleteFunc(slices.Clone(b.instances), func(i *Resource) bool { return i.Place != placeOf(zone) })
}

func (b balancer) instanceGroups() (groups []*Resource) {
	for _, zone := range b.Zones {
		group := b.shared("group/"+zone, zone, "instanceGroups", "k8s-ig--"+b.ingressUID, "")
		group.Members, groups = b.instancesIn(zone), append(groups, group)
	}
	return groups
}

// control has a stand-in keep an object's parts while it lives, and delete them in order before it goes.
func (b balancer) control(o *Object, finalizer string, parts ...*Resource) *Object {
	o.parts = parts
	o.Content.SetFinalizers([]string{finalizer})
	o.tend = func() {
		for _, part := range o.parts {
			b.remake(part)
		}
	}
	o.finalize = func() {
		for _, part := range o.parts {
			needed := b.where(func(other *Object) bool { return live(other) && slices.Contains(other.parts, part) })
			if part.Gone || len(needed) > 0 {
				continue
			}
			if live(part) && len(b.g.Users(part)) == 0 {
				b.g.startDeletion(part)
			}
			return
		}
		o.release(finalizer)
	}
	return o
}

func (b balancer) remake(part *Resource) {
	if part.Gone && !part.Excused {
		part.Gone, part.Number = false, b.g.number(part.Number)
	}
}

// SystemUID is the UID of the namespace kube-system.
func (c *Cluster) SystemUID() string { return c.Objects[0].UID() }

// contentHash is the base-36 digest in the names of ingress-gce's second scheme.
func contentHash(text string, length int) string {
	var digits strings.Builder
	sum := sha256.Sum256([]byte(text))
	for _, octet := range sum[:length] {
		digits.WriteString(strconv.FormatInt(int64(octet%36), 36))
	}
	return digits.String()
}

// negs adds a NEG in each zone for a Service, and the object that records them.
func (b balancer) negs(service *Object, name, endpointType string) (groups []*Resource) {
	description := fmt.Sprintf(`{"cluster-uid":%q,"namespace":%q,"service-name":%q,"port":"80"}`, b.SystemUID(), b.namespace, b.name)
	if b.Undescribed {
		description = ""
	}
	var references []Doc
	for _, zone := range b.Zones {
		group := b.own("neg/"+zone, zone, "networkEndpointGroups", name, description)
		group.Fields["networkEndpointType"], group.Members = endpointType, b.instancesIn(zone)
		groups = append(groups, group)
		references = append(references, Doc{"id": group.Number, "selfLink": group.Link(), "networkEndpointType": endpointType})
	}
	b.serve("networking.gke.io/v1beta1", "ServiceNetworkEndpointGroup")
	record := b.put(b.under(), "ServiceNetworkEndpointGroup", b.namespace+"/"+name, "{spec: {}, status: {networkEndpointGroups: %s}}", compact(references))
	record.ownedBy(service).label(map[string]string{
		"networking.gke.io/managed-by": "neg-controller", "networking.gke.io/service-name": b.name, "networking.gke.io/service-port": "80",
	}).kept = func() bool { return live(service) }
	b.control(record, "networking.gke.io/neg-finalizer", groups...)
	service.annotate(map[string]string{"cloud.google.com/neg-status": compact(Doc{"network_endpoint_groups": Doc{"80": name}, "zones": b.Zones})})
	return groups
}

func (b balancer) serve(apiVersion, kind string) {
	if !slices.ContainsFunc(b.Kinds(), func(k Kind) bool { return k.Kind == kind }) {
		b.define(b.home(), apiVersion, kind)
	}
}

func (b balancer) negName() string {
	if b.NEGName != "" {
		return b.NEGName
	}
	id := b.ingressUID[:8]
	suffix := sha256.Sum256([]byte(strings.Join([]string{id, b.namespace, b.name, "80"}, ";")))
	return fmt.Sprintf("k8s1-%s-%s-%s-80-%x", id, b.namespace, b.name, suffix[:4])
}

func (b balancer) service(serviceType string) *Object {
	return b.put(b.under(), "Service", b.key, "spec: {type: %s, selector: {app: %s}, ports: [{port: 80}]}", serviceType, b.name)
}

func (b balancer) standalone() *Object {
	service, port := b.service("ClusterIP"), Doc{}
	if b.NEGName != "" {
		port["name"] = b.NEGName
	}
	b.negs(service, b.negName(), "GCE_VM_IP_PORT")
	return service.annotate(map[string]string{"cloud.google.com/neg": compact(Doc{"exposed_ports": Doc{"80": port}})})
}

func showAddress(o *Object, rule *Resource) {
	o.Content.Object["status"] = Doc{"loadBalancer": Doc{"ingress": []any{Doc{"ip": rule.Fields["IPAddress"]}}}}
}
