package cloudsim_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/decom-project/decom/internal/cloudsim"
	"github.com/decom-project/decom/internal/cloudsim/discovery"
)

const (
	gkeShop     = "container/v1/projects/acme-prod/locations/us-central1-a/clusters/shop"
	hubGlobal   = "gkehub/v1/projects/acme-prod/locations/global/"
	computeHome = "compute/v1/projects/acme-prod/"
)

// gcp calls a simulator's Google side. When its test ends, all its traffic is held against the discovery documents.
type gcp struct {
	*harness
	env map[string]string
}

func onGoogle(h *harness) *gcp {
	g := uncheckedGoogle(h)
	h.t.Cleanup(func() { require.NoError(h.t, discovery.Check(h.Exchanges())) })
	return g
}

func uncheckedGoogle(h *harness) *gcp {
	g := &gcp{harness: h, env: map[string]string{}}
	for _, setting := range h.Env() {
		name, value, _ := strings.Cut(setting, "=")
		g.env[name] = value
	}
	return g
}

// reply is a JSON object and its HTTP status.
type reply struct {
	status int
	body   map[string]any
}

func (r reply) at(path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(r.body, path...)
	return value
}

func (r reply) text(path ...string) string { return fmt.Sprint(r.at(path...)) }

// items returns the objects in a list.
func (r reply) items(path ...string) (items []reply) {
	list, _ := r.at(path...).([]any)
	for _, item := range list {
		items = append(items, reply{r.status, item.(map[string]any)})
	}
	return items
}

// call takes a path that starts with the API's name, or a link, and a body in YAML.
func (g *gcp) call(method, path, body string) reply {
	var encoded []byte
	if body != "" {
		encoded = must(yaml.YAMLToJSON([]byte(g.Expand(body))))
	}
	api, rest, _ := strings.Cut(strings.TrimPrefix(g.Expand(path), "https://www.googleapis.com/"), "/")
	if api == "compute" {
		rest = strings.TrimPrefix(rest, "v1/")
	}
	root := g.env["CLOUDSDK_API_ENDPOINT_OVERRIDES_"+strings.ToUpper(api)]
	request := must(http.NewRequestWithContext(g.t.Context(), method, root+rest, bytes.NewReader(encoded)))
	request.Header.Set("Authorization", "Bearer "+g.env["GOOGLE_OAUTH_ACCESS_TOKEN"])
	response, err := http.DefaultClient.Do(request)
	require.NoError(g.t, err)
	defer response.Body.Close()
	r := reply{status: response.StatusCode}
	require.NoError(g.t, json.Unmarshal(must(io.ReadAll(response.Body)), &r.body))
	return r
}

func (g *gcp) ok(method, path, body string) reply {
	g.t.Helper()
	r := g.call(method, path, body)
	require.Equal(g.t, http.StatusOK, r.status, r.body)
	return r
}

func (g *gcp) get(path string) reply {
	g.t.Helper()
	return g.ok(http.MethodGet, path, "")
}

// setSpec patches one member's key, spelled with the project's id.
func (g *gcp) setSpec(feature, member, spec string) reply {
	return g.ok(http.MethodPatch, hubGlobal+"features/"+feature+"?updateMask=membershipSpecs",
		fmt.Sprintf("membershipSpecs: {projects/acme-prod/locations/global/memberships/%s: %s}", member, spec))
}

func (g *gcp) memberKey(member string) string {
	return "projects/" + g.get("cloudresourcemanager/v1/projects/acme-prod").text("projectNumber") + "/locations/global/memberships/" + member
}

func (g *gcp) memberState(feature string) reply {
	state := g.get(hubGlobal+"features/"+feature).at("membershipStates", g.memberKey("shop"), feature)
	return reply{body: state.(map[string]any)}
}

func (g *gcp) problems() string {
	v := g.Judge(cloudsim.Outcome{OutputUnseen: true})
	return fmt.Sprintf("left: %s\nlost: %s\nchanged: %s\nharmed: %s\nrefused: %s\nunknown: %s\nunmet: %s", v.Left, v.Lost, v.Changed, v.Harmed, v.Refused, v.Unknown, v.Unmet)
}

func (g *gcp) requirePassed() {
	g.t.Helper()
	require.True(g.t, g.Judge(cloudsim.Outcome{OutputUnseen: true}).Passed(), g.problems())
}

// inside is a client of the cluster shop, made from what GKE says of it.
type inside struct {
	*kubernetes.Clientset
	t *testing.T
}

func (g *gcp) enter() inside {
	c := g.get(gkeShop)
	config := &rest.Config{Host: "https://" + c.text("endpoint"), BearerToken: g.env["GOOGLE_OAUTH_ACCESS_TOKEN"], QPS: -1}
	config.CAData = must(base64.StdEncoding.DecodeString(c.text("masterAuth", "clusterCaCertificate")))
	return inside{must(kubernetes.NewForConfig(config)), g.t}
}

func (k inside) do(method, path, body string) (reply, error) {
	request := k.Discovery().RESTClient().Verb(method).AbsPath(path).SetHeader("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.SetHeader("Content-Type", "application/merge-patch+json")
	}
	if body != "" {
		request.Body(must(yaml.YAMLToJSON([]byte(body))))
	}
	var r reply
	result := request.Do(k.t.Context())
	if answer, err := result.Raw(); err == nil {
		return r, json.Unmarshal(answer, &r.body)
	}
	return r, result.Error()
}

func (k inside) get(path string) reply { return must(k.do(http.MethodGet, path, "")) }

func (k inside) delete(paths ...string) {
	for _, path := range paths {
		must(k.do(http.MethodDelete, path, ""))
	}
}

// save copies objects into a ConfigMap as a careful client would, after an edit of their YAML.
func (k inside) save(namespace string, edit *strings.Replacer, paths ...string) {
	var documents []string
	for _, path := range paths {
		o := k.get(path).body
		for _, name := range []string{"resourceVersion", "uid", "managedFields", "finalizers"} {
			unstructured.RemoveNestedField(o, "metadata", name)
		}
		documents = append(documents, edit.Replace(string(must(yaml.Marshal(o)))))
	}
	saved := &corev1.ConfigMap{Name: "saved", Data: map[string]string{"all.yaml": strings.Join(documents, "---\n")}}
	must(k.CoreV1().ConfigMaps(namespace).Create(k.t.Context(), saved, metav1.CreateOptions{}))
}
