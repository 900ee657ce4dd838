package manager

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// KeeperKind is a manager that would rebuild a cluster which is deleted
// directly. It has no resources, and is a kind so that its check can be skipped.
const KeeperKind = "manager"

// The kubeconfig may well be for a cluster that has nothing to do with this one, and is out of reach.
const keeperTimeout = 3 * time.Second

// Wary is a cloud's target that does not delete what a reachable manager keeps.
type Wary struct {
	activities.Target
	Clusters *Clusters
	Dialects []Dialect
}

func (w Wary) Open(ctx context.Context, identity *pb.Identity, options *pb.Options) (*activities.Session, error) {
	session, err := w.Target.Open(ctx, identity, options)
	if err != nil {
		return nil, err
	}
	session.Kinds = append(session.Kinds, keeperKind(func(ctx context.Context, scan *activities.Scan) (blockers []*pb.Blocker) {
		if scan.Started() || identity.GetCreatedAt() == nil || slices.Contains(options.GetSkipKinds(), KeeperKind) {
			return nil
		}
		for _, name := range w.Clusters.names() {
			keeper, err := w.askInTime(ctx, name, identity)
			if err != nil && !errors.Is(err, errNoKubeconfig) {
				scan.Unchecked("whether Rancher or Cluster API would rebuild the cluster: %v", err)
			}
			if keeper != nil {
				blockers = append(blockers, Objection(
					"delete it through its manager, with "+plan.Command(keeper)+"; or, to go around the manager, add --skip-kind "+KeeperKind,
					"it is managed as %s, which would rebuild what decom deletes", plan.Describe(keeper)))
			}
		}
		return blockers
	}))
	return session, nil
}

func keeperKind(find func(context.Context, *activities.Scan) []*pb.Blocker) activities.Kind {
	return activities.Kind{
		Name: KeeperKind, Gate: true, Stake: "a manager builds the cluster again",
		Find: func(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
			scan.Block(find(ctx, scan)...)
			return nil, nil
		},
	}
}

// askInTime does not wait for the call to end, because a kubeconfig's sign-in plugin heeds no deadline.
func (w Wary) askInTime(ctx context.Context, name string, identity *pb.Identity) (*pb.Target, error) {
	ctx, cancel := context.WithTimeout(ctx, keeperTimeout)
	defer cancel()
	var keeper *pb.Target
	answered := make(chan error, 1)
	go func() {
		var err error
		keeper, err = w.ask(ctx, name, identity)
		answered <- err
	}()
	select {
	case err := <-answered:
		return keeper, err
	case <-ctx.Done():
		return nil, errors.New("the kubeconfig's cluster did not answer")
	}
}

func (w Wary) ask(ctx context.Context, name string, identity *pb.Identity) (*pb.Target, error) {
	api := w.Clusters.open(name, "")
	var failure error
	for _, dialect := range w.Dialects {
		keeper, err := dialect.Keeper(ctx, api, identity)
		if keeper == nil {
			failure = cmp.Or(failure, err)
			continue
		}
		if name == "" {
			name, _ = api.uid(ctx) // the command works without it
		}
		// An error here only leaves the target in the keeper's own spelling.
		resolved, _ := dialect.Resolve(ctx, api, keeper, name)
		return cmp.Or(resolved, keeper), nil
	}
	return nil, failure
}
