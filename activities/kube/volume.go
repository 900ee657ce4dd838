package kube

import (
	"context"
	"path"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/decom-project/decom/activities"
)

// Volume is a PersistentVolume. decom reads these and never deletes one, nor
// its claim: that would have the cluster's own driver delete the disk.
type Volume struct {
	Name, ReclaimPolicy string
}

// Volumes are the PersistentVolumes by the cloud's id of their disks. They are nil if they could not be read.
type Volumes map[string]Volume

// PolicyNow is the reclaim policy of a disk that an earlier scan judged, or "" if that is unknown.
// The record counts only when nothing newer can be read: the user may since have retained the disk.
func (v Volumes) PolicyNow(claim Volume, recorded string) string {
	if v == nil {
		return recorded
	}
	return claim.ReclaimPolicy
}

// Volumes reads the PersistentVolumes.
func (c *Cluster) Volumes(ctx context.Context, scan *activities.Scan) (Volumes, error) {
	volumes, err := c.listVolumes(ctx, scan)
	if volumes == nil {
		return nil, err
	}
	byDisk := Volumes{}
	for _, volume := range volumes {
		var handle string
		//nolint:staticcheck // volumes that were made with the deprecated in-tree sources still name their disks there
		switch source := volume.Spec.PersistentVolumeSource; {
		case source.CSI != nil:
			handle = source.CSI.VolumeHandle
		case source.AWSElasticBlockStore != nil:
			handle = path.Base(source.AWSElasticBlockStore.VolumeID)
		case source.GCEPersistentDisk != nil:
			handle = source.GCEPersistentDisk.PDName
		default:
			continue
		}
		read := Volume{volume.Name, string(volume.Spec.PersistentVolumeReclaimPolicy)}
		if volume.Annotations[retainedMark] == string(volume.UID) && volume.UID != "" {
			read.ReclaimPolicy = string(corev1.PersistentVolumeReclaimDelete)
		}
		// Where two share a disk, the one that retains it wins.
		if other, shared := byDisk[handle]; !shared || other.ReclaimPolicy == string(corev1.PersistentVolumeReclaimDelete) {
			byDisk[handle] = read
		}
	}
	return byDisk, err
}

// listVolumes returns nil only if they could not be read.
func (c *Cluster) listVolumes(ctx context.Context, scan *activities.Scan) ([]corev1.PersistentVolume, error) {
	return look(ctx, c, scan, "PersistentVolumes", func(api *clients) ([]corev1.PersistentVolume, error) {
		volumes, err := list(ctx, metav1.ListOptions{}, api.CoreV1().PersistentVolumes().List,
			func(page *corev1.PersistentVolumeList) []corev1.PersistentVolume { return page.Items })
		if volumes == nil && err == nil {
			return []corev1.PersistentVolume{}, nil
		}
		return volumes, err
	})
}
