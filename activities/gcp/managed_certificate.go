package gcp

import (
	"context"
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/decom-project/decom/activities"
)

// isManagedCertificate goes by the prefix. GKE's certificate controller follows it with a random UUID, and writes no description.
func isManagedCertificate(name string) bool { return strings.HasPrefix(name, "mcrt-") }

// recordedCertificates has the ManagedCertificate of each certificate, by name. It reads
// the controller's own record, since whoever may write such an object may write its status too.
func (s *Scope) recordedCertificates(ctx context.Context, scan *activities.Scan) (map[string]string, error) {
	api, err := s.Inside.Answering(ctx, scan)
	if api == nil {
		return nil, err
	}
	record, err := api.Get(ctx, configMaps, "kube-system", "managed-certificate-config")
	if err != nil && Classify(err).Class == activities.Blocked {
		scan.Unchecked("the certificate controller's records: %s", err)
		return nil, nil
	}
	if record == nil {
		return nil, err
	}
	sources := map[string]string{}
	entries, _, _ := unstructured.NestedStringMap(record.Object, "data")
	for _, text := range entries {
		var entry struct {
			Key   types.NamespacedName
			Value struct{ SslCertificateName string }
		}
		if json.Unmarshal([]byte(text), &entry) == nil && isManagedCertificate(entry.Value.SslCertificateName) {
			sources[entry.Value.SslCertificateName] = "ManagedCertificate " + entry.Key.String()
		}
	}
	return sources, nil
}
