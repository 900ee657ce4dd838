package aws

import (
	"context"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// VolumeTieKind is the setting that makes EC2 delete a volume with its instance.
const VolumeTieKind = "volume-tie"

// factFragileVolumes has the volumes, other than its root disk, that would die with an instance.
const factFragileVolumes = "fragile-volumes"

// VolumeTies is the kind that keeps a PersistentVolume's disk from dying with its node.
func (s *Scope) VolumeTies() activities.Kind {
	return activities.Kind{
		Name: VolumeTieKind, Activity: "PreserveVolume", Typical: time.Second, Safeguard: true,
		Doing: "untying the volume",
		// Setting a flag twice is harmless, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// It waits only for throttling.
		Patience: 15 * time.Minute,
		Needs: func(r *pb.Resource) ([]string, string) {
			return []string{"ec2:ModifyInstanceAttribute"}, s.ec2ARN("instance", activities.Fact(r, factInstances))
		},
		Find: s.findVolumeTies,
		Observe: observeEach(func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
			if device, err := s.tiedDevice(ctx, r); device == nil {
				return nil, err
			}
			return &activities.Sighting{}, nil
		}),
		Delete: s.untieVolume,
	}
}

func tied(mapping ec2types.InstanceBlockDeviceMapping) bool {
	return mapping.Ebs != nil && sdk.ToBool(mapping.Ebs.DeleteOnTermination)
}

func fragileVolumes(instance ec2types.Instance) []string {
	var volumes []string
	for _, mapping := range instance.BlockDeviceMappings {
		if tied(mapping) && str(mapping.DeviceName) != str(instance.RootDeviceName) {
			volumes = append(volumes, str(mapping.Ebs.VolumeId))
		}
	}
	return volumes
}

func (s *Scope) findVolumeTies(_ context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	volumes := ids(scan.Of(VolumeKind))
	unknown, err := scan.Unknown(VolumeKind)
	var found []*pb.Resource
	for _, node := range scan.Owned(InstanceKind) {
		for volume := range strings.FieldsSeq(activities.Fact(node, factFragileVolumes)) {
			if err != nil {
				return nil, err
			}
			// A scratch disk that is kept by mistake costs money. The other mistake loses data.
			if unknown || slices.Contains(volumes, volume) {
				r := activities.NewResource(VolumeTieKind, volume+"@"+node.GetId(), "")
				r.Evidence = serves("EC2 would delete %s with its node", volume)
				r.Claim.Prepares, r.Claim.Facts = node.GetKey(), map[string]string{factInstances: node.GetId(), VolumeKind: volume}
				found = append(found, r)
			}
		}
	}
	return found, nil
}

func (s *Scope) tiedDevice(ctx context.Context, r *pb.Resource) (*string, error) {
	instances, err := anyOf(ctx, s.describeInstances, by("instance-id", activities.Fact(r, factInstances)))
	for _, instance := range instances {
		for _, mapping := range instance.BlockDeviceMappings {
			if tied(mapping) && str(mapping.Ebs.VolumeId) == activities.Fact(r, VolumeKind) {
				return mapping.DeviceName, nil
			}
		}
	}
	return nil, err
}

func (s *Scope) untieVolume(ctx context.Context, r *pb.Resource) error {
	device, err := s.tiedDevice(ctx, r)
	if device == nil {
		return err
	}
	_, err = s.ec2.ModifyInstanceAttribute(ctx, &ec2.ModifyInstanceAttributeInput{
		InstanceId: new(activities.Fact(r, factInstances)),
		BlockDeviceMappings: []ec2types.InstanceBlockDeviceMappingSpecification{{
			DeviceName: device, Ebs: &ec2types.EbsInstanceBlockDeviceSpecification{DeleteOnTermination: new(false)},
		}},
	})
	return err
}
