package kube

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/decom-project/decom/activities"
)

func TestAnOwnerTakesOverOnlyWhatItWillWaitOut(t *testing.T) {
	stopping := func(grace int64) corev1.Pod {
		return corev1.Pod{DeletionGracePeriodSeconds: &grace}
	}
	drain, cordoned := activities.NewResource(DrainKind, "workers", ""), []node{{cordoned: true}}
	assert.False(t, ownerCanFinish(drain, cordoned, []corev1.Pod{stopping(0)}), "this owner waits for nothing")

	drain.Claim.Facts[factOwnerWaits] = "2m"
	assert.True(t, ownerCanFinish(drain, cordoned, []corev1.Pod{stopping(30), stopping(120)}))
	assert.False(t, ownerCanFinish(drain, cordoned, []corev1.Pod{stopping(30), stopping(121)}), "a grace period would be cut")
	assert.False(t, ownerCanFinish(drain, cordoned, []corev1.Pod{stopping(30), {}}), "a pod has not been told")
	assert.False(t, ownerCanFinish(drain, append(cordoned, node{}), []corev1.Pod{stopping(30)}), "a node takes new pods")
}
