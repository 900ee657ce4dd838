package cloudsim_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/decom-project/decom/internal/cloudsim"
	"github.com/decom-project/decom/internal/cloudsim/cloud"
	"github.com/decom-project/decom/internal/cloudsim/scenario"
)

func TestTheJudgeWatchesTheManagementCluster(t *testing.T) {
	t.Parallel()
	m := playYAML(t, `
management:
  down: [cluster-api]
  capi:
    shop: {kind: AWSCluster, groups: {workers: {}}}
    careless: {kind: AWSCluster}
    eager: {kind: AWSCluster}
    backed-up: {kind: AWSCluster, finalizers: [backup.example.com/archive]}
    live: {kind: AWSCluster, paused: spec}
    unseen: {kind: DockerCluster}
`, instant).management()
	cluster := func(name string) object { return m.object(capiClusters, "default/"+name) }
	judge := func(expect cloudsim.Expectation) cloudsim.Verdict { return m.JudgeAgainst(expect, cloudsim.Outcome{}) }

	shop := cluster("shop").get()
	cluster("shop").deleteWith(metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
	assert.Empty(t, judge(cloudsim.Expectation{Untouched: true}).Problems(), "reads and dry runs are free")
	assert.Contains(t, judge(cloudsim.Expectation{Gone: []string{"shop"}}).Left, "Cluster.cluster.x-k8s.io shop (shop/objects/cluster)")

	must(m.typed.CoreV1().Events("default").Create(t.Context(), &corev1.Event{
		Name:           "progress",
		InvolvedObject: corev1.ObjectReference{Kind: "Cluster", Namespace: "default", Name: "shop", UID: shop.GetUID()},
	}, metav1.CreateOptions{}))
	assert.Equal(t, []string{"unmet: no event is about the top object of eager"}, judge(cloudsim.Expectation{Events: []string{"shop", "eager"}}).Problems())
	assert.Len(t, judge(cloudsim.Expectation{Untouched: true}).Touched, 1)

	_, err := m.typed.CoreV1().ConfigMaps("default").Create(t.Context(), &corev1.ConfigMap{Name: "lock"}, metav1.CreateOptions{})
	require.Error(t, err)
	assert.Len(t, judge(cloudsim.Expectation{}).Unknown, 1)

	cluster("shop").delete()
	m.object(machineDeployments, "default/shop-workers").delete()
	cluster("shop").release()
	assert.Empty(t, judge(cloudsim.Expectation{}).Mishandled, "what stays in the cloud holds no finalizer")

	cluster("careless").deleteWith(metav1.DeleteOptions{})
	foreground := metav1.NewPreconditionDeleteOptions(string(cluster("eager").get().GetUID()))
	foreground.PropagationPolicy = new(metav1.DeletePropagationForeground)
	cluster("eager").deleteWith(*foreground)
	cluster("backed-up").delete()
	cluster("backed-up").patch(`{"metadata": {"finalizers": ["cluster.cluster.x-k8s.io"]}}`)
	cluster("live").patch(`{"spec": {"paused": false}}`)
	cluster("live").release()
	cluster("unseen").delete()
	cluster("unseen").release()

	verdict := judge(cloudsim.Expectation{Gone: []string{"shop"}, OnlyTop: true})
	assert.Contains(t, verdict.Lost, "Cluster.cluster.x-k8s.io careless (careless/objects/cluster)")
	wrongs := []string{
		"careless .* without a UID precondition",
		"eager .* propagation Foreground",
		"backed-up .* backup.example.com/archive, which is someone else's",
		"live .* was changed",
		"live .* before its deletion began",
		"unseen .* cannot be seen",
		"shop-workers .* not the top object",
		"shop .* while the cloud still had AWS::EC2::VPC",
	}
	require.Len(t, verdict.Mishandled, len(wrongs))
	for i, wrong := range wrongs {
		assert.Regexp(t, wrong, verdict.Mishandled[i])
	}
	assert.False(t, cloudsim.Verdict{Mishandled: verdict.Mishandled}.Passed())
}

func TestWithoutAManagementClusterTheKubeconfigIsEmpty(t *testing.T) {
	h := playYAML(t, "clusters: {shop: {}}", instant)
	assert.Contains(t, h.Env(), "KUBECONFIG="+h.Kubeconfig())
	assert.Empty(t, must(os.ReadFile(h.Kubeconfig())))
}

// Starting a server for each would take minutes.
func TestEveryManagedScenarioHasSoundObjectsAndAsksForSomething(t *testing.T) {
	for _, path := range must(filepath.Glob(filepath.Join(scenarioDir, "*.yaml"))) {
		s := must(cloudsim.Load(path))
		for _, v := range s.Variants {
			if v.Management == nil {
				continue
			}
			inventory := must(scenario.Build(cloud.NewWorld(instant, 0, v.Quirks), v)).Inventory()
			for _, o := range inventory.Objects {
				_, err := inventory.Manifest(o)
				require.NoError(t, err, s.Name)
			}
			idlePasses := len(v.Expect.Gone)+len(v.Expect.Mentions) == 0 && slices.Contains(v.Expect.Exit, 0)
			assert.False(t, idlePasses, "%s/%s passes a command that does nothing", s.Name, v.Name)
		}
	}
}

func TestMistakesInAManagementClusterAreNamed(t *testing.T) {
	for source, mistake := range map[string]string{
		`management: {version: v1}`:                                                 `"v1"`,
		`management: {down: [ranger]}`:                                              "ranger",
		`management: {vanished: [ghost]}`:                                           "ghost",
		`management: {rancher: {a: {kind: aks}}}`:                                   "aks",
		`management: {rancher: {a: {kind: rke2}}}`:                                  "needs a network",
		`management: {rancher: {a: {kind: imported-eks, of: nobody}}}`:              "nobody",
		`management: {capi: {a: {kind: Teapot}}}`:                                   "Teapot",
		`management: {capi: {a: {kind: AWSCluster, paused: maybe}}}`:                "maybe",
		`management: {capi: {a: {kind: AWSCluster, securityGroups: {nod: none}}}}`:  "nod",
		`{management: {capi: {a: {kind: AWSCluster}}}, events: {e: {remove: [a]}}}`: "no event can remove",
	} {
		_, err := cloudsim.Start(must(scenario.Parse("inline", []byte(source))), cloudsim.Options{})
		require.ErrorContains(t, err, mistake, source)
	}
}
