package aws

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// CapabilityKind is an EKS capability: ACK, Argo CD or kro, run by AWS.
const CapabilityKind = "capability"

// Capabilities is the kind for capabilities. Deleting one keeps all that it manages.
func (s *Scope) Capabilities() activities.Kind {
	return activities.Kind{
		Name: CapabilityKind, Activity: "DeleteCapability", Typical: time.Minute,
		// A retry only rejoins the wait.
		Policy: activities.Retry(time.Second, 30*time.Second, 20),
		// Its creation or update, or the cluster's, must end first.
		Patience: 90 * time.Minute,
		Needs:    s.needs("", "eks:DeleteCapability"),
		Find:     s.findCapabilities, Observe: observeEach(s.observeCapability), Delete: s.deleteCapability,
	}
}

func (s *Scope) listCapabilities(ctx context.Context, cluster string) ([]string, error) {
	names, err := all(ctx, eks.NewListCapabilitiesPaginator(s.eks, &eks.ListCapabilitiesInput{ClusterName: &cluster}),
		func(page *eks.ListCapabilitiesOutput) []string {
			return mapped(page.Capabilities, func(c ekstypes.CapabilitySummary) string { return str(c.CapabilityName) })
		})
	return names, unlessGone(err)
}

func (s *Scope) describeCapability(ctx context.Context, name string) (*ekstypes.Capability, error) {
	out, err := s.eks.DescribeCapability(ctx, &eks.DescribeCapabilityInput{ClusterName: &s.cluster, CapabilityName: &name})
	if err != nil {
		return nil, unlessGone(err)
	}
	return out.Capability, nil
}

func (s *Scope) findCapabilities(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	named, err := s.namedCluster(ctx)
	if named.ours == nil {
		return nil, err
	}
	names, err := s.listCapabilities(ctx, s.cluster)
	// Not every partition has this call. None can be missed for that: EKS refuses to delete a cluster that has one.
	if err != nil && unexplained(err) {
		scan.Unchecked("capabilities: EKS does not list them here")
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return each(ctx, names, func(ctx context.Context, name string) ([]*pb.Resource, error) {
		capability, err := s.describeCapability(ctx, name)
		if capability == nil {
			return nil, err
		}
		return []*pb.Resource{s.partOfCluster(CapabilityKind, capability.Arn, name, capability.CreatedAt, capability.RoleArn, capability.Tags)}, nil
	})
}

func (s *Scope) observeCapability(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
	capability, err := s.describeCapability(ctx, r.GetName())
	if capability == nil || !isIncarnation(r, capability.Arn, capability.CreatedAt) {
		return nil, err
	}
	switch capability.Status {
	case ekstypes.CapabilityStatusDeleting, ekstypes.CapabilityStatusCreating, ekstypes.CapabilityStatusUpdating:
		return &activities.Sighting{Busy: "EKS to finish " + strings.ToLower(string(capability.Status)) + " it"}, nil
	case ekstypes.CapabilityStatusDeleteFailed:
		return &activities.Sighting{Failure: "EKS gave up on deleting it", Protected: activities.Protected(capability.Tags)}, nil
	default:
		return new(sighted(capability.Tags)), nil
	}
}

func (s *Scope) deleteCapability(ctx context.Context, r *pb.Resource) error {
	if exists, err := s.awaitCluster(ctx); !exists || err != nil {
		return err
	}
	// EKS deletes by name alone, so the last read is of the incarnation.
	if seen, err := s.observeCapability(ctx, r); seen == nil {
		return err
	}
	_, err := s.eks.DeleteCapability(ctx, &eks.DeleteCapabilityInput{ClusterName: &s.cluster, CapabilityName: &r.Name})
	return err
}
