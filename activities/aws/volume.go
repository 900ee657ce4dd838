package aws

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/price"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// VolumeKind is an EBS volume, other than a node's own disks.
const VolumeKind = "volume"

const factReclaimPolicy = "reclaim-policy"

var volumeID = regexp.MustCompile(`^vol-[0-9a-f]+$`)

// Volumes is the kind for volumes. They are data.
func (s *Scope) Volumes() activities.Kind {
	return activities.Kind{
		Name: VolumeKind, Activity: "DeleteVolume", Typical: 10 * time.Second,
		// It is deleted by id, so a retry can be quick.
		Policy: activities.Retry(time.Second, 10*time.Second, 10),
		// Detaching from a terminated node, and deleting, can each take minutes.
		Patience: 30 * time.Minute,
		Needs:    s.needs("volume", "ec2:DeleteVolume"),
		Find:     s.findVolumes, Observe: s.observeVolumes, Delete: s.deleteVolume,
	}
}

func (s *Scope) describeVolumes(ctx context.Context, filters []ec2types.Filter) ([]ec2types.Volume, error) {
	in := &ec2.DescribeVolumesInput{Filters: filters, MaxResults: new(int32(500)), IncludeManagedResources: new(true)}
	volumes, err := all(ctx, ec2.NewDescribeVolumesPaginator(s.ec2, in), func(page *ec2.DescribeVolumesOutput) []ec2types.Volume { return page.Volumes })
	return slices.DeleteFunc(volumes, func(volume ec2types.Volume) bool { return volume.State == ec2types.VolumeStateDeleted }), err
}

// persistentVolumeOf is the name of the PersistentVolume that a volume was made for.
func persistentVolumeOf(t tags) string {
	return cmp.Or(t["kubernetes.io/created-for/pv/name"], t["CSIVolumeName"])
}

func (s *Scope) findVolumes(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	claims, err := s.Inside.Volumes(ctx, scan, "ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com")
	if err != nil {
		return nil, err
	}
	nodes := scan.EverOwned(InstanceKind)
	var fragile []string
	for _, node := range scan.Owned(InstanceKind) {
		fragile = append(fragile, strings.Fields(activities.Fact(node, factFragileVolumes))...)
	}
	// A handle is anyone's text, and in a filter a * would match every volume.
	wanted := slices.DeleteFunc(slices.Concat(slices.Collect(maps.Keys(claims)), fragile, ids(scan.RecordedOf(VolumeKind))),
		func(id string) bool { return !volumeID.MatchString(id) })
	volumes, err := s.markedOrWanted(ctx, wanted)
	if err != nil {
		return nil, err
	}
	found, err := judgeEach(ctx, s, scan, volumes, func(volume ec2types.Volume) (*pb.Resource, thing) {
		r := activities.NewResource(VolumeKind, str(volume.VolumeId), "")
		t := thing{tags: ec2Tags(volume.Tags), created: volume.CreateTime}
		r.MonthlyUsd = price.Volume(string(volume.VolumeType), int64(sdk.ToInt32(volume.Size)))
		claim, claimed := claims[r.GetId()]
		recorded := scan.Recorded(r.GetKey())
		tie := slices.IndexFunc(volume.Attachments, func(a ec2types.VolumeAttachment) bool { return sdk.ToBool(a.DeleteOnTermination) })
		if tie >= 0 && !claimed && persistentVolumeOf(t.tags) == "" && recorded == nil {
			scan.GoesWith(plan.Key(InstanceKind, str(volume.Attachments[tie].InstanceId)), plan.Label(r), t.tags)
			return nil, t
		}
		r.Claim.Data, t.notable = true, claimed || recorded != nil || slices.Contains(fragile, r.GetId())
		if policy := activities.Fact(recorded, factReclaimPolicy); policy != "" {
			r.Claim.Facts[factReclaimPolicy] = claims.PolicyNow(claim, policy)
		}
		if _, rival := s.marks(t.tags); claimed && s.wholeCluster() && rival == "" && persistentVolumeOf(t.tags) == claim.Name {
			r.Evidence = serviceSays("PersistentVolume %s has its id, and its tag names that", claim.Name)
			r.Claim.Facts[factReclaimPolicy] = claim.ReclaimPolicy
		} else if t.notable && !plan.Owned(recorded) {
			t.description = "the cluster used it"
		}
		s.applyDataOption(r, &t, volume.Size)
		for _, attachment := range volume.Attachments {
			if instance := str(attachment.InstanceId); nodes[plan.Key(InstanceKind, instance)] == nil && r.GetClaim().GetExpendable() {
				r.Claim.Facts[factInstances] = instance
			}
		}
		return r, t
	})
	for _, r := range found {
		if instance := activities.Fact(r, factInstances); instance != "" && plan.Owned(r) && r.GetClaim().GetBlocker() == nil {
			r.Claim.Blocker = &pb.Blocker{
				Holder: instance, Message: "volume " + r.GetId() + " is attached to " + instance + ", which is not one of the cluster's nodes",
				Remedy: "detach it, or keep it", Flags: []string{"--keep", r.GetId()},
			}
		}
	}
	return found, err
}

// markedOrWanted asks by id only for what the marks did not show, if that would take several calls.
func (s *Scope) markedOrWanted(ctx context.Context, wanted []string) ([]ec2types.Volume, error) {
	marks := s.byMarksOrProtection("KubernetesCluster", autoModeTag)
	if len(wanted) <= maxFilterValues {
		return anyOf(ctx, s.describeVolumes, append(marks, by("volume-id", wanted...))...)
	}
	marked, err := anyOf(ctx, s.describeVolumes, marks...)
	if err != nil {
		return nil, err
	}
	shown := map[string]bool{}
	for _, volume := range marked {
		shown[str(volume.VolumeId)] = true
	}
	rest, err := anyOf(ctx, s.describeVolumes, by("volume-id", slices.DeleteFunc(wanted, func(id string) bool { return shown[id] })...))
	return append(marked, rest...), err
}

// applyDataOption goes by the reclaim policy as it was read. No tag has it, so
// with the Kubernetes API out of reach only delete-all lets a volume go.
func (s *Scope) applyDataOption(r *pb.Resource, t *thing, size *int32) {
	policy := activities.Fact(r, factReclaimPolicy)
	data := s.options.GetData()
	r.Claim.Expendable = data == pb.Data_DATA_DELETE_ALL || data >= pb.Data_DATA_SNAPSHOT && policy == "Delete"
	t.description = join(fmt.Sprintf("%d GiB, reclaim policy %s", sdk.ToInt32(size), cmp.Or(policy, "unknown")), t.description)
}

func (s *Scope) observeVolumes(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
	volumes, err := anyOf(ctx, s.describeVolumes, by("volume-id", ids(resources)...))
	sightings := activities.Sightings{}
	for _, volume := range volumes {
		seen := sighted(ec2Tags(volume.Tags))
		if volume.State != ec2types.VolumeStateAvailable && volume.State != ec2types.VolumeStateError {
			seen.Busy = activities.Passing(string(volume.State))
		}
		sightings[plan.Key(VolumeKind, str(volume.VolumeId))] = seen
	}
	return sightings, err
}

func (s *Scope) deleteVolume(ctx context.Context, r *pb.Resource) error {
	// Asked again here, so that no slip in the graph can lose a volume that was to be saved.
	if s.options.GetData() == pb.Data_DATA_SNAPSHOT {
		snapshots, err := s.finalSnapshotsOf(ctx, r.GetId())
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(snapshots, func(snapshot ec2types.Snapshot) bool { return snapshot.State == ec2types.SnapshotStateCompleted }) {
			return activities.HeldBy("--skip-kind "+FinalSnapshotKind, "it has no completed snapshot")
		}
	}
	_, err := s.ec2.DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: &r.Id})
	return err
}
