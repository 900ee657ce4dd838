//go:build interop

package interop

import (
	"cmp"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"
)

const chart = "../deploy/helm/decom"

func TestComposePublishesOnLoopbackOnly(t *testing.T) {
	t.Parallel()
	var project struct {
		Services map[string]struct {
			Ports []struct {
				HostIP string `json:"host_ip"`
			}
		}
	}
	out := run(t, []string{"DECOM_TOKEN=" + token, "POSTGRES_PASSWORD=password"}, "docker-compose", "--file", "../docker-compose.yaml", "config", "--format", "json")
	require.NoError(t, json.Unmarshal([]byte(out), &project))
	require.NotEmpty(t, project.Services["decom"].Ports)
	for name, service := range project.Services {
		for _, port := range service.Ports {
			assert.Equal(t, "127.0.0.1", port.HostIP, name)
		}
	}
}

// kubernetes is a real kube-apiserver that is also an OIDC issuer.
type kubernetes struct {
	url, dir string
	client   *http.Client
}

func (k *kubernetes) write(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(k.dir, name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func startKubernetes(t *testing.T) *kubernetes {
	t.Helper()
	address, etcd := freeAddress(t), "http://"+freeAddress(t).String()
	k := &kubernetes{url: "https://" + address.String(), dir: t.TempDir()}
	certificate, key, err := cert.GenerateSelfSignedCertKey("localhost", []net.IP{address.IP}, nil)
	require.NoError(t, err)
	certFile, keyFile := k.write(t, "tls.crt", certificate), k.write(t, "tls.key", key)
	startDaemon(t, command(t.Context(), t, nil, "etcd", "--data-dir="+filepath.Join(k.dir, "etcd"), "--unsafe-no-fsync",
		"--listen-peer-urls=http://"+freeAddress(t).String(), "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd), "ready to serve")
	startDaemon(t, command(t.Context(), t, nil, "kube-apiserver", "--etcd-servers="+etcd, "--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1", "--secure-port="+strconv.Itoa(address.Port), "--endpoint-reconciler-type=none",
		"--tls-cert-file="+certFile, "--tls-private-key-file="+keyFile, "--authorization-mode=RBAC",
		"--token-auth-file="+k.write(t, "tokens.csv", []byte(token+",admin,admin,system:masters")),
		"--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile,
		"--service-account-issuer="+k.url, "--service-cluster-ip-range=10.100.0.0/16"), "Serving securely")
	k.client, err = rest.HTTPClientFor(&rest.Config{Host: k.url, BearerToken: token, CAFile: certFile})
	require.NoError(t, err)
	await(t, "kube-apiserver", func() bool {
		response, err := k.client.Get(k.url + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return k
}

// create fails on an unknown field, and on any warning, such as Pod Security's.
func (k *kubernetes) create(t *testing.T, path, manifest string) []byte {
	t.Helper()
	response, err := k.client.Post(k.url+path+"?fieldValidation=Strict", "application/yaml", strings.NewReader(manifest))
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusCreated, response.StatusCode, "%s", answer)
	require.Empty(t, response.Header.Values("Warning"))
	return answer
}

// install returns the chart's manifests, by kind.
func (k *kubernetes) install(t *testing.T, namespace, values string, flags ...string) map[string]string {
	t.Helper()
	flags = append([]string{chart, "--set", values}, flags...)
	run(t, nil, "helm", append([]string{"lint", "--strict"}, flags...)...)
	k.create(t, "/api/v1/namespaces", "metadata: {name: "+namespace+", labels: {pod-security.kubernetes.io/warn: restricted}}")
	return k.apply(t, namespace, run(t, nil, "helm", append([]string{"template", "decom"}, flags...)...))
}

func (k *kubernetes) apply(t *testing.T, namespace, manifests string) map[string]string {
	t.Helper()
	byKind := map[string]string{}
	for manifest := range strings.SplitSeq(strings.TrimPrefix(manifests, "---\n"), "---\n") {
		var object metav1.PartialObjectMetadata
		require.NoError(t, yaml.Unmarshal([]byte(manifest), &object))
		path := "/apis/" + object.APIVersion
		if object.APIVersion == "v1" {
			path = "/api/v1"
		}
		if !strings.HasPrefix(object.Kind, "Cluster") && !strings.HasPrefix(object.Kind, "Validating") {
			path += "/namespaces/" + cmp.Or(object.Namespace, namespace)
		}
		plural, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		k.create(t, path+"/"+plural.Resource, manifest)
		byKind[object.Kind] = manifest
	}
	return byKind
}

// token is a service account's. With no audience, it is for the API server itself.
func (k *kubernetes) token(t *testing.T, namespace, account, audience string) string {
	t.Helper()
	var issued struct{ Status struct{ Token string } }
	answer := k.create(t, "/api/v1/namespaces/"+namespace+"/serviceaccounts/"+account+"/token", "spec: {audiences: ["+audience+"]}")
	require.NoError(t, json.Unmarshal(answer, &issued))
	return issued.Status.Token
}

func TestOnKubernetes(t *testing.T) {
	t.Parallel()
	k := startKubernetes(t)
	assert.Contains(t, k.install(t, "embedded", "image=decom:test,tls.secretName=tls,adminTokenSecret=admin,persistence.storageClass=fast"), "StatefulSet")
	assert.Contains(t, k.install(t, "outside", "image=decom:test,tls.behindProxy=true,temporal.address=temporal:7233,filesSecret=files,"+
		"config.tokens[0].name=ci,config.tokens[0].file=/etc/decom/secrets/ci,env[0].name=AWS_REGION,env[0].value=us-west-2"), "Deployment")

	t.Run("a service account's token works, over TLS", func(t *testing.T) {
		k.write(t, "token", []byte(token))
		config := k.write(t, "decom.yaml", []byte(`
oidc: [{name: k8s, issuer: "`+k.url+`", audience: decom, caFile: tls.crt, tokenFile: token}]
grants: [{to: ["k8s:system:serviceaccount:embedded:decom"], roles: [viewer], accounts: ["*"], names: ["*"]}]`))
		address, certFile := freeAddress(t), filepath.Join(k.dir, "tls.crt")
		serveDecom(t, newCloud(t, 0).env, address, "--config", config, "--tls-cert", certFile, "--tls-key", filepath.Join(k.dir, "tls.key"))
		list := func(namespace, audience string) string {
			env := []string{"DECOM_TOKEN=" + k.token(t, namespace, "decom", audience), "SSL_CERT_FILE=" + certFile}
			out, _ := command(t.Context(), t, env, filepath.Join(binDir, "decom"), "list", "--server", "https://"+address.String()).CombinedOutput()
			return string(out)
		}
		assert.Equal(t, "No deletions.\n", list("embedded", "decom"))
		assert.Contains(t, list("embedded", "another-service"), "expected audience")
		assert.Contains(t, list("outside", "decom"), "k8s:system:serviceaccount:outside:decom has no role")
	})
	t.Run("the Job of deploy/rancher", func(t *testing.T) { runRancherJob(t, k) })
}
