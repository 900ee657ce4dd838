package rancher

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/gke"
	"github.com/decom-project/decom/activities/manager"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// gkeOf needs no proof of the account, as AWS does: a project's id is unique in all of Google Cloud.
func gkeOf(config *manager.Object) *pb.Gke {
	return &pb.Gke{
		Name: config.Text("spec", "clusterName"), Project: config.Text("spec", "projectID"),
		Location: cmp.Or(config.Text("spec", "region"), config.Text("spec", "zone")),
	}
}

func (dialect Dialect) pinGKE(ctx context.Context, config *manager.Object) (*pb.Identity, error) {
	target, err := plan.TargetOf(&pb.Request{Target: &pb.Request_Gke{Gke: gkeOf(config)}})
	if err != nil {
		return nil, &activities.Error{Message: config.String() + " names no cluster: " + err.Error(), Remedy: "leave the cloud to Rancher with --skip-kind cloud"}
	}
	identity, err := dialect.GKE.Identify(ctx, &pb.IdentifyInput{Target: target})
	if created := identity.GetCreatedAt(); created != nil && config.Deleting() && created.AsTime().After(config.GetDeletionTimestamp().Add(time.Second)) {
		return nil, &activities.Error{
			General: true, Message: plan.Describe(target) + " was made after the deletion of " + config.String() + " began, so it is another cluster",
			Remedy: "remove that object's finalizer by hand, before its operator deletes the new cluster by name",
		}
	}
	return identity, err
}

// openGKE has Rancher asked only when decom would have asked GKE itself, which deletes a cluster's parts in no order.
func (dialect Dialect) openGKE(ctx context.Context, d *manager.Deletion) (*activities.Session, error) {
	session, err := dialect.GKE.Open(ctx, d.Identity.GetCloud(), d.Options)
	if err != nil {
		return nil, err
	}
	for i, kind := range session.Kinds {
		if session.Kinds[i].Safeguard = !slices.Contains(gke.TakenByGKE, kind.Name); kind.Name != gke.ClusterKind {
			continue
		}
		session.Kinds[i].Anchor = true
		session.Kinds[i].Find = func(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
			found, err := kind.Find(ctx, scan)
			for _, r := range found {
				r.Claim.LeftTo = manager.HandoverKey
			}
			return found, err
		}
	}
	return session, nil
}

func keepsGKE(config *manager.Object, cloud *pb.Identity) bool {
	return proto.Equal(gkeOf(config), cloud.GetTarget().GetGke())
}
