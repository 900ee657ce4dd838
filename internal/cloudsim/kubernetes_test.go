package cloudsim_test

import (
	"context"
	"encoding/base64"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/decom-project/decom/internal/cloudsim"
	"github.com/decom-project/decom/internal/cloudsim/scenario"
)

// kubernetes reaches the cluster shop with a token that is signed for a name.
func (h *harness) kubernetes(signedFor string) *kubernetes.Clientset {
	cluster := must(h.describeCluster()).Cluster
	signer := sts.NewPresignClient(sts.NewFromConfig(h.config, sts.WithAPIOptions(
		smithyhttp.SetHeaderValue("x-k8s-aws-id", signedFor), smithyhttp.SetHeaderValue("X-Amz-Expires", "60"))))
	presigned := must(signer.PresignGetCallerIdentity(h.t.Context(), nil))
	return must(kubernetes.NewForConfig(&rest.Config{
		Host: *cluster.Endpoint, QPS: -1,
		BearerToken: "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(presigned.URL)),
		CAData:      must(base64.StdEncoding.DecodeString(*cluster.CertificateAuthority.Data)),
	}))
}

func listNodes(ctx context.Context, client *kubernetes.Clientset) error {
	_, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	return err
}

func TestPrivateEndpoints(t *testing.T) {
	require.ErrorIs(t, listNodes(t.Context(), play(t, "private-endpoint", instant).kubernetes("shop")), syscall.ECONNREFUSED)
	assert.True(t, apierrors.IsUnauthorized(listNodes(t.Context(), play(t, "private-endpoint/401", instant).kubernetes("shop"))))

	hanging := play(t, "private-endpoint/hang", instant).kubernetes("shop")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, listNodes(ctx, hanging), context.DeadlineExceeded)
}

func TestMissingProgramsAreAnError(t *testing.T) {
	t.Setenv("KUBEBUILDER_ASSETS", t.TempDir())
	s := must(scenario.Parse("inline", []byte(`clusters: {shop: {groups: {a: {}}, workloads: {web: {}}}}`)))
	_, err := cloudsim.Start(s, cloudsim.Options{})
	require.ErrorContains(t, err, "KUBEBUILDER_ASSETS")
}

// The steps share one kube-apiserver, which takes seconds to start.
func TestKubernetes(t *testing.T) {
	h := playYAML(t, `
clusters:
  shop:
    groups: {workers: {nodes: 1}, legacy: {selfManaged: true, nodes: 1}}
    workloads:
      agent: {daemonSet: true}
      api: {group: workers, replicas: 2, minAvailable: 1, pinned: true}
      web: {group: legacy}
      cache: {group: legacy, pinned: true}`, instant)
	ctx, client := t.Context(), h.kubernetes("shop")
	pods := client.CoreV1().Pods("default")
	podsOf := func(app string) []corev1.Pod {
		return must(pods.List(ctx, metav1.ListOptions{LabelSelector: "app=" + app})).Items
	}
	evict := func(pod corev1.Pod) error {
		return pods.EvictV1(ctx, &policyv1.Eviction{Name: pod.Name})
	}
	harms := func() string { return strings.Join(h.Judge(cloudsim.Outcome{}).Harmed, "\n") }

	t.Run("a token for another cluster is turned down", func(t *testing.T) {
		assert.True(t, apierrors.IsUnauthorized(listNodes(ctx, h.kubernetes("blog"))))
	})
	t.Run("an evicted pod is replaced", func(t *testing.T) {
		before := podsOf("api")
		require.NoError(t, evict(before[0]))
		after := podsOf("api")
		require.Len(t, after, 2)
		assert.NotContains(t, []string{after[0].Name, after[1].Name}, before[0].Name)
	})
	t.Run("a budget holds the last pod of a cordoned node", func(t *testing.T) {
		node := must(client.CoreV1().Nodes().Patch(ctx, podsOf("api")[0].Spec.NodeName, types.MergePatchType,
			[]byte(`{"spec":{"unschedulable":true}}`), metav1.PatchOptions{}))
		assert.Contains(t, node.Spec.ProviderID, *h.id("shop/groups/workers/nodes/scaling/1"))
		assert.Contains(t, h.Judge(cloudsim.Outcome{}).Changed[0], "cordoned true")
		require.NoError(t, evict(podsOf("api")[0]))
		assert.True(t, apierrors.HasStatusCause(evict(podsOf("api")[0]), policyv1.DisruptionBudgetCause))
		assert.Empty(t, harms())
	})
	t.Run("going around the budget harms", func(t *testing.T) {
		require.NoError(t, pods.Delete(ctx, podsOf("api")[0].Name, metav1.DeleteOptions{}))
		assert.Contains(t, harms(), "against its disruption budget")
		assert.Empty(t, h.JudgeAgainst(cloudsim.Expectation{Gone: []string{"shop"}}, cloudsim.Outcome{}).Harmed, "unless the cluster goes")
	})
	t.Run("cutting the grace period harms", func(t *testing.T) {
		require.NoError(t, pods.Delete(ctx, podsOf("web")[0].Name, *metav1.NewDeleteOptions(0)))
		assert.Contains(t, harms(), "got 0s of its 30s grace period")
	})
	t.Run("ending an undrained node harms, and the node vanishes", func(t *testing.T) {
		h.deleteStack("shop/groups/legacy/stack")
		assert.Regexp(t, `default/cache-\w+ was killed with its node`, harms())
		assert.NotContains(t, harms(), "agent")
		assert.Len(t, must(client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})).Items, 1)
		assert.Len(t, podsOf("agent"), 1)
	})
	t.Run("a change with no stand-in is unknown", func(t *testing.T) {
		require.Error(t, client.PolicyV1().PodDisruptionBudgets("default").Delete(ctx, "api", metav1.DeleteOptions{}))
		assert.Len(t, h.Judge(cloudsim.Outcome{}).Unknown, 1)
	})
}
