package kube

import "strings"

// apiPath is what a URL of a Kubernetes API names. Its plural is empty for what is not about objects.
type apiPath struct{ apiVersion, plural, namespace, name, subresource string }

func parseAPIPath(path string) (p apiPath) {
	parts := strings.Split(strings.Trim(path, "/"), "/")
	versionEnds := map[string]int{"api": 2, "apis": 3}[parts[0]]
	if versionEnds == 0 || len(parts) < versionEnds {
		return p
	}
	p.apiVersion, parts = strings.Join(parts[1:versionEnds], "/"), parts[versionEnds:]
	if len(parts) > 2 && parts[0] == "namespaces" && parts[2] != "finalize" && parts[2] != "status" {
		p.namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "", "")
	p.plural, p.name, p.subresource = parts[0], parts[1], parts[2]
	return p
}
