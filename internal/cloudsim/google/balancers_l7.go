package google

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
)

func (b balancer) ingressDescription() string {
	return fmt.Sprintf(`{"kubernetes.io/ingress-name": %q}`, b.key)
}

func (b balancer) backendDescription() string {
	return fmt.Sprintf(`{"kubernetes.io/service-name":%q,"kubernetes.io/service-port":"80"}`, b.key)
}

func (b balancer) ingressObject(finalizer string, rule, proxy, urlMap, backend *Resource, parts ...*Resource) *Object {
	ingress := b.put(b.under(), "Ingress", b.key, "spec: {defaultBackend: {service: {name: %s, port: {number: 80}}}}", b.name)
	showAddress(ingress, rule)
	ingress.annotate(map[string]string{
		"ingress.kubernetes.io/forwarding-rule": rule.Name, "ingress.kubernetes.io/target-proxy": proxy.Name,
		"ingress.kubernetes.io/url-map": urlMap.Name, "ingress.kubernetes.io/backends": compact(Doc{backend.Name: "HEALTHY"}),
	})
	firewall := b.shared("l7-firewall", Global, "firewalls", "k8s-fw-l7--"+b.ingressUID, "GCE L7 firewall rule")
	return b.control(ingress, finalizer, append(parts, firewall)...)
}

// ingress is an Ingress with TLS, named by the second scheme, on NEGs of pods.
func (b balancer) ingress() *Object {
	id, described := contentHash(b.SystemUID(), 8), b.ingressDescription()
	tail := strings.Join([]string{id, b.namespace, b.name, contentHash(b.SystemUID()+";"+b.namespace+";"+b.name, 8)}, "-")
	service := b.service("ClusterIP").annotate(map[string]string{"cloud.google.com/neg": `{"ingress":true}`})
	check := b.own("check", Global, "healthChecks", b.negName(), "Default kubernetes L7 Loadbalancing health check for NEG.")
	backend := b.own("backend", Global, "backendServices", b.negName(), b.backendDescription(), append(b.negs(service, b.negName(), "GCE_VM_IP_PORT"), check)...)
	urlMap := b.own("map", Global, "urlMaps", "k8s2-um-"+tail, "", backend)
	certificate := b.own("certificate", Global, "sslCertificates", fmt.Sprintf("k8s2-cr-%s-%s-%s", id, contentHash(tail, 16), b.g.World.Hex(tail, 16)), "")
	proxy := b.own("proxy", Global, "targetHttpProxies", "k8s2-tp-"+tail, described, urlMap)
	secureProxy := b.own("https-proxy", Global, "targetHttpsProxies", "k8s2-ts-"+tail, described, urlMap, certificate)
	if b.ManagedCertificate {
		secureProxy.Uses = append(secureProxy.Uses, b.managedCertificate())
	}
	address := b.address("k8s2-fr-"+tail, "")
	rule := b.rule("rule", Global, "k8s2-fr-"+tail, described, append(address, proxy)...)
	secureRule := b.rule("https-rule", Global, "k8s2-fs-"+tail, described, append(address, secureProxy)...)
	ingress := b.ingressObject("networking.gke.io/ingress-finalizer-V2", rule, proxy, urlMap, backend,
		append([]*Resource{rule, secureRule, proxy, secureProxy, certificate, urlMap, backend, check}, address...)...)
	ingress.annotate(map[string]string{
		"ingress.kubernetes.io/https-forwarding-rule": secureRule.Name, "ingress.kubernetes.io/https-target-proxy": secureProxy.Name,
		"ingress.kubernetes.io/ssl-cert": certificate.Name,
	})
	if len(address) > 0 {
		ingress.annotate(map[string]string{"ingress.kubernetes.io/static-ip": address[0].Name})
	} else {
		ingress.annotate(map[string]string{"kubernetes.io/ingress.global-static-ip-name": path.Base(b.Address)})
	}
	return ingress
}

// managedCertificate follows gke-managed-certs: the name is random, the object has no finalizer, and a ConfigMap links the two.
func (b balancer) managedCertificate() *Resource {
	certificate := b.own("managed-certificate", Global, "sslCertificates", "mcrt-"+b.g.World.UUID(b.under()+"/certificate"), "")
	b.serve("networking.gke.io/v1", "ManagedCertificate")
	object := b.put(b.under(), "ManagedCertificate", b.key, "{spec: {domains: [%s.example.com]}, status: {certificateName: %s}}", b.name, certificate.Name)
	entry := compact(Doc{"Key": Doc{"Namespace": b.namespace, "Name": b.name}, "Value": Doc{"SslCertificateName": certificate.Name, "SoftDeleted": false}})
	b.put(b.home(), "ConfigMap", "kube-system/managed-certificate-config", `data: {"1": %q}`, entry).tend = func() {
		switch {
		case live(object):
			b.remake(certificate)
		case live(certificate) && len(b.g.Users(certificate)) == 0:
			b.g.startDeletion(certificate)
		}
	}
	return certificate
}

// classicIngress is an Ingress named by the first scheme, on the cluster's instance groups.
func (b balancer) classicIngress() *Object {
	b.service("NodePort")
	tail, groups := fmt.Sprintf("%s-%s--%s", b.namespace, b.name, b.ingressUID), b.instanceGroups()
	backendName := fmt.Sprintf("k8s-be-%d--%s", 30000+int(sha256.Sum256([]byte(b.key))[0]), b.ingressUID)
	check := b.own("check", Global, "healthChecks", backendName, "Default kubernetes L7 Loadbalancing health check.")
	backend := b.own("backend", Global, "backendServices", backendName, b.backendDescription(), slices.Concat(groups, []*Resource{check})...)
	urlMap := b.own("map", Global, "urlMaps", "k8s-um-"+tail, "", backend)
	proxy := b.own("proxy", Global, "targetHttpProxies", "k8s-tp-"+tail, b.ingressDescription(), urlMap)
	rule := b.rule("rule", Global, "k8s-fw-"+tail, b.ingressDescription(), proxy)
	return b.ingressObject("networking.gke.io/ingress-finalizer", rule, proxy, urlMap, backend,
		append([]*Resource{rule, proxy, urlMap, backend, check}, groups...)...)
}

// gateway is a Gateway. Its controller is not public, so only the shape of its names is real.
func (b balancer) gateway() *Object {
	prefix := "gkegw1-" + contentHash(b.UID, 4)
	name := func(part string) string {
		return strings.Join([]string{prefix, b.namespace, b.name, contentHash(b.key+part, 12)}, "-")
	}
	description := compact(Doc{
		"k8sCluster":  "/" + path.Join("projects", b.Project.Number, "locations", b.Location, "clusters", b.Name),
		"k8sResource": "/" + path.Join("namespaces", b.namespace, "gateways", b.name),
	})
	service := b.service("ClusterIP").annotate(map[string]string{"cloud.google.com/neg": `{"exposed_ports":{"80":{}}}`})
	check := b.own("check", Global, "healthChecks", name("backend"), description)
	backend := b.own("backend", Global, "backendServices", name("backend"), description, append(b.negs(service, b.negName(), "GCE_VM_IP_PORT"), check)...)
	urlMap := b.own("map", Global, "urlMaps", name("map"), description, backend)
	proxy := b.own("proxy", Global, "targetHttpProxies", name("map"), description, urlMap)
	address := b.address(name("address"), description)
	rule := b.rule("rule", Global, name("rule"), description, append(address, proxy)...)
	rule.Fields["loadBalancingScheme"], backend.Fields["loadBalancingScheme"] = "EXTERNAL_MANAGED", "EXTERNAL_MANAGED"
	firewall := b.shared("gateway-firewall", Global, "firewalls", prefix+"-l7-"+b.Network.Name+"-global", "")

	b.serve("gateway.networking.k8s.io/v1", "Gateway")
	gateway := b.put(b.under(), "Gateway", b.key, `{status: {addresses: [{type: IPAddress, value: %s}]},
  spec: {gatewayClassName: gke-l7-global-external-managed, listeners: [{name: http, port: 80, protocol: HTTP}]}}`, rule.Fields["IPAddress"])
	parts := append([]*Resource{rule, proxy, urlMap, backend, check, firewall}, address...)
	for _, part := range parts {
		gateway.annotate(map[string]string{
			"networking.gke.io/" + strings.ReplaceAll(SnakeCase(part.Collection), "_", "-"): "/" + path.Join("projects", part.Project.Number, part.Place, part.Collection, part.Name),
		})
	}
	return b.control(gateway, "gateway.finalizer.networking.gke.io", parts...)
}
