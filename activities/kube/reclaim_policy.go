package kube

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// ReclaimPolicyKind is a PersistentVolume's policy of Delete, in a cloud that may act on it when the cluster goes.
const ReclaimPolicyKind = "reclaim-policy"

// retainedMark says that the policy was Delete before decom changed it. Its value
// is the volume's UID, so that it means nothing on a copy restored from a backup.
const retainedMark = "decom/retained"

// ReclaimPolicies is the kind that sets such volumes to Retain, so that only the data option decides what goes.
// If the volumes cannot be read, nothing goes while there are disks that are to stay.
func (c *Cluster) ReclaimPolicies(cluster func() string, staying func(context.Context, *activities.Scan) []*pb.Resource) activities.Kind {
	return activities.Kind{
		Name: ReclaimPolicyKind, Activity: "RetainVolume", UndoActivity: "RestoreReclaimPolicy", Typical: time.Second, Gate: true,
		Stake: "a disk that is to stay goes with the cluster",
		Doing: "setting to Retain",
		// Setting it twice is harmless, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// It waits only for the API.
		Patience: 5 * time.Minute,
		Find: func(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
			volumes, err := c.listVolumes(ctx, scan)
			if unsettled := !scan.Started() || len(scan.RecordedOf(ReclaimPolicyKind)) > 0; volumes == nil && err == nil && unsettled {
				return nil, unretained(staying(ctx, scan))
			}
			var found []*pb.Resource
			for _, volume := range volumes {
				if volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete && volume.DeletionTimestamp == nil {
					r := newObject(ReclaimPolicyKind, corev1.SchemeGroupVersion.WithResource("persistentvolumes"), &volume)
					r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_SERVES, Detail: "set to Retain, so that its disk does not go with the cluster"}
					r.Description, r.Claim.Routine, r.Claim.Prepares = r.GetEvidence().GetDetail(), true, cluster()
					found = append(found, r)
				}
			}
			return found, err
		},
		Observe: c.observeObjects(func(volume *unstructured.Unstructured) *activities.Sighting {
			if policy, _, _ := unstructured.NestedString(volume.Object, "spec", "persistentVolumeReclaimPolicy"); policy != string(corev1.PersistentVolumeReclaimDelete) {
				return nil
			}
			return &activities.Sighting{}
		}),
		Delete: func(ctx context.Context, r *pb.Resource) error {
			return c.setReclaimPolicy(ctx, r, corev1.PersistentVolumeReclaimRetain, fmt.Sprintf("%q", activities.Fact(r, factUID)))
		},
		Undo: c.restoreReclaimPolicy,
	}
}

func unretained(disks []*pb.Resource) error {
	if len(disks) == 0 {
		return nil
	}
	return &activities.Error{
		Message: "the Kubernetes API does not show the PersistentVolumes, so none can be set to Retain, and the cloud may delete " +
			plan.Summarize(disks) + " with the cluster",
		Remedy: "run decom where it can read them, or save what you need",
	}
}

// restoreReclaimPolicy leaves a released volume retained, since Delete would then take its disk at once.
func (c *Cluster) restoreReclaimPolicy(ctx context.Context, r *pb.Resource) error {
	objects, name, err := c.objectsOf(ctx, r)
	if objects == nil {
		return err
	}
	volume, err := objects.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return classify(err)
	}
	if phase, _, _ := unstructured.NestedString(volume.Object, "status", "phase"); phase == string(corev1.VolumeReleased) || volume.GetAnnotations()[retainedMark] == "" {
		return nil
	}
	return c.setReclaimPolicy(ctx, r, corev1.PersistentVolumeReclaimDelete, "null")
}

func (c *Cluster) setReclaimPolicy(ctx context.Context, r *pb.Resource, policy corev1.PersistentVolumeReclaimPolicy, markJSON string) error {
	objects, name, err := c.objectsOf(ctx, r)
	if objects == nil {
		return err
	}
	// The UID makes the server refuse if another object has the name now.
	patch := fmt.Sprintf(`{"metadata":{"uid":%q,"annotations":{%q:%s}},"spec":{"persistentVolumeReclaimPolicy":%q}}`,
		activities.Fact(r, factUID), retainedMark, markJSON, policy)
	_, err = objects.Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return classifyWrite(err)
}
