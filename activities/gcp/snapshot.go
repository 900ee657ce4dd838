package gcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const (
	// SnapshotKind is a snapshot of one of the cluster's disks.
	SnapshotKind = "disk-snapshot"
	// EarlySnapshotKind is the lack of a snapshot from before the cluster goes, since GKE may take a disk along.
	EarlySnapshotKind = "early-disk-snapshot"
	// FinalSnapshotKind is the lack of one from after the disk was detached. The early one often is that, too.
	FinalSnapshotKind = "final-disk-snapshot"
)

// The labels of decom's own snapshots.
const (
	takenByLabel = "decom-snapshot"
	// stepLabel lets a retry find its snapshot, and keeps a later deletion from taking it for its own.
	stepLabel     = "decom-step"
	detachedLabel = "decom-detached"
)

// Snapshots is the kind for snapshots. They are backups, so no data option lets them go.
func (s *Scope) Snapshots() activities.Kind {
	return activities.Kind{
		Name: SnapshotKind, Activity: "DeleteDiskSnapshot", Typical: 10 * time.Second,
		// Its id is checked before each delete, so a retry can be quick.
		Policy: activities.Retry(time.Second, 10*time.Second, 10),
		// Its data may first have to move into the next snapshot.
		Patience: time.Hour,
		Needs:    needsDelete,
		Find:     s.findSnapshots, Observe: s.observeItems(snapshots),
		Delete: func(ctx context.Context, r *pb.Resource) error { return s.deleteItem(ctx, r, nil) },
	}
}

func (s *Scope) findSnapshots(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	byID := map[string]*pb.Resource{}
	for _, disk := range scan.EverOwned(DiskKind) {
		byID[activities.Fact(disk, factID)] = disk
	}
	if len(byID) == 0 {
		return nil, nil
	}
	items, err := s.listAll(ctx, snapshots)
	var found []*pb.Resource
	for _, item := range items {
		if disk := byID[item.SourceDiskID]; disk != nil {
			r := newResource(scan, SnapshotKind, item.Link, item.ID)
			appraise(r, item)
			r.Claim.Data, r.Description = true, "a snapshot of "+disk.GetName()
			if item.Labels[takenByLabel] != "" {
				r.Evidence = Evidence(pb.Basis_BASIS_SERVES, "decom took it")
			}
			s.honourProtectLabel(r, item.Labels)
			found = append(found, r)
		}
	}
	return found, err
}

func (s *Scope) decomSnapshots(ctx context.Context) ([]*Item, error) {
	return s.list(ctx, s.cluster.Project, snapshots, fmt.Sprintf("labels.%s = %q", takenByLabel, "true"))
}

// isFinal reports whether a snapshot is ready and has the last that was written to a disk.
func isFinal(snapshot, disk *Item) bool {
	return snapshot.SourceDiskID == disk.ID && snapshot.Status == "READY" && snapshot.Labels[detachedLabel] == "true" &&
		len(disk.Users) == 0 && !snapshot.Created.Before(disk.LastAttached)
}

// MissingSnapshots is one of the two kinds behind --data snapshot.
func (s *Scope) MissingSnapshots(kind string) activities.Kind {
	activity := map[string]string{EarlySnapshotKind: "SnapshotDisk", FinalSnapshotKind: "SnapshotDetachedDisk"}[kind]
	return activities.Kind{
		Name: kind, Activity: activity, Typical: time.Minute, Early: kind == EarlySnapshotKind,
		// A retry waits long enough to see the snapshot that a dead attempt began.
		Policy: activities.Retry(5*time.Second, 30*time.Second, 20),
		// The first snapshot of a large disk takes hours.
		Patience: 12 * time.Hour,
		Needs: func(*pb.Resource) ([]string, string) {
			return []string{"compute.disks.createSnapshot", "compute.snapshots.create", "compute.snapshots.setLabels"}, s.cluster.Project
		},
		Find: func(_ context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
			return s.findMissingSnapshots(scan, kind), nil
		},
		Observe: s.observeMissingSnapshots, Delete: s.takeSnapshot,
	}
}

func (s *Scope) findMissingSnapshots(scan *activities.Scan, kind string) []*pb.Resource {
	if s.options.GetData() != pb.Data_DATA_SNAPSHOT || kind == EarlySnapshotKind && len(scan.Owned(ClusterKind)) == 0 {
		return nil
	}
	var found []*pb.Resource
	for _, disk := range scan.Owned(DiskKind) {
		r := activities.NewResource(kind, disk.GetId(), "of "+disk.GetName())
		r.Key, r.Claim.Facts[factID] = keyOf(kind, linkOf(disk), activities.Fact(disk, factID)), activities.Fact(disk, factID)
		r.Claim.Prepares, r.Evidence = disk.GetKey(), Evidence(pb.Basis_BASIS_USER, "taken before the cluster goes, for --data snapshot")
		if kind == FinalSnapshotKind {
			r.Evidence.Detail = "taken once it is detached, unless the first one was, for --data snapshot"
		}
		if !plan.Gone(scan.Recorded(r.GetKey())) {
			found = append(found, r)
		}
	}
	return found
}

func stepOf(r *pb.Resource) string {
	return strconv.FormatInt(r.GetStartedAt().AsTime().UnixMilli(), 10)
}

func (s *Scope) observeMissingSnapshots(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
	taken, err := s.decomSnapshots(ctx)
	if err != nil {
		return nil, err
	}
	look, err := s.lookFor(ctx, resources, disks)
	if err != nil {
		return nil, err
	}
	return activities.ObserveEach(func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
		disk, err := look(ctx, r)
		if disk == nil {
			return nil, err
		}
		seen, failures := s.started.SightingAmong(ctx, r, len(resources)), 0
		for _, snapshot := range taken {
			switch {
			case isFinal(snapshot, disk):
				return nil, nil
			case snapshot.SourceDiskID != disk.ID || snapshot.Labels[stepLabel] != stepOf(r):
			case snapshot.Status == "READY" && r.GetKind() == EarlySnapshotKind:
				return nil, nil
			case snapshot.Status == "FAILED":
				seen.Failure, failures = "snapshot "+snapshot.Link.Name+" failed", failures+1
			case snapshot.Status != "READY":
				seen.Busy = "snapshot " + snapshot.Link.Name + " to be ready"
			}
		}
		if failures == 1 {
			seen.Failure = "" // one more try costs little
		}
		return &seen, nil
	})(ctx, resources)
}

func (s *Scope) takeSnapshot(ctx context.Context, r *pb.Resource) error {
	disk, err := s.current(ctx, r)
	if disk == nil {
		return err
	}
	if users := parseLinks(disk.Users); len(users) > 0 && r.GetKind() == FinalSnapshotKind {
		return activities.HeldBy(users[0].String(), "the disk is still attached to %s", users[0])
	}
	body, err := json.Marshal(struct {
		Name        string            `json:"name"`
		Description string            `json:"description"`
		Labels      map[string]string `json:"labels"`
	}{
		fmt.Sprintf("decom-%s-%d", disk.ID, time.Now().UnixMilli()),
		fmt.Sprintf("Disk %s of GKE cluster %s", disk.Link.Name, s.cluster.Name),
		map[string]string{takenByLabel: "true", stepLabel: stepOf(r), detachedLabel: strconv.FormatBool(len(disk.Users) == 0)},
	})
	if err != nil {
		return err
	}
	operation, err := s.change(ctx, disk.Link, "createSnapshot", http.MethodPost, "/createSnapshot", body)
	return s.started.Started(r, operation, err)
}
