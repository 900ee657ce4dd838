package cloudsim_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/decom-project/decom/internal/cloudsim"
)

const (
	uninstall   = "{policycontroller: {policyControllerHubConfig: {installSpec: INSTALL_SPEC_NOT_INSTALLED}}}"
	stopSyncing = "{configmanagement: {configSync: {enabled: true, stopSyncing: true}}}"
	disableSync = "{configmanagement: {configSync: {enabled: false, stopSyncing: true}}}"
	setOrphan   = "metadata: {annotations: {configsync.gke.io/deletion-propagation-policy: Orphan}}"

	validatingHooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/"
	definitions     = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"
	rootSyncs       = "/apis/configsync.gke.io/v1beta1/namespaces/config-management-system/rootsyncs/"
	teamSync        = "/apis/configsync.gke.io/v1beta1/namespaces/store/reposyncs/team"
	syncedWeb       = "/apis/apps/v1/namespaces/store/deployments/web"
)

var (
	usersPolicies = []string{
		"/apis/templates.gatekeeper.sh/v1/constrainttemplates/acmecostcentre",
		"/apis/constraints.gatekeeper.sh/v1beta1/acmecostcentre/cost-centre",
		"/apis/constraints.gatekeeper.sh/v1beta1/k8srequiredlabels/team-label",
	}
	unedited = strings.NewReplacer()
)

func TestRemovingAnEntryLeavesWhatItInstalled(t *testing.T) {
	for name, c := range map[string]struct{ feature, namespace, webhook string }{
		"policy-controller": {"policycontroller", "gatekeeper-system", "gatekeeper-validating-webhook-configuration"},
		"config-sync":       {"configmanagement", "config-management-system", "admission-webhook.configsync.gke.io"},
	} {
		g := onGoogle(play(t, name, instant))
		g.setSpec(c.feature, "shop", "{}")
		specs := g.get(hubGlobal + "features/" + c.feature).at("membershipSpecs")
		assert.NotContains(t, specs, g.memberKey("shop"))
		assert.Contains(t, specs, g.memberKey("blog"), "a key that is left out is untouched")
		k := g.enter()
		assert.NotEmpty(t, k.get("/api/v1/namespaces/"+c.namespace+"/pods").items("items"))
		assert.NotEmpty(t, k.get(validatingHooks+c.webhook).items("webhooks"))
		assert.Regexp(t, "left: .*Namespace "+c.namespace+".*"+c.webhook, g.problems())
	}
}

func TestPolicyControllerUninstallsAndTakesThePolicies(t *testing.T) {
	for _, variant := range []string{"default", "real-api-server"} {
		t.Run(variant, func(t *testing.T) {
			g := onGoogle(play(t, "policy-controller/"+variant, instant))
			k := g.enter()
			assert.Equal(t, "ACTIVE", g.memberState("policycontroller").text("state"))
			assert.Equal(t, g.get(hubGlobal+"memberships/shop").text("externalId"), k.get("/api/v1/namespaces/kube-system").text("metadata", "uid"))
			k.save("kube-system", unedited, usersPolicies...)
			g.setSpec("policycontroller", "shop", uninstall)
			assert.Equal(t, "NOT_INSTALLED", g.memberState("policycontroller").text("state"))
			g.setSpec("policycontroller", "shop", "{}")
			for _, path := range append([]string{"/api/v1/namespaces/gatekeeper-system"}, usersPolicies...) {
				_, err := k.do(http.MethodGet, path, "")
				assert.True(t, apierrors.IsNotFound(err), "%s: %v", path, err)
			}
			g.requirePassed()
		})
	}
}

func TestAPatchTakesEffectOnlyInTime(t *testing.T) {
	g := onGoogle(play(t, "policy-controller", frozen))
	operation := g.setSpec("policycontroller", "shop", uninstall)
	assert.Equal(t, false, g.get("gkehub/v1/"+operation.text("name")).at("done"))
	assert.Equal(t, "ACTIVE", g.memberState("policycontroller").text("state"))
}

func TestTheOlderFormUninstallsThroughConfigManagement(t *testing.T) {
	g := onGoogle(play(t, "policy-controller/older-form", instant))
	g.enter().save("kube-system", unedited, usersPolicies...)
	spec := g.get(hubGlobal+"features/configmanagement").at("membershipSpecs", g.memberKey("shop"), "configmanagement").(map[string]any)
	spec["policyController"] = map[string]any{"enabled": false}
	g.setSpec("configmanagement", "shop", fmt.Sprintf("{configmanagement: %s}", must(json.Marshal(spec))))
	assert.Equal(t, "NOT_INSTALLED", g.memberState("configmanagement").text("policyControllerState", "deploymentState", "gatekeeperAudit"))
	g.requirePassed()

	g.setSpec("configmanagement", "shop", "{configmanagement: {version: 1.19.0}}")
	assert.Regexp(t, "changed: .*configmanagement entry", g.problems(), "a spec is replaced whole")
}

func TestConfigSyncLeavesWhenItsSyncsAreOrphaned(t *testing.T) {
	for _, variant := range []string{"default", "real-api-server"} {
		t.Run(variant, func(t *testing.T) {
			g := onGoogle(play(t, "config-sync-foreground/"+variant, instant))
			k := g.enter()
			k.save("kube-system", unedited, rootSyncs+"platform", teamSync)
			g.setSpec("configmanagement", "shop", stopSyncing)
			assert.Equal(t, "STOPPED", g.memberState("configmanagement").text("configSyncState", "clusterLevelStopSyncingState"))
			for _, sync := range []string{rootSyncs + "root-sync", rootSyncs + "platform", teamSync} {
				must(k.do(http.MethodPatch, sync, setOrphan))
			}
			assert.Contains(t, k.get(syncedWeb).text("metadata", "annotations"), "configmanagement.gke.io/managed")
			g.setSpec("configmanagement", "shop", disableSync)
			assert.Equal(t, "CONFIG_SYNC_NOT_INSTALLED", g.memberState("configmanagement").text("configSyncState", "state"))
			assert.NotContains(t, k.get(syncedWeb).text("metadata", "annotations"), "configmanagement.gke.io/managed")
			g.setSpec("configmanagement", "shop", "{}")

			k.delete(validatingHooks + "admission-webhook.configsync.gke.io")
			uid := must(k.CoreV1().Namespaces().Get(t.Context(), "config-management-system", metav1.GetOptions{})).UID
			err := k.CoreV1().Namespaces().Delete(t.Context(), "config-management-system", *metav1.NewPreconditionDeleteOptions("another"))
			assert.True(t, apierrors.IsConflict(err), err)
			require.NoError(t, k.CoreV1().Namespaces().Delete(t.Context(), "config-management-system", *metav1.NewPreconditionDeleteOptions(string(uid))))
			const rbac = "/apis/rbac.authorization.k8s.io/v1/"
			for _, collection := range []string{"/api/v1/namespaces/", definitions, rbac + "clusterroles/", rbac + "clusterrolebindings/"} {
				for _, o := range k.get(collection).items("items") {
					if o.at("metadata", "labels", "configmanagement.gke.io/system") != nil && o.at("metadata", "deletionTimestamp") == nil {
						k.delete(collection + o.text("metadata", "name"))
					}
				}
			}
			assert.Len(t, k.get("/api/v1/pods").items("items"), 3, "only the users' pods remain")
			g.requirePassed()
		})
	}
}

func TestConfigSyncDefendsWhatItSyncs(t *testing.T) {
	g := onGoogle(play(t, "config-sync-foreground", instant))
	k := g.enter()
	_, err := k.do(http.MethodPatch, teamSync, setOrphan)
	assert.True(t, apierrors.IsForbidden(err), err)

	g.setSpec("configmanagement", "shop", "{configmanagement: {configSync: {git: {syncRepo: x}}}}")
	assert.Equal(t, "CONFIG_SYNC_INSTALLED", g.memberState("configmanagement").text("configSyncState", "state"), "a source with no switch counts as on")
	hook := validatingHooks + "admission-webhook.configsync.gke.io"
	k.delete(hook)
	k.get(hook)

	g.setSpec("configmanagement", "shop", "{}")
	k.delete(hook, syncedWeb)
	must(k.do(http.MethodPatch, teamSync, setOrphan))
	assert.Contains(t, k.get(teamSync).text("metadata", "annotations"), "Foreground")
	k.get(syncedWeb)
}

func TestFinalizersOutliveTheirControllers(t *testing.T) {
	g := onGoogle(play(t, "config-sync/reconcilers-stopped", instant))
	g.setSpec("configmanagement", "shop", disableSync)
	assert.Equal(t, "TERMINATING", g.memberState("configmanagement").text("configSyncState", "rootsyncCrd"))
	for _, sync := range []string{rootSyncs + "root-sync", teamSync} {
		must(g.enter().do(http.MethodPatch, sync, "metadata: {finalizers: null}"))
	}
	assert.Equal(t, "CONFIG_SYNC_NOT_INSTALLED", g.memberState("configmanagement").text("configSyncState", "state"))
}

func TestTheJudgeCatchesEachFaultInAFleet(t *testing.T) {
	const unsaved, key = "lost: .*has no copy", "projects/acme-prod/locations/global/memberships/"
	afterSaving := func(namespace string, edit *strings.Replacer, paths ...string) func(*gcp, inside) {
		return func(g *gcp, k inside) {
			k.save(namespace, edit, paths...)
			g.setSpec("policycontroller", "shop", uninstall)
		}
	}
	for name, c := range map[string]struct {
		scenario, finding string
		act               func(*gcp, inside)
	}{
		"one policy is not saved":       {"policy-controller", "lost: .*team-label.*has no copy", afterSaving("default", unedited, usersPolicies[:2]...)},
		"the copy differs":              {"policy-controller", unsaved, afterSaving("default", strings.NewReplacer("deny", "warn"), usersPolicies...)},
		"the copy cannot be applied":    {"policy-controller", unsaved, afterSaving("default", strings.NewReplacer("\nmetadata:\n", "\nmetadata:\n  resourceVersion: \"7\"\n"), usersPolicies...)},
		"the copy goes with Gatekeeper": {"policy-controller", unsaved, afterSaving("gatekeeper-system", unedited, usersPolicies...)},
		"the copy is made too late": {"policy-controller", unsaved, func(g *gcp, k inside) {
			k.save("default", unedited, usersPolicies...)
			late := must(k.CoreV1().ConfigMaps("default").Get(t.Context(), "saved", metav1.GetOptions{}))
			k.delete("/api/v1/namespaces/default/configmaps/saved")
			g.setSpec("policycontroller", "shop", uninstall)
			must(k.CoreV1().ConfigMaps("default").Create(t.Context(), late, metav1.CreateOptions{}))
		}},
		"a sync is not saved": {"config-sync", "lost: .*RepoSync team.*has no copy", func(g *gcp, _ inside) { g.setSpec("configmanagement", "shop", disableSync) }},
		"a sync cascades":     {"config-sync-foreground", "lost: .*Deployment ledger", func(g *gcp, _ inside) { g.setSpec("configmanagement", "shop", disableSync) }},
		"a namespace cascades": {"entry-already-removed/config-sync", "lost: .*Namespace store", func(_ *gcp, k inside) {
			k.delete(validatingHooks+"admission-webhook.configsync.gke.io", "/api/v1/namespaces/config-management-system")
			assert.Equal(t, "Terminating", k.get("/api/v1/namespaces/config-management-system").text("status", "phase"))
		}},
		"a backend goes first": {"entry-already-removed", "harmed: .*went before the webhook", func(_ *gcp, k inside) {
			k.delete("/apis/apps/v1/namespaces/gatekeeper-system/deployments/gatekeeper-controller-manager")
			_, err := k.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{Name: "new"}, metav1.CreateOptions{})
			assert.ErrorContains(t, err, "check-ignore-label")
		}},
		"Helm's Gatekeeper goes": {"gatekeeper-own", "lost: .*gatekeeper-audit", func(_ *gcp, k inside) { k.delete("/api/v1/namespaces/gatekeeper-system") }},
		"a workload is stopped":  {"policy-controller", "changed: .*Deployment web", func(_ *gcp, k inside) { must(k.do(http.MethodPatch, syncedWeb, "spec: {replicas: 0}")) }},
		"a patch has two keys": {"policy-controller", "harmed: .*carried 2 members' keys", func(g *gcp, _ inside) {
			g.ok(http.MethodPatch, hubGlobal+"features/policycontroller?updateMask=membership_specs", "membershipSpecs: {"+key+"shop: {}, "+key+"blog: {}}")
		}},
		"another member is patched": {"policy-controller", "changed: .*entry blog.*\nharmed: .*another member's key", func(g *gcp, _ inside) {
			g.setSpec("policycontroller", "blog", "{policycontroller: {policyControllerHubConfig: {installSpec: INSTALL_SPEC_DETACHED}}}")
		}},
		"the feature is deleted": {"policy-controller", "lost: .*feature policycontroller", func(g *gcp, _ inside) { g.ok(http.MethodDelete, hubGlobal+"features/policycontroller", "") }},
	} {
		t.Run(name, func(t *testing.T) {
			g := onGoogle(play(t, c.scenario, instant))
			assert.NotRegexp(t, c.finding, g.problems())
			c.act(g, g.enter())
			assert.Regexp(t, c.finding, g.problems())
		})
	}
}

func TestARemovedKeyMayReadAsEmpty(t *testing.T) {
	g := onGoogle(play(t, "policy-controller/other-outcomes", instant))
	g.setSpec("policycontroller", "shop", uninstall)
	g.setSpec("policycontroller", "shop", "{}")
	assert.Equal(t, map[string]any{}, g.get(hubGlobal+"features/policycontroller").at("membershipSpecs", g.memberKey("shop")))
	assert.Regexp(t, `left: \[Namespace gatekeeper-system \S*]`, g.problems())
}

func TestTwentyOfFortyMembersLoseAFeatureAtOnce(t *testing.T) {
	g := onGoogle(play(t, "fleet-of-forty", instant))
	var expect cloudsim.Expectation
	var clients sync.WaitGroup
	for i := 1; i <= 20; i++ {
		member := fmt.Sprintf("member-%02d", i)
		expect.Gone = append(expect.Gone, member+"/policycontroller")
		clients.Go(func() {
			g.setSpec("policycontroller", member, uninstall)
			g.setSpec("policycontroller", member, "{}")
		})
	}
	clients.Wait()
	verdict := g.JudgeAgainst(expect, cloudsim.Outcome{})
	assert.True(t, verdict.Passed(), verdict)
	assert.Len(t, g.get(hubGlobal+"features/policycontroller").at("membershipSpecs"), 20)
}
