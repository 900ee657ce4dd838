package cloudsim_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/decom-project/decom/internal/cloudsim"
)

const zonalDisks = computeHome + "zones/us-central1-a/disks/"

func (g *gcp) countUnder(label string) int {
	return len(slices.DeleteFunc(g.Resources(), func(r cloudsim.Resource) bool { return !strings.HasPrefix(r.Label, label+"/") }))
}

func TestDeletingAClusterLeavesItsBalancers(t *testing.T) {
	g := onGoogle(play(t, "gke-load-balancers", instant))
	parts := g.countUnder("shop/balancers")
	g.ok(http.MethodDelete, gkeShop, "")
	assert.Equal(t, http.StatusNotFound, g.call(http.MethodGet, gkeShop, "").status)
	assert.Greater(t, parts, 40)
	assert.Equal(t, parts, g.countUnder("shop"), "all of them, and nothing else")

	pool := computeHome + "regions/us-central1/targetPools/${shop/balancers/web/pool}"
	refusal := g.call(http.MethodDelete, pool, "")
	assert.Equal(t, "resourceInUseByAnotherResource", refusal.items("error", "errors")[0].text("reason"))
	assert.Regexp(t, "refused: .*The target_pool resource .* is already being used by .*forwardingRules/a", g.problems())
	g.ok(http.MethodDelete, computeHome+"regions/us-central1/forwardingRules/${shop/balancers/web/rule}", "")
	g.ok(http.MethodDelete, pool, "")
	g.ok(http.MethodDelete, computeHome+"regions/us-central1/forwardingRules/${shop-2/balancers/web/rule}", "")
	assert.True(t, g.exists("shop-2/balancers/web/rule"), "a live cluster's controller makes it again")
}

func TestGKEMayDeleteBalancersAndRefuseInAnOperation(t *testing.T) {
	g := onGoogle(play(t, "gke-load-balancers/other-outcomes", instant))
	operation := g.ok(http.MethodDelete, computeHome+"global/urlMaps/${shop/balancers/site/map}", "")
	assert.Equal(t, "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE", g.get(operation.text("selfLink")).items("error", "errors")[0].text("code"))
	assert.Regexp(t, "refused: .*url_map", g.problems())
	g.ok(http.MethodDelete, gkeShop, "")
	g.get(computeHome + "global/firewalls/${shop/balancers/shared/http-check-firewall}")
	assert.False(t, g.exists("shop/balancers/site/map"))
	assert.True(t, g.exists("shop/balancers/site/neg/us-central1-a"))
}

func TestControllersDeleteTheirPartsWithTheirObjects(t *testing.T) {
	for _, variant := range []string{"default", "real-api-server"} {
		t.Run(variant, func(t *testing.T) {
			g := onGoogle(play(t, "gke-load-balancers/"+variant, instant))
			k := g.enter()
			web := must(k.CoreV1().Services("store").Get(t.Context(), "web", metav1.GetOptions{}))
			rule := g.get(computeHome + "regions/us-central1/forwardingRules/" + ("a" + strings.ReplaceAll(string(web.UID), "-", ""))[:32])
			assert.Equal(t, web.Status.LoadBalancer.Ingress[0].IP, rule.text("IPAddress"))
			assert.Contains(t, g.get(computeHome+"zones/us-central1-a/networkEndpointGroups/cart-backends").text("description"),
				k.get("/api/v1/namespaces/kube-system").text("metadata", "uid"))
			g.get(computeHome + "global/httpHealthChecks/k8s-" + k.get("/api/v1/namespaces/kube-system/configmaps/ingress-uid").text("data", "uid") + "-node")

			k.delete("/api/v1/namespaces/store/services/web")
			k.get("/version")
			assert.Zero(t, g.countUnder("shop/balancers/web"))
			assert.True(t, g.exists("shop/balancers/shared/http-check"), "mail needs it still")
			for _, collection := range []string{
				"/apis/networking.gke.io/v1/namespaces/store/managedcertificates/", "/api/v1/namespaces/store/services/",
				"/apis/networking.k8s.io/v1/namespaces/store/ingresses/", "/apis/gateway.networking.k8s.io/v1/namespaces/store/gateways/",
			} {
				for _, o := range k.get(collection).items("items") {
					k.delete(collection + o.text("metadata", "name"))
				}
				assert.Empty(t, k.get(collection).items("items"))
			}
			assert.Empty(t, k.get("/apis/networking.gke.io/v1beta1/servicenetworkendpointgroups").items("items"))
			g.ok(http.MethodDelete, gkeShop, "")
			g.ok(http.MethodDelete, computeHome+"zones/us-central1-a/networkEndpointGroups/forgotten-backends", "")
			g.requirePassed()
		})
	}
}

func TestSharedVPCKeepsRulesAndRoutesInTheHostProject(t *testing.T) {
	g := onGoogle(play(t, "gke-load-balancers/shared-vpc", instant))
	assert.Equal(t, "projects/acme-network/global/networks/main", g.get(gkeShop).text("networkConfig", "network"))
	for _, path := range []string{"global/firewalls/${shop/balancers/web/firewall}", "global/routes/${shop/routes/us-central1-a}"} {
		g.get("compute/v1/projects/acme-network/" + path)
		assert.Equal(t, http.StatusNotFound, g.call(http.MethodGet, computeHome+path, "").status)
	}
}

func TestABusyClusterRefusesItsDeletion(t *testing.T) {
	for variant, c := range map[string]struct {
		status          string
		code            int
		heldAgainstThem bool
	}{
		"default":               {"RECONCILING", http.StatusBadRequest, true},
		"creating":              {"PROVISIONING", http.StatusBadRequest, true},
		"deleting":              {"STOPPING", http.StatusBadRequest, true},
		"repair-after-the-look": {"RUNNING", http.StatusBadRequest, false},
		"second-delete-joins":   {"STOPPING", http.StatusOK, false},
		"error":                 {"ERROR", http.StatusOK, false},
	} {
		g := onGoogle(play(t, "gke-busy/"+variant, frozen))
		assert.Equal(t, c.status, g.get(gkeShop).text("status"), variant)
		assert.Equal(t, c.code, g.call(http.MethodDelete, gkeShop, "").status, variant)
		assert.Equal(t, c.heldAgainstThem, strings.Contains(g.problems(), "incompatible operation"), variant)
		assert.Equal(t, "RUNNING", g.get("container/v1/projects/acme-prod/locations/-/operations").items("operations")[0].text("status"), variant)
	}
}

func TestASnapshotCountsOnlyOnceThePodHasStopped(t *testing.T) {
	const scratch = zonalDisks + "${shop/volumes/scratch}"
	for _, drained := range []bool{false, true} {
		g := onGoogle(play(t, "gke-disks/snapshot", instant))
		if k := g.enter(); drained {
			node, pod := k.get("/api/v1/nodes").items("items")[0], k.get("/api/v1/pods").items("items")[0]
			must(k.CoreV1().Nodes().Patch(t.Context(), node.text("metadata", "name"), types.StrategicMergePatchType, []byte(`{"spec":{"unschedulable":true}}`), metav1.PatchOptions{}))
			require.NoError(t, k.CoreV1().Pods("store").EvictV1(t.Context(), &policyv1.Eviction{Name: pod.text("metadata", "name")}))
		}
		g.ok(http.MethodPost, scratch+"/createSnapshot", "name: last")
		assert.Len(t, g.get(scratch).at("users"), 1)
		g.ok(http.MethodDelete, gkeShop, "")
		g.ok(http.MethodDelete, scratch, "")
		assert.Equal(t, !drained, strings.Contains(g.problems(), "shop/volumes/scratch has no snapshot"))
	}
}

func TestGKEMayDeleteDisksThatAreNotRetained(t *testing.T) {
	g := onGoogle(play(t, "gke-disks/gke-deletes-disks", instant))
	must(g.enter().do(http.MethodPatch, g.Expand("/api/v1/persistentvolumes/${shop/volumes/cache}"), "spec: {persistentVolumeReclaimPolicy: Retain}"))
	g.ok(http.MethodDelete, gkeShop, "")
	assert.Regexp(t, `lost: \[compute#disk \S+ \(shop/volumes/scratch\)]`, g.problems())
}

func TestAMembershipGoesWithItsClusterOrOutlivesIt(t *testing.T) {
	const membership = "gkehub/v1/projects/acme-fleet/locations/us-central1/memberships/storefront"
	g := onGoogle(play(t, "fleet-membership", instant))
	assert.Regexp(t, `^//gkehub.googleapis.com/projects/\d+/locations/us-central1/memberships/storefront$`, g.get(gkeShop).text("fleet", "membership"))
	g.ok(http.MethodPut, gkeShop, `update: {desiredFleet: {project: ""}}`)
	assert.Equal(t, http.StatusNotFound, g.call(http.MethodGet, membership, "").status)
	g.ok(http.MethodDelete, gkeShop, "")
	g.requirePassed()

	g = onGoogle(play(t, "fleet-membership/other-outcomes", instant))
	g.ok(http.MethodDelete, gkeShop, "")
	assert.Equal(t, true, g.get(membership).at("endpoint", "gkeCluster", "clusterMissing"))
	assert.Equal(t, http.StatusBadRequest, g.call(http.MethodDelete, membership, "").status)
	g.ok(http.MethodDelete, membership+"?force=true", "")
	assert.Len(t, g.get("gkehub/v1/projects/acme-fleet/locations/global/features/policycontroller").at("membershipSpecs"), 2)
	assert.Regexp(t, "left: .*policycontroller entry.*configmanagement entry", g.problems())
}
