package manager

import (
	"context"
	"errors"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/kube"
)

// WorkloadConfig reads the kubeconfig that a manager keeps in a secret. Whoever can
// write that secret must not make decom run a program or read a file, so only
// inline values are taken.
func WorkloadConfig(ctx context.Context, api *API, namespace, cluster string) (*rest.Config, error) {
	secret, err := api.Secret(ctx, namespace, cluster+"-kubeconfig")
	name := "the secret " + namespace + "/" + cluster + "-kubeconfig"
	switch problem, _ := errors.AsType[*activities.Error](err); {
	case err != nil && (problem == nil || problem.Class != activities.Blocked || problem.General):
		return nil, err
	case err != nil:
		return nil, kube.Unusable(name + " may not be read")
	case secret == nil:
		return nil, kube.Unusable(name + " is missing")
	}
	// The parser's error could quote a key.
	unusable := kube.Unusable(name + " is not a kubeconfig for an HTTPS server")
	file, err := clientcmd.Load(secret.Data["value"])
	if err != nil || file.Contexts[file.CurrentContext] == nil {
		return nil, unusable
	}
	current := file.Contexts[file.CurrentContext]
	server, user := file.Clusters[current.Cluster], file.AuthInfos[current.AuthInfo]
	if server == nil || user == nil || !strings.HasPrefix(server.Server, "https://") {
		return nil, unusable
	}
	return &rest.Config{
		Host: server.Server, BearerToken: user.Token,
		ServerName: server.TLSServerName, CAData: server.CertificateAuthorityData, CertData: user.ClientCertificateData, KeyData: user.ClientKeyData,
	}, nil
}
