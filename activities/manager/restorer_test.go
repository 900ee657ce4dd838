package manager

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// serving is a management cluster with one kind, whose listing has this status and no items.
func serving(t *testing.T, kind schema.GroupKind, status int) *API {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/apis":
			fmt.Fprintf(w, `{"groups":[{"name":%q,"versions":[{"groupVersion":"%[1]s/v1","version":"v1"}]}]}`, kind.Group)
		case strings.HasSuffix(r.URL.Path, "/v1"):
			fmt.Fprintf(w, `{"resources":[{"name":"things","kind":%q,"verbs":["list"]}]}`, kind.Kind)
		default:
			w.WriteHeader(status)
			fmt.Fprint(w, `{"apiVersion":"v1","kind":"List","items":[]}`)
		}
	}))
	t.Cleanup(server.Close)
	file := filepath.Join(t.TempDir(), "kubeconfig")
	config := `{"current-context":"c","contexts":[{"name":"c","context":{"cluster":"c"}}],"clusters":[{"name":"c","cluster":{"server":%q}}]}`
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, config, server.URL), 0o600))
	return &API{kubeconfig: Kubeconfig{File: file}}
}

func TestARestorerThatCannotBeReadIsNeitherFoundNorRuledOut(t *testing.T) {
	flux := map[string]string{kustomization.Group + "/namespace": "flux", kustomization.Group + "/name": "clusters"}
	argo := map[string]string{"app.kubernetes.io/instance": "clusters"}
	for name, c := range map[string]struct {
		labels map[string]string
		served schema.GroupKind
		status int
		owner  string
	}{
		"Flux's has gone":        {flux, kustomization, http.StatusOK, ""},
		"Flux's are forbidden":   {flux, kustomization, http.StatusForbidden, ""},
		"Flux runs elsewhere":    {flux, application, http.StatusOK, "Flux's Kustomization flux/clusters"},
		"the label is a chart's": {argo, application, http.StatusOK, ""},
		"Argo's are forbidden":   {argo, application, http.StatusForbidden, ""},
	} {
		top := &Object{}
		top.SetLabels(c.labels)
		owner, err := (&Deletion{API: serving(t, c.served, c.status)}).restorerOf(t.Context(), &Record{Top: top})
		assert.Equal(t, c.owner, owner, name)
		assert.Equal(t, c.status != http.StatusOK, err != nil, "%s: %v", name, err)
	}
}
