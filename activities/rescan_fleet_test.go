package activities_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/decom-project/decom/activities/fleet"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const withPolicyController = `google: {clusters: {shop: {policyController: {}, policies: true}}}`

var partKinds = []string{fleet.WebhookKind, fleet.ControllerKind, fleet.NamespaceKind, fleet.DefinitionKind, fleet.AccessKind}

func ofAllMembers(feature string) *pb.Target {
	asked := &pb.FleetFeature{Feature: feature, Project: "acme-prod", Location: "global", AllMemberships: true}
	return &pb.Target{Target: &pb.Target_FleetFeature{FleetFeature: asked}}
}

func planned(t *testing.T, cloud string, scale float64, feature string) *deletion {
	t.Helper()
	d := begin(t, cloud, scale, ofAllMembers(feature), &pb.Options{})
	blockers, _ := d.scan()
	require.Empty(t, blockers)
	require.NotEmpty(t, d.doomed(partKinds...))
	return d
}

func TestCancellingDoesNotRearmASyncThatTheFleetIsAboutToDelete(t *testing.T) {
	d := planned(t, `google: {clusters: {shop: {configSync: {propagation: Foreground}}}}`, frozen, plan.ConfigManagement)
	policy := func() string {
		sync, err := d.inside("rootsyncs.v1beta1.configsync.gke.io", kube.ConfigSyncNamespace).Get(t.Context(), "root-sync", metav1.GetOptions{})
		require.NoError(t, err)
		return sync.GetAnnotations()["configsync.gke.io/deletion-propagation-policy"]
	}
	d.ask(fleet.SaveKind, fleet.OrphanKind)
	require.NoError(t, d.undo(fleet.OrphanKind))
	require.Equal(t, "Foreground", policy(), "until the uninstall is asked for, it can be undone")

	d.ask(fleet.OrphanKind, fleet.UninstallKind)
	require.ErrorContains(t, d.undo(fleet.OrphanKind), "stays set to Orphan")
	assert.Equal(t, "Orphan", policy())
	require.ErrorContains(t, d.undo(fleet.StopKind), "syncing stays stopped")
}

func TestSignsOfAUsersOwnGatekeeperBeatEarlierEvidence(t *testing.T) {
	for _, patch := range []string{
		`{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"openpolicyagent/gatekeeper:v3.20.0"}]}}}}`,
		`{"metadata":{"labels":{"app.kubernetes.io/managed-by":"Helm"}}}`,
	} {
		for _, form := range []string{"{}", "{olderForm: true}"} {
			d := planned(t, `google: {clusters: {shop: {policies: true, policyController: `+form+`}}}`, frozen, plan.PolicyController)
			require.NoError(t, d.inside("deployments.v1.apps", "gatekeeper-system").merge(t.Context(), "gatekeeper-audit", patch))
			d.scan()
			assert.Empty(t, d.doomed(append(partKinds, fleet.UninstallKind)...), form+patch)
		}
	}
}

func (d *deletion) deleteThrough(api, path string) {
	d.t.Helper()
	endpoint := strings.TrimSuffix(os.Getenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_"+api), "/")
	request, err := http.NewRequestWithContext(d.t.Context(), http.MethodDelete, endpoint+"/v1/projects/acme-prod/locations/"+path, nil)
	require.NoError(d.t, err)
	request.Header.Set("Authorization", "Bearer "+os.Getenv("GOOGLE_OAUTH_ACCESS_TOKEN"))
	response, err := http.DefaultClient.Do(request)
	require.NoError(d.t, err)
	defer response.Body.Close()
	require.Equal(d.t, http.StatusOK, response.StatusCode)
}

func TestPartsAreGoneWithTheClusterAndNotWithTheMembership(t *testing.T) {
	d := planned(t, withPolicyController, instant, plan.PolicyController)
	parts := d.doomed(partKinds...)
	d.deleteThrough("GKEHUB", "global/memberships/shop")
	blockers, _ := d.scan()
	assert.Contains(t, blockers, "it has left the fleet")
	assert.ElementsMatch(t, parts, d.doomed(partKinds...))

	d.deleteThrough("CONTAINER", "us-central1-a/clusters/shop")
	blockers, _ = d.scan()
	assert.Empty(t, blockers)
	assert.Empty(t, d.doomed(partKinds...))
}

// showSpecOff has the fleet show the uninstall as accepted, while a frozen cloud does nothing about it.
func showSpecOff(t *testing.T) {
	t.Helper()
	const setting = "CLOUDSDK_API_ENDPOINT_OVERRIDES_GKEHUB"
	hub, err := url.Parse(os.Getenv(setting))
	require.NoError(t, err)
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(hub) },
		ModifyResponse: func(response *http.Response) error {
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			response.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte("INSTALL_SPEC_ENABLED"), []byte("INSTALL_SPEC_NOT_INSTALLED"))))
			response.Header.Del("Content-Length")
			return err
		},
	})
	t.Cleanup(server.Close)
	t.Setenv(setting, server.URL)
}

func TestAKeepAfterTheUninstallIsTooLate(t *testing.T) {
	for _, keep := range []string{"shop", "shop/namespaces/gatekeeper-system", "shop/policycontroller"} {
		t.Run(keep, func(t *testing.T) {
			d := planned(t, withPolicyController, frozen, plan.PolicyController)
			d.ask(fleet.SaveKind, fleet.UninstallKind)
			showSpecOff(t)
			d.options.Keep = []string{keep}
			for range 2 {
				blockers, _ := d.scan()
				require.Contains(t, blockers, "too late to keep")
			}
		})
	}
}

func TestAKeepWaitsForAPatchThatTheFleetDoesNotShowYet(t *testing.T) {
	for _, keep := range []string{"shop", "shop/namespaces/gatekeeper-system", "shop/policycontroller"} {
		t.Run(keep, func(t *testing.T) {
			d := planned(t, withPolicyController, 0.4, plan.PolicyController)
			d.ask(fleet.SaveKind, fleet.UninstallKind)
			d.options.Keep = []string{keep}
			blockers, _ := d.scan()
			assert.Contains(t, blockers, "too late to keep")
		})
	}
}

func TestWhatTheUninstallLeftCanBeKept(t *testing.T) {
	for _, keep := range []string{"shop", "shop/policycontroller", "shop/namespaces/gatekeeper-system"} {
		d := planned(t, withPolicyController+"\nquirks: {uninstallLeavesNamespace: true}", instant, plan.PolicyController)
		d.ask(fleet.SaveKind, fleet.UninstallKind)
		d.options.Keep = []string{keep}
		blockers, notice := d.scan()
		assert.Empty(t, blockers, keep)
		assert.Equal(t, !strings.Contains(keep, "namespaces"), strings.Contains(notice, "some of what was to stay has gone"), keep)
		assert.Equal(t, pb.Fate_FATE_KEEP, d.only(fleet.NamespaceKind).GetFate(), keep)
		assert.False(t, slices.ContainsFunc(d.of(fleet.ControllerKind), func(r *pb.Resource) bool { return !plan.Gone(r) }), keep)
	}
}
