package scenario

import (
	"cmp"
	"slices"
	"strings"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

const recordTTL = 300

// Publication says where and how a load balancer gets a name.
type Publication struct {
	// Zone is the label of a hosted zone.
	Zone string `json:"zone"`
	// Style is alias (the default), legacy or cname for external-dns's formats, or manual.
	Style string `json:"style"`
}

// recordStyles gives the types that point at the balancer, and the prefixes of their TXT siblings.
var recordStyles = map[string]struct{ kinds, registry []string }{
	"alias":  {[]string{"A", "AAAA"}, []string{"a-", "aaaa-"}},
	"legacy": {[]string{"A"}, []string{"", "cname-"}},
	"cname":  {[]string{"CNAME"}, []string{"cname-"}},
	"manual": {[]string{"A"}, nil},
}

func (b *Builder) addZone(label, name string) *cloud.HostedZone {
	m := b.meta(label, "AWS::Route53::HostedZone", "Z"+strings.ToUpper(b.world.Hex(label, 19)))
	m.Name, m.ARN = name+".", cloud.Scope{}.ARN("route53", "hostedzone/"+m.ID)
	z := add(b, &cloud.HostedZone{Meta: m})
	b.addRecord(label, z, z.Name, cloud.RecordData{Kind: "NS", TTL: 172800, Values: []string{"ns." + z.Name}})
	b.addRecord(label, z, z.Name, cloud.RecordData{Kind: "SOA", TTL: 900, Values: []string{"ns." + z.Name + " hostmaster." + z.Name + " 1 7200 900 1209600 86400"}})
	return z
}

// addRecord updates a record that already exists.
func (b *Builder) addRecord(root string, z *cloud.HostedZone, name string, data cloud.RecordData) *cloud.Record {
	for _, r := range b.world.RecordsOf(z) {
		if r.Name == name && r.Kind == data.Kind {
			r.RecordData = data
			return r
		}
	}
	m := b.meta(b.again(root+"/"+name+data.Kind), "AWS::Route53::RecordSet", strings.TrimSuffix(name, "."))
	m.Name = name
	return add(b, &cloud.Record{Meta: m, Zone: z, RecordData: data})
}

// addRecords points a name at a balancer. source is the object that external-dns did it for.
func (b *Builder) addRecords(root, host, source string, spec Publication, balancer *cloud.LoadBalancer) (records []*cloud.Record) {
	z := lookup[*cloud.HostedZone](b, spec.Zone)
	style, ok := recordStyles[cmp.Or(spec.Style, "alias")]
	if z == nil || balancer == nil || !ok {
		b.failf("%s: records need a zone, a balancer and a style among %v", root, sortedKeys(recordStyles))
		return nil
	}
	name, target := host+"."+z.Name, balancer.Hostname+"."
	if spec.Style == "manual" {
		// This is how the console writes an alias.
		target = "dualstack." + target
	}
	for _, kind := range style.kinds {
		data := cloud.RecordData{Kind: kind, Alias: cloud.Alias{Hostname: target, ZoneID: balancer.CanonicalZone(), EvaluateHealth: true}}
		if kind == "CNAME" {
			data = cloud.RecordData{Kind: kind, TTL: recordTTL, Values: []string{balancer.Hostname}}
		}
		records = append(records, b.addRecord(root, z, name, data))
	}
	heritage := `"heritage=external-dns,external-dns/owner=default,external-dns/resource=` + source + `"`
	for _, prefix := range style.registry {
		records = append(records, b.addRecord(root, z, prefix+name, cloud.RecordData{Kind: "TXT", TTL: recordTTL, Values: []string{heritage}}))
	}
	return records
}

// publish stands in for external-dns under the policy upsert-only, which never deletes.
func (c *cluster) publish(o *cloud.Object, spec Publication) {
	var records []*cloud.Record
	var balancer *cloud.LoadBalancer
	provide := func() {
		balancer, _ = o.Subject.(*cloud.LoadBalancer)
		source := strings.ToLower(string(o.Kind)) + "/" + o.Namespace + "/" + o.Name
		records = c.b.addRecords(c.label+"/records/"+o.Name, o.Name, source, spec, balancer)
	}
	if provide(); len(records) > 0 {
		o.Host = records[0].ID
	}
	l := c.controller(externalDNS)
	c.react(func() bool {
		return o.Live() && l.Running() && (o.Subject != balancer || slices.ContainsFunc(records, func(r *cloud.Record) bool { return r.Gone }))
	}, provide)
}
