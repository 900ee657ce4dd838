package kube

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

func TestAPodThatToleratesTheCordonIsStoppedOnceAndItsReplacementIsNot(t *testing.T) {
	began := time.Now()
	tolerant := func(name string, made time.Time) corev1.Pod {
		return corev1.Pod{
			Name: name, CreationTimestamp: metav1.NewTime(made),
			Spec: corev1.PodSpec{Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}},
		}
	}
	both := []corev1.Pod{tolerant("original", began.Add(-time.Hour)), tolerant("replacement", began.Add(time.Second))}
	now := occupancy{
		nodes: map[string]node{"i-1": {name: "one", cordoned: true}},
		pods:  map[string][]corev1.Pod{"one": both},
	}
	drain := activities.NewResource(DrainKind, "workers", "")
	drain.Claim.Facts[factInstances] = "i-1"
	_, pods := now.of(drain, true)
	assert.Equal(t, both, pods, "the node was cordoned beforehand")

	drain.StartedAt = timestamppb.New(began)
	_, pods = now.of(drain, true)
	assert.Equal(t, both[:1], pods)
}
