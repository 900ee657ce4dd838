package cloudsim_test

import (
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/decom-project/decom/internal/cloudsim"
	"github.com/decom-project/decom/internal/cloudsim/discovery"
	"github.com/decom-project/decom/internal/cloudsim/google"
	"github.com/decom-project/decom/internal/cloudsim/googleapi"
)

// pages follows a listing's tokens.
func (g *gcp) pages(path string) (pages []reply) {
	for token := ""; token != "<nil>"; token = pages[len(pages)-1].text("nextPageToken") {
		pages = append(pages, g.get(path+"pageToken="+token))
	}
	return pages
}

const everything = `
google:
  clusters:
    shop:
      routes: true
      labels: {team: shop}
      policyController: {olderForm: true}
      configSync: {}
      workloads: {db: {}}
      claims: {data: {usedBy: db}, wide: {regional: true}}
      exposed: {a: {kind: classic}, b: {kind: classicInternal}, c: {kind: internal}, d: {kind: ingress}, e: {kind: classicIngress}, f: {kind: gateway}}
    blog: {autopilot: true, location: us-central1, policyController: {}}
  resources:
    tcp: {kind: targetTcpProxies, uses: [shop/balancers/d/backend]}
    ssl: {kind: targetSslProxies, uses: [shop/balancers/d/backend, shop/balancers/d/certificate]}
    two-paths: {kind: urlMaps, location: us-central1, uses: [shop/balancers/b/backend, shop/balancers/c/backend]}
`

func TestEveryGoogleMethodAnswersAsTheDocumentsSay(t *testing.T) {
	g := onGoogle(playYAML(t, everything, instant))
	for _, version := range []string{"v1", "v3"} {
		project := "cloudresourcemanager/" + version + "/projects/acme-prod"
		g.get(project)
		g.ok(http.MethodPost, project+":testIamPermissions", "permissions: [compute.disks.list]")
	}
	g.ok(http.MethodPost, computeHome+"global/snapshots", `{name: one, sourceDisk: "projects/acme-prod/zones/us-central1-a/disks/${shop/volumes/data}", labels: {by: test}}`)
	g.ok(http.MethodPost, zonalDisks+"${shop/volumes/data}/createSnapshot", "name: two")
	g.ok(http.MethodPost, computeHome+"regions/us-central1/disks/${shop/volumes/wide}/createSnapshot", "name: three")
	var links []string
	for name, collection := range google.Collections {
		found := len(links)
		for _, place := range []string{"global", "regions/us-central1", "zones/us-central1-a"} {
			if !collection.LivesIn(place) {
				continue
			}
			in := computeHome + place + "/" + name
			for _, page := range g.pages(in + "?") {
				for _, item := range page.items("items") {
					links = append(links, g.get(item.text("selfLink")).text("selfLink"))
				}
			}
			assert.Equal(t, http.StatusNotFound, g.call(http.MethodGet, in+"/none", "").status)
			if !collection.ReadOnly {
				assert.Equal(t, http.StatusNotFound, g.call(http.MethodDelete, in+"/none", "").status)
			}
			if verb := map[string]string{"instanceGroups": "listInstances", "networkEndpointGroups": "listNetworkEndpoints"}[name]; verb != "" {
				g.call(http.MethodPost, in+"/none/"+verb, "")
				if strings.HasPrefix(place, "zones") {
					assert.Len(t, g.ok(http.MethodPost, links[found]+"/"+verb, "").items("items"), 1)
				}
			}
		}
		assert.Greater(t, len(links), found, name)
		if collection.Aggregated {
			g.pages(computeHome + "aggregated/" + name + "?")
		}
	}
	g.pages(hubGlobal + "memberships?")
	g.pages(hubGlobal + "features?")
	g.get(hubGlobal + "memberships/blog")
	g.get("gkehub/v1/" + g.setSpec("policycontroller", "blog", uninstall).text("name"))
	g.get(hubGlobal + "features/policycontroller")
	g.get("gkehub/v1/" + g.ok(http.MethodDelete, hubGlobal+"features/policycontroller", "").text("name"))
	g.ok(http.MethodDelete, hubGlobal+"memberships/blog", "")
	g.get("container/v1/projects/acme-prod/locations/-/clusters")
	g.get(gkeShop)
	g.ok(http.MethodPut, gkeShop, "update: {desiredFleet: {}}")
	const operations = "container/v1/projects/acme-prod/locations/us-central1-a/operations"
	assert.Equal(t, "DONE", g.get(operations+"/"+g.ok(http.MethodDelete, gkeShop, "").text("name")).text("status"))
	g.get(operations)
	for _, link := range links {
		if strings.HasSuffix(link, "networks/main") {
			continue
		}
		if operation := g.call(http.MethodDelete, link, ""); operation.status == http.StatusOK {
			g.get(operation.text("selfLink"))
			assert.Equal(t, "DONE", g.ok(http.MethodPost, operation.text("selfLink")+"/wait", "").text("status"))
		}
	}

	called := map[string]bool{}
	for _, call := range g.Calls() {
		called[call.Service+":"+call.Action] = true
	}
	for _, method := range googleapi.Methods() {
		assert.True(t, called[method], "%s was not checked", method)
	}
}

func TestTheDiscoveryCheckFindsEachKindOfMistake(t *testing.T) {
	const disks, feature = "/" + computeHome + "zones/z/disks", "/" + hubGlobal + "features/f"
	for mistake, e := range map[string]struct{ method, url, request, reply string }{
		"no document has this method":   {"PUT", disks, "", "{}"},
		"has no parameter pageSize":     {"GET", disks + "?pageSize=1", "", "{}"},
		"not of format uint32":          {"GET", disks + "?maxResults=many", "", "{}"},
		"not of type boolean":           {"GET", feature + "?returnPartialSuccess=1", "", "{}"},
		"takes no body":                 {"GET", disks, "{}", "{}"},
		"items[0] has no field nom":     {"GET", disks, "", `{"items": [{"nom": "a"}]}`},
		"is of type number, not string": {"GET", disks + "/a", "", `{"sizeGb": 20}`},
		`is "FINE", not one of`:         {"GET", disks + "/a", "", `{"status": "FINE"}`},
		"not of format google-datetime": {"GET", feature, "", `{"createTime": "today"}`},
		`is "OFF", not one of`:          {"PATCH", feature, `{"membershipSpecs": {"k": {"policycontroller": {"policyControllerHubConfig": {"installSpec": "OFF"}}}}}`, "{}"},
	} {
		err := discovery.Check([]discovery.Exchange{{Method: e.method, URL: must(url.Parse(e.url)), Request: []byte(e.request), Status: http.StatusOK, Reply: []byte(e.reply)}})
		require.ErrorContains(t, err, mistake)
	}
}

func TestWhatGoogleDoesNotModelIsRejectedAndJudged(t *testing.T) {
	for _, c := range [][3]string{
		{http.MethodDelete, computeHome + "global/networks/main", ""},
		{http.MethodGet, zonalDisks + "a?fields=name", ""},
		{http.MethodGet, computeHome + "aggregated/disks?filter=sizeGb>1", ""},
		{http.MethodPut, gkeShop, "update: {desiredMasterVersion: latest}"},
		{http.MethodPatch, hubGlobal + "features/policycontroller?updateMask=labels", "{}"},
	} {
		g := uncheckedGoogle(play(t, "policy-controller", instant))
		assert.Equal(t, http.StatusBadRequest, g.call(c[0], c[1], c[2]).status, c)
		assert.Len(t, g.Judge(cloudsim.Outcome{}).Unknown, 1, c)
	}
}

func TestGoogleListingsPageAndFilter(t *testing.T) {
	g := onGoogle(play(t, "gke-disks", instant))
	var sizes []int
	for _, page := range g.pages(computeHome + "zones/us-central1-a/disks?maxResults=2&filter=" + url.QueryEscape(`(labels.goog-k8s-cluster-name = shop) (name ne "gke-.*")`) + "&") {
		sizes = append(sizes, len(page.items("items")))
	}
	assert.Equal(t, []int{1, 2, 1}, sizes)
}

func TestARoleBindsGoogleAndKubernetes(t *testing.T) {
	s := must(cloudsim.Load(filepath.Join(scenarioDir, "gke-busy.yaml")))
	role := "includedPermissions: [container.clusters.get, container.configMaps.get, compute.firewalls.delete]"
	g := onGoogle(start(t, s, cloudsim.Options{Role: []byte(role)}))
	assert.Contains(t, g.call(http.MethodDelete, gkeShop, "").text("error", "message"), "container.clusters.delete")
	assert.Contains(t, g.call(http.MethodDelete, computeHome+"global/firewalls/a", "").text("error", "message"), "compute.networks.updatePolicy")
	held := g.ok(http.MethodPost, "cloudresourcemanager/v3/projects/acme-prod:testIamPermissions", "permissions: [container.clusters.get, container.clusters.delete]")
	assert.Equal(t, []any{"container.clusters.get"}, held.at("permissions"))
	g.enter().get("/api/v1/namespaces/kube-system/configmaps/ingress-uid")
	_, err := g.enter().do(http.MethodGet, "/api/v1/pods", "")
	assert.True(t, apierrors.IsForbidden(err), err)

	_, err = cloudsim.Start(s, cloudsim.Options{Role: []byte(`includedPermissions: ["compute.*"]`)})
	require.ErrorContains(t, err, "compute.*")
}

func TestGoogleHasTheSameFaultsAsAWS(t *testing.T) {
	g := onGoogle(play(t, "gke-guards/read-denied", instant))
	assert.Equal(t, http.StatusForbidden, g.call(http.MethodGet, computeHome+"aggregated/targetPools", "").status)

	g = onGoogle(play(t, "gke-guards/credentials-expire", frozen))
	g.ok(http.MethodDelete, gkeShop, "")
	assert.Equal(t, http.StatusUnauthorized, g.call(http.MethodGet, gkeShop, "").status)
	require.NoError(t, g.Apply("renewed"))
	uncheckedGoogle(g.harness).get(gkeShop)

	g = onGoogle(playYAML(t, "{google: {clusters: {shop: {}}}, api: {throttle: {burst: 1, refill: 1}}}", frozen))
	g.get(gkeShop)
	assert.Equal(t, http.StatusTooManyRequests, g.call(http.MethodGet, gkeShop, "").status)

	g = onGoogle(playYAML(t, "{google: {clusters: {shop: {}}}, api: {staleReads: 1}}", instant))
	started := time.Now()
	g.get(gkeShop)
	g.ok(http.MethodDelete, gkeShop, "")
	if stale := g.call(http.MethodGet, gkeShop, ""); time.Since(started) < 3*time.Second {
		assert.Equal(t, "RUNNING", stale.text("status"))
	}
	assert.Equal(t, http.StatusNotFound, g.call(http.MethodGet, gkeShop, "").status)
}

func TestNoGoogleSettingIsInherited(t *testing.T) {
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", "inherited")
	t.Setenv("CLOUDSDK_CORE_PROJECT", "inherited")
	g := onGoogle(play(t, "private-endpoint", instant))
	assert.NotContains(t, g.env, "GOOGLE_APPLICATION_CREDENTIALS")
	assert.NotContains(t, g.env, "CLOUDSDK_CORE_PROJECT")
	assert.Regexp(t, `^127\.0\.0\.1:\d+$`, g.env["GCE_METADATA_HOST"])
	assert.DirExists(t, g.env["CLOUDSDK_CONFIG"])
}
