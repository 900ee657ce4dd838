package manager

import (
	"context"
	"time"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// HookKind is whatever may hold a deletion back on purpose.
const HookKind = "deletion-hook"

// hookKind asks for the deletion ahead of all else, where a hook may answer.
// A last backup needs the pods and balancers that decom would have cleared.
func (d *Deletion) hookKind() activities.Kind {
	key, began := plan.Key(HookKind, "manager"), time.Now()
	var seen *Record
	return activities.Kind{
		Name: HookKind, Activity: "AwaitDeletionHook", Typical: time.Second, Rescan: true, Vital: true,
		Doing: "waiting",
		// A retry only rejoins the wait.
		Policy: activities.Retry(time.Second, 30*time.Second, 20),
		// It blocks sooner by itself, and names the hook.
		Patience: 2*plan.ManagerTimeout(d.Options) + time.Minute,
		Find: func(ctx context.Context, _ *activities.Scan) ([]*pb.Resource, error) {
			record, err := d.Record(ctx)
			if err != nil || !record.MayHook && record.Hook == "" {
				return nil, err
			}
			r := activities.NewResource(HookKind, "manager", "of "+d.dialect.Name())
			r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_SERVES, Detail: "nothing goes until the hooks have let the deletion pass"}
			return []*pb.Resource{r}, nil
		},
		Observe: func(ctx context.Context, _ []*pb.Resource) (sightings activities.Sightings, err error) {
			switch seen, err = d.read(ctx); {
			case err != nil || !unasked(seen) && seen.Hook == "":
				return nil, err
			case seen.Hook != "" && time.Since(began) > plan.ManagerTimeout(d.Options):
				return nil, hookError(seen)
			}
			return activities.Sightings{key: {Busy: seen.Hook}}, nil
		},
		Delete: func(ctx context.Context, _ *pb.Resource) error { return d.deleteTop(ctx, seen) },
	}
}

func hookError(record *Record) error {
	return &activities.Error{
		General: true, Message: "the deletion is held back by " + record.Hook, Remedy: "decom never goes around a hook; let it finish, or remove it",
	}
}
