package aws

import (
	"context"
	"maps"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/price"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// SnapshotKind is an EBS snapshot.
const SnapshotKind = "snapshot"

// Snapshots is the kind for snapshots. They are backups, so no data option lets them go.
func (s *Scope) Snapshots() activities.Kind {
	return activities.Kind{
		Name: SnapshotKind, Activity: "DeleteSnapshot", Typical: 2 * time.Second,
		// The delete is instant, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// It waits only for throttling.
		Patience: 15 * time.Minute,
		Needs: func(r *pb.Resource) ([]string, string) {
			// A snapshot's ARN has no account.
			return []string{"ec2:DeleteSnapshot"}, "arn:" + s.Partition + ":ec2:" + s.Region + "::snapshot/" + r.GetId()
		},
		Find: s.findSnapshots,
		Observe: func(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
			snapshots, err := anyOf(ctx, s.describeSnapshots, by("snapshot-id", ids(resources)...))
			return present(SnapshotKind, snapshots, func(v ec2types.Snapshot) (*string, []ec2types.Tag) { return v.SnapshotId, v.Tags }), err
		},
		Delete: func(ctx context.Context, r *pb.Resource) error {
			_, err := s.ec2.DeleteSnapshot(ctx, &ec2.DeleteSnapshotInput{SnapshotId: &r.Id})
			return err
		},
	}
}

func (s *Scope) describeSnapshots(ctx context.Context, filters []ec2types.Filter) ([]ec2types.Snapshot, error) {
	in := &ec2.DescribeSnapshotsInput{Filters: filters, OwnerIds: []string{"self"}, MaxResults: new(int32(ec2PageSize))}
	return all(ctx, ec2.NewDescribeSnapshotsPaginator(s.ec2, in), func(page *ec2.DescribeSnapshotsOutput) []ec2types.Snapshot { return page.Snapshots })
}

func (s *Scope) findSnapshots(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	volumes := scan.EverOwned(VolumeKind)
	snapshots, err := anyOf(ctx, s.describeSnapshots, append(s.byMarks(), by("volume-id", ids(slices.Collect(maps.Values(volumes)))...))...)
	if err != nil {
		return nil, err
	}
	return judgeEach(ctx, s, scan, snapshots, func(snapshot ec2types.Snapshot) (*pb.Resource, thing) {
		r := activities.NewResource(SnapshotKind, str(snapshot.SnapshotId), "")
		r.Claim.Data = true
		// A snapshot stores only the blocks that were written, so this is the most that it can cost.
		r.MonthlyUsd = price.Snapshot * float64(sdk.ToInt32(snapshot.VolumeSize))
		t := thing{tags: ec2Tags(snapshot.Tags), created: snapshot.StartTime, description: "a snapshot of " + str(snapshot.VolumeId), notable: true}
		if t.tags[finalSnapshotTag] != "" && volumes[plan.Key(VolumeKind, str(snapshot.VolumeId))] != nil {
			r.Evidence, t.description = serves("decom took it"), "the final snapshot of "+str(snapshot.VolumeId)
		}
		return r, t
	})
}
