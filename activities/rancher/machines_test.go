package rancher

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/decom-project/decom/activities/capi"
	"github.com/decom-project/decom/activities/manager"
)

func TestWhoseAClusterIsOnceRanchersHasGone(t *testing.T) {
	cluster := &manager.Object{}
	cluster.SetUID("cluster")
	existing := map[schema.GroupKind]*manager.Object{capi.ClusterKind: cluster}
	named := func(kind schema.GroupKind) (*manager.Object, error) { return existing[kind], nil }
	ours := func(roots ...types.UID) bool {
		holder, err := holderOf(named, nil, roots)
		require.NoError(t, err)
		return holder.ours
	}
	assert.False(t, ours(), "Rancher did not make it")

	cluster.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "provisioning.cattle.io/v1", Kind: "Cluster", UID: "gone"}})
	_, err := holderOf(named, nil, nil)
	require.ErrorContains(t, err, "garbage collector")

	cluster.SetDeletionTimestamp(new(metav1.Now()))
	assert.True(t, ours())
	assert.True(t, ours("cluster"))
	assert.False(t, ours("another"), "the deletion has pinned another incarnation")

	existing[provisioningCluster] = &manager.Object{}
	assert.False(t, ours(), "a new cluster of Rancher's has the name")
}
