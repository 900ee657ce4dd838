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

// OperatorResourceKind is a cloud resource that Crossplane, ACK or Config Connector manages from the cluster.
const OperatorResourceKind = "operator-resource"

// How the names of the operators' API groups end.
const (
	ackGroups       = ".services.k8s.aws"
	connectorGroups = ".cnrm.cloud.google.com"
)

func ofOperator(group string) bool {
	return slices.ContainsFunc([]string{ackGroups, connectorGroups, ".crossplane.io", ".upbound.io"}, func(end string) bool { return strings.HasSuffix(group, end) })
}

// standsForCloudResource leaves out the operators' own settings.
func (r servedResource) standsForCloudResource() bool {
	group := r.GroupVersionResource.Group
	return slices.Contains(r.Categories, "managed") || strings.HasSuffix(group, ackGroups) ||
		strings.HasSuffix(group, connectorGroups) && slices.Contains(r.Categories, "gcp")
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
			const what = "the objects of Crossplane, ACK and Config Connector"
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
		if !resource.standsForCloudResource() {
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
	connector, _, _ := unstructured.NestedString(object.Object, "status", "externalRef")
	link, _, _ := unstructured.NestedString(object.Object, "status", "selfLink")
	return cmp.Or(ack, crossplane, connector, link, object.GetAnnotations()["crossplane.io/external-name"])
}
