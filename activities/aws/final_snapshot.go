package aws

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// FinalSnapshotKind is the lack of a snapshot of a volume that is to go. It is
// gone once EC2 reports one as completed.
const FinalSnapshotKind = "final-snapshot"

const (
	// finalSnapshotTag names the volume, and takenForTag the step, so that a
	// retry finds its snapshot and a later deletion does not take it for its own.
	finalSnapshotTag = "decom/final-snapshot-of"
	takenForTag      = "decom/step"
)

// FinalSnapshots is the kind behind --data snapshot. Like its volume, it waits for the nodes to go.
func (s *Scope) FinalSnapshots() activities.Kind {
	return activities.Kind{
		Name: FinalSnapshotKind, Activity: "SnapshotVolume", Typical: 2 * time.Minute,
		// A retry waits long enough to see the snapshot that a dead attempt began.
		Policy: activities.Retry(5*time.Second, 30*time.Second, 20),
		// The first snapshot of a large volume takes hours.
		Patience: 12 * time.Hour,
		Needs: func(r *pb.Resource) ([]string, string) {
			return []string{"ec2:CreateSnapshot"}, s.ec2ARN("volume", r.GetId())
		},
		Find: s.findMissingSnapshots, Observe: s.observeFinalSnapshots, Delete: s.takeFinalSnapshot,
	}
}

func (s *Scope) findMissingSnapshots(_ context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	if s.options.GetData() != pb.Data_DATA_SNAPSHOT {
		return nil, nil
	}
	var found []*pb.Resource
	for _, volume := range scan.Owned(VolumeKind) {
		r := activities.NewResource(FinalSnapshotKind, volume.GetId(), "of "+volume.GetId())
		if !plan.Gone(scan.Recorded(r.GetKey())) {
			r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_USER, Detail: "taken first, for --data snapshot"}
			r.Claim.Prepares = volume.GetKey()
			found = append(found, r)
		}
	}
	return found, nil
}

func (s *Scope) finalSnapshotsOf(ctx context.Context, volumes ...string) ([]ec2types.Snapshot, error) {
	return anyOf(ctx, s.describeSnapshots, by("tag:"+finalSnapshotTag, volumes...))
}

func stepStamp(r *pb.Resource) string { return stamp(new(r.GetStartedAt().AsTime())) }

func (s *Scope) observeFinalSnapshots(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
	snapshots, err := s.finalSnapshotsOf(ctx, ids(resources)...)
	byVolume := map[string][]ec2types.Snapshot{}
	for _, snapshot := range snapshots {
		byVolume[str(snapshot.VolumeId)] = append(byVolume[str(snapshot.VolumeId)], snapshot)
	}
	sightings := activities.Sightings{}
	for _, r := range resources {
		if seen := stillLacking(r, byVolume[r.GetId()]); seen != nil {
			sightings[r.GetKey()] = *seen
		}
	}
	return sightings, err
}

// stillLacking returns nil once one of its volume's snapshots is this step's, and complete.
func stillLacking(r *pb.Resource, snapshots []ec2types.Snapshot) *activities.Sighting {
	seen := &activities.Sighting{}
	for _, snapshot := range snapshots {
		switch {
		case ec2Tags(snapshot.Tags)[takenForTag] != stepStamp(r):
		case snapshot.State == ec2types.SnapshotStateCompleted:
			return nil
		case snapshot.State == ec2types.SnapshotStateError:
			seen.Failure = str(snapshot.SnapshotId) + " failed: " + str(snapshot.StateMessage)
		default:
			seen.Busy = str(snapshot.SnapshotId) + " to complete"
		}
	}
	return seen
}

func (s *Scope) takeFinalSnapshot(ctx context.Context, r *pb.Resource) error {
	volumes, err := anyOf(ctx, s.describeVolumes, by("volume-id", r.GetId()))
	if err != nil {
		return err
	}
	if len(volumes) > 0 && len(volumes[0].Attachments) > 0 {
		return activities.Waiting("the volume to be detached, so that nothing writes to it afterwards")
	}
	_, err = s.ec2.CreateSnapshot(ctx, &ec2.CreateSnapshotInput{
		VolumeId: &r.Id, Description: new("Final snapshot of a volume of EKS cluster " + s.cluster),
		TagSpecifications: []ec2types.TagSpecification{{
			ResourceType: ec2types.ResourceTypeSnapshot,
			Tags:         []ec2types.Tag{{Key: new(finalSnapshotTag), Value: &r.Id}, {Key: new(takenForTag), Value: new(stepStamp(r))}},
		}},
	})
	return err
}
