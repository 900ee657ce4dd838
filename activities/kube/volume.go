package kube

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/decom-project/decom/activities"
)

// Volume is a PersistentVolume. decom reads these and never deletes one, nor
// its claim: that would have the cluster's own driver delete the disk.
type Volume struct {
	Name, ReclaimPolicy string
	// Driver is its CSI driver, if it has one.
	Driver string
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

// others has a note for each driver but these. Once the cluster has gone, nothing else tells where its volumes are.
func (v Volumes) others(diskDrivers []string) (notes []string) {
	const mostNamed = 20
	handles := map[string][]string{}
	for _, handle := range slices.Sorted(maps.Keys(v)) {
		if driver := v[handle].Driver; driver != "" && !slices.Contains(diskDrivers, driver) {
			handles[driver] = append(handles[driver], handle)
		}
	}
	for _, driver := range slices.Sorted(maps.Keys(handles)) {
		all := handles[driver]
		named := strings.Join(all[:min(len(all), mostNamed)], ", ")
		if len(all) > mostNamed {
			named += fmt.Sprintf(" and %d more", len(all)-mostNamed)
		}
		notes = append(notes, fmt.Sprintf("the volumes of %s, which decom neither deletes nor saves: %s", driver, named))
	}
	return notes
}

// Volumes reads the PersistentVolumes. The plan and the receipt name those that are not of the drivers of the cloud's disks.
func (c *Cluster) Volumes(ctx context.Context, scan *activities.Scan, diskDrivers ...string) (Volumes, error) {
	volumes, err := c.listVolumes(ctx, scan)
	if volumes == nil {
		return nil, err
	}
	byDisk := Volumes{}
	for _, volume := range volumes {
		var handle, driver string
		//nolint:staticcheck // volumes that were made with the deprecated in-tree sources still name their disks there
		switch source := volume.Spec.PersistentVolumeSource; {
		case source.CSI != nil:
			handle, driver = source.CSI.VolumeHandle, source.CSI.Driver
		case source.AWSElasticBlockStore != nil:
			handle = path.Base(source.AWSElasticBlockStore.VolumeID)
		case source.GCEPersistentDisk != nil:
			handle = source.GCEPersistentDisk.PDName
		default:
			continue
		}
		read := Volume{volume.Name, string(volume.Spec.PersistentVolumeReclaimPolicy), driver}
		if volume.Annotations[retainedMark] == string(volume.UID) && volume.UID != "" {
			read.ReclaimPolicy = string(corev1.PersistentVolumeReclaimDelete)
		}
		// Where two share a disk, the one that retains it wins.
		if other, shared := byDisk[handle]; !shared || other.ReclaimPolicy == string(corev1.PersistentVolumeReclaimDelete) {
			byDisk[handle] = read
		}
	}
	if c.whole && !scan.Started() {
		for _, note := range byDisk.others(diskDrivers) {
			scan.Unchecked("%s", note)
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
