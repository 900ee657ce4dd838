package aws

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// KeyPairKind is an EC2 key pair.
const KeyPairKind = "key-pair"

// KeyPairs is the kind for key pairs.
func (s *Scope) KeyPairs() activities.Kind {
	return activities.Kind{
		Name: KeyPairKind, Activity: "DeleteKeyPair", Typical: time.Second,
		// The delete is instant, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// It waits only for throttling.
		Patience: 15 * time.Minute,
		Needs: func(r *pb.Resource) ([]string, string) {
			return []string{"ec2:DeleteKeyPair"}, s.ec2ARN("key-pair", r.GetName())
		},
		Find: s.findKeyPairs,
		Observe: func(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
			pairs, err := anyOf(ctx, s.describeKeyPairs, by("key-pair-id", ids(resources)...))
			return present(KeyPairKind, pairs, func(v ec2types.KeyPairInfo) (*string, []ec2types.Tag) { return v.KeyPairId, v.Tags }), err
		},
		Delete: func(ctx context.Context, r *pb.Resource) error {
			_, err := s.ec2.DeleteKeyPair(ctx, &ec2.DeleteKeyPairInput{KeyPairId: &r.Id})
			return err
		},
	}
}

func (s *Scope) describeKeyPairs(ctx context.Context, filters []ec2types.Filter) ([]ec2types.KeyPairInfo, error) {
	out, err := s.ec2.DescribeKeyPairs(ctx, &ec2.DescribeKeyPairsInput{Filters: filters})
	if err != nil {
		return nil, err
	}
	return out.KeyPairs, nil
}

func (s *Scope) findKeyPairs(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	pairs, err := shared(ctx, s, "key pairs", func(ctx context.Context) ([]ec2types.KeyPairInfo, error) { return s.describeKeyPairs(ctx, nil) })
	if err != nil {
		return nil, err
	}
	return judgeEach(ctx, s, scan, pairs, func(pair ec2types.KeyPairInfo) (*pb.Resource, thing) {
		t := thing{tags: ec2Tags(pair.Tags), created: pair.CreateTime}
		// eksctl imports its keys with no tags.
		if strings.HasPrefix(str(pair.KeyName), "eksctl-"+s.cluster+"-nodegroup-") {
			t.description, t.notable = "named as eksctl names a node group's key, but a name proves nothing", true
		}
		return activities.NewResource(KeyPairKind, str(pair.KeyPairId), str(pair.KeyName)), t
	})
}
