package gcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// DiskKind is a persistent disk, other than a node's own.
const DiskKind = "disk"

const (
	factReclaimPolicy = "reclaim-policy"
	// factBorrowed outlasts the PersistentVolume which showed that a disk was not made for it.
	factBorrowed = "borrowed"
	// factLabelledID is the id of the cluster that a disk is labelled for.
	factLabelledID = "labelled-id"
	// factAnothers marks a disk that is labelled for another cluster.
	factAnothers = "anothers"
)

// Disks is the kind for disks. They are data.
func (s *Scope) Disks() activities.Kind {
	// One listing of the snapshots serves a whole round of deletes.
	saved := new(activities.Once[[]*Item])
	return activities.Kind{
		Name: DiskKind, Activity: "DeleteDisk", Typical: 10 * time.Second,
		// Its id is checked before each delete, so a retry can be quick.
		Policy: activities.Retry(time.Second, 10*time.Second, 10),
		// Detaching from a deleted node, and deleting, can each take minutes.
		Patience: 30 * time.Minute,
		Needs:    needsDelete,
		Find:     s.findDisks,
		Observe: func(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
			saved = new(activities.Once[[]*Item])
			return s.observeItems(disks)(ctx, resources)
		},
		Delete: func(ctx context.Context, r *pb.Resource) error { return s.deleteDisk(ctx, r, saved) },
	}
}

// volumeOf is the PersistentVolume that has a disk. Older ones give only its name.
func volumeOf(volumes kube.Volumes, disk Link) (kube.Volume, bool) {
	anyProject, anywhere := disk, disk
	anyProject.Project = "UNSPECIFIED"
	anywhere.Project, anywhere.Scope = "UNSPECIFIED", "zones/UNSPECIFIED"
	var found kube.Volume
	for _, handle := range []string{disk.String(), anyProject.String(), anywhere.String(), disk.Name} {
		// Where two share a disk, the one that retains it wins.
		if volume, has := volumes[handle]; has && (found.Name == "" || found.ReclaimPolicy == "Delete") {
			found = volume
		}
	}
	return found, found.Name != ""
}

func (s *Scope) findDisks(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	items, err := s.listAll(ctx, disks)
	if err != nil {
		return nil, err
	}
	volumes, err := s.Inside.Volumes(ctx, scan, "pd.csi.storage.gke.io")
	if err != nil {
		return nil, err
	}
	named, err := s.namedCluster(ctx)
	if err != nil {
		return nil, err
	}
	nodes := everNodes(scan)
	var found []*pb.Resource
	for _, item := range items {
		r := newResource(scan, DiskKind, item.Link, item.ID)
		if !s.judgeDisk(scan, r, item, volumes, named) {
			if node := bootedBy(item); node != (Link{}) {
				scan.GoesWith(nodes[node].GetKey(), plan.Label(r), item.Labels)
			}
			continue
		}
		appraise(r, item)
		if id := LabelledID(item); id != "" && !s.anchored() {
			r.Claim.Facts[factLabelledID] = id
		}
		// It is detached, and nothing writes to it, only once the nodes have gone.
		r.Claim.Data, r.Claim.After = true, []string{s.ClusterKey()}
		policy, data := activities.Fact(r, factReclaimPolicy), s.options.GetData()
		r.Claim.Expendable = data == pb.Data_DATA_DELETE_ALL || data >= pb.Data_DATA_SNAPSHOT && policy == "Delete"
		r.Description = join(fmt.Sprintf("%s GiB, reclaim policy %s", item.SizeGB, cmp.Or(policy, "unknown")), r.GetDescription())
		for _, user := range parseLinks(item.Users) {
			// Autopilot's nodes cannot be read, so while the cluster lives a node of any name may be its own.
			ours := nodes[user] != nil || named.ours != nil && named.ours.Autopilot != nil && named.ours.Autopilot.Enabled
			if !ours && s.wanted(r) && r.GetClaim().GetExpendable() {
				r.Claim.Blocker = &pb.Blocker{
					Holder: user.String(), Message: fmt.Sprintf("disk %s is attached to %s, which is not one of the cluster's nodes", r.GetId(), user),
					Remedy: "detach it, or keep it", Flags: []string{"--keep", r.GetId()},
				}
			}
		}
		s.honourProtectLabel(r, item.Labels)
		found = append(found, r)
	}
	return found, nil
}

// DisksToSpare are those that are to stay and may be behind a PersistentVolume, until GKE is deleting the cluster.
func (s *Scope) DisksToSpare(ctx context.Context, scan *activities.Scan) []*pb.Resource {
	// The cluster's kind reports a failed read, and holds up everything.
	if named, _ := s.namedCluster(ctx); named.ours == nil || named.ours.Status == stopping {
		return nil
	}
	return slices.DeleteFunc(scan.Of(DiskKind), func(r *pb.Resource) bool {
		return activities.Fact(r, factAnothers) != "" || plan.Owned(r) && r.GetClaim().GetExpendable() && !plan.Spared(s.options, r)
	})
}

// bootedBy is the node whose own disk this is, if it is one's.
func bootedBy(disk *Item) Link {
	if _, boot := disk.Labels["goog-gke-node"]; !boot || len(disk.Users) == 0 {
		return Link{}
	}
	return ParseLink(disk.Users[0])
}

// judgeDisk reports whether a disk is worth listing. GKE labels any disk that
// is attached to a node, so a label counts only on one that the driver made.
func (s *Scope) judgeDisk(scan *activities.Scan, r *pb.Resource, item *Item, volumes kube.Volumes, named namedCluster) bool {
	volume, claimed := volumeOf(volumes, item.Link)
	madeFor, id, name := Describe(item).PersistentVolume, LabelledID(item), item.Labels[NameLabel]
	hasID := s.anchored() && id == s.pin(pinClusterID)
	hasName := name == s.cluster.Name && item.Labels[LocationLabel] == s.cluster.Location()
	rival := s.anchored() && id != "" && !hasID || name != "" && name != s.cluster.Name
	recorded := scan.Recorded(r.GetKey())
	switch {
	case !claimed && recorded == nil && (!hasID && !hasName || named.namesake != nil && !hasID || madeFor == "" && bootedBy(item) != Link{}):
		return false
	case rival:
		r.Description, r.Claim.Facts[factAnothers] = "it is labelled for another cluster", "true"
	case s.olderThanCluster(item.Created):
		r.Description = "it is older than the cluster"
	case claimed && madeFor == volume.Name:
		r.Evidence = Evidence(pb.Basis_BASIS_SERVICE, "PersistentVolume %s has its handle, and its description names that", volume.Name)
		r.Claim.Facts[factReclaimPolicy] = volume.ReclaimPolicy
	case provedBefore(scan, r) != nil:
		r.Evidence, r.Claim.Facts[factReclaimPolicy] = provedBefore(scan, r), volumes.PolicyNow(volume, activities.Fact(recorded, factReclaimPolicy))
	case claimed || madeFor == "" || activities.Fact(recorded, factBorrowed) != "":
		r.Description, r.Claim.Facts[factBorrowed] = "the cluster used it, but did not make it", "true"
	case hasID:
		r.Evidence = Evidence(pb.Basis_BASIS_MARK, "made for PersistentVolume %s, and labelled with the cluster's id", madeFor)
	case hasName && !s.anchored() && named.namesake == nil:
		r.Evidence, r.Claim.Unanchored = Evidence(pb.Basis_BASIS_MARK, "made for PersistentVolume %s, and labelled with the cluster's name", madeFor), true
	default:
		r.Description = "it is labelled with the cluster's name, which other clusters may have had"
	}
	return true
}

func (s *Scope) deleteDisk(ctx context.Context, r *pb.Resource, listing *activities.Once[[]*Item]) error {
	var saved []*Item
	if s.options.GetData() == pb.Data_DATA_SNAPSHOT {
		var err error
		if saved, err = listing.Get(func() ([]*Item, error) { return s.decomSnapshots(ctx) }); err != nil {
			return err
		}
	}
	return s.deleteItem(ctx, r, func(disk *Item) error {
		// Asked again here, so that no slip in the graph can lose a disk that was to be saved.
		if s.options.GetData() == pb.Data_DATA_SNAPSHOT && !slices.ContainsFunc(saved, func(snapshot *Item) bool { return isFinal(snapshot, disk) }) {
			return activities.HeldBy("--skip-kind "+FinalSnapshotKind, "it has no ready snapshot of its last state")
		}
		return nil
	})
}
