// Package gke is the GKE target: it identifies a cluster, chooses its kinds of
// resource and puts them in order.
package gke

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/gcp"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// Target deletes GKE clusters with the process's Google credentials. The zero value is ready to use.
type Target struct {
	Credentials gcp.Credentials
}

// Resolve turns a project's number into its id.
func (t *Target) Resolve(ctx context.Context, target *pb.Target) (*pb.Target, error) {
	google, err := t.Credentials.SignIn(ctx)
	if err != nil {
		return nil, err
	}
	target = proto.CloneOf(target)
	if target.GetGke().Project, err = google.ProjectID(ctx, target.GetGke().GetProject()); err != nil {
		return nil, err
	}
	return target, nil
}

func (t *Target) Identify(ctx context.Context, in *pb.IdentifyInput) (*pb.Identity, error) {
	target, err := t.Resolve(ctx, in.GetTarget())
	if err != nil {
		return nil, err
	}
	google, err := t.Credentials.SignIn(ctx)
	if err != nil {
		return nil, err
	}
	return gcp.Pin(ctx, google, target, in.GetEarlier())
}

func (t *Target) Open(ctx context.Context, identity *pb.Identity, options *pb.Options) (*activities.Session, error) {
	google, err := t.Credentials.SignIn(ctx)
	if err != nil {
		return nil, err
	}
	scope := gcp.NewScope(google, identity, options)
	kinds := kindsOf(scope)
	return &activities.Session{
		Kinds: kinds, Guard: scope.Guard, NotFound: scope.NotFound,
		Check: func(ctx context.Context, scan *activities.Scan, resources []*pb.Resource) []*pb.Blocker {
			return append(scope.CheckNotInside(ctx, kube.OwnIssuer()), google.CheckPermissions(ctx, scan, options, kinds, resources)...)
		},
	}, nil
}

func (t *Target) Classify(err error) *activities.Error { return gcp.Classify(err) }
