package kube

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// OperatorResourceKind is a cloud resource that Crossplane or ACK manages from the cluster.
const OperatorResourceKind = "operator-resource"

const ackGroups = ".services.k8s.aws"

func ofOperator(group string) bool {
	return strings.HasSuffix(group, ackGroups) || strings.HasSuffix(group, ".crossplane.io") || strings.HasSuffix(group, ".upbound.io")
}

// OperatorResources is the kind that lists them. They outlive the cluster with
// nothing to manage them, and decom cannot tell whether they hold data.
func (c *Cluster) OperatorResources() activities.Kind {
	return activities.Kind{
		Name:    OperatorResourceKind,
		Observe: activities.AssumePresent,
		Find: func(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
			// Crossplane has a thousand types, and these are only listed, so once is enough.
			if scan.Started() {
				return nil, nil
			}
			const what = "Crossplane's and ACK's objects"
			found, err := look(ctx, c, scan, what, func(api *clients) ([]*pb.Resource, error) { return c.findOperated(ctx, api) })
			// A blocker would be gone with the next scan, and the receipt would not say what it lacks.
			if problem, ok := errors.AsType[*activities.Error](err); ok && (problem.Class != activities.Wait || scan.OutOfPatience()) {
				scan.Unchecked("%s: %s", what, problem.Message)
				return found, nil
			}
			return found, err
		},
	}
}

func (c *Cluster) findOperated(ctx context.Context, api *clients) ([]*pb.Resource, error) {
	served, err := c.served(api, ofOperator)
	if err != nil {
		return nil, err
	}
	found := make([][]*pb.Resource, len(served))
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for i, resource := range served {
		if !slices.Contains(resource.Categories, "managed") && !strings.HasSuffix(resource.GroupVersionResource.Group, ackGroups) {
			continue
		}
		group.Go(func() error {
			objects, err := listObjects(ctx, api, resource.GroupVersionResource)
			for _, object := range objects {
				name := path.Join(object.GetNamespace(), object.GetName())
				r := activities.NewResource(OperatorResourceKind, cmp.Or(cloudID(object), resource.GroupResource().String()+"/"+name), "")
				r.Description = "an operator manages it as " + resource.Kind + " " + name + ", and nothing will once the cluster is gone"
				r.Evidence, r.Claim.Data = &pb.Evidence{Basis: pb.Basis_BASIS_SERVICE, Detail: resource.Kind + " " + name + " has its id"}, true
				found[i] = append(found[i], r)
			}
			return err
		})
	}
	err = group.Wait()
	return slices.Concat(found...), err
}

func cloudID(object unstructured.Unstructured) string {
	ack, _, _ := unstructured.NestedString(object.Object, "status", "ackResourceMetadata", "arn")
	crossplane, _, _ := unstructured.NestedString(object.Object, "status", "atProvider", "arn")
	return cmp.Or(ack, crossplane, object.GetAnnotations()["crossplane.io/external-name"])
}
