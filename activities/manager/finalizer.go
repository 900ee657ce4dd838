package manager

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// FinalizerKind is one finalizer of one object.
const FinalizerKind = "finalizer"

const (
	factFinalizer = "finalizer"
	factHopeless  = "hopeless"

	// A controller that lives gets this long to see that its work is done, and to tidy up.
	lastChance = 6 * time.Second
)

func (d *Deletion) finalizerKind(cloudKinds []string) activities.Kind {
	began := time.Now()
	var released sync.Map
	// An object's finalizers are one list, so releases side by side would only conflict.
	var releasing sync.Mutex
	return activities.Kind{
		Name: FinalizerKind, Activity: "ReleaseFinalizer", Typical: lastChance, Rescan: true,
		Doing: "releasing",
		// The patch names the object's UID, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// It waits only for the management cluster.
		Patience: 15 * time.Minute,
		Find: func(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
			return d.findFinalizers(ctx, scan, cloudKinds)
		},
		Observe: d.API.observe(func(r *pb.Resource, o *Object) *activities.Sighting {
			held := o != nil && slices.Contains(o.GetFinalizers(), activities.Fact(r, factFinalizer))
			switch _, byDecom := released.Load(r.GetKey()); {
			case !held && byDecom:
				return &activities.Sighting{Over: "released by decom, with nothing of the cluster's left in the cloud"}
			case !held:
				return nil
			case activities.Fact(r, factHopeless) == "" && time.Since(began) < min(lastChance, plan.ManagerTimeout(d.Options)):
				return &activities.Sighting{Busy: "its controller, which has a last chance to remove it"}
			}
			return &activities.Sighting{}
		}),
		Delete: func(ctx context.Context, r *pb.Resource) error {
			releasing.Lock()
			defer releasing.Unlock()
			done, err := d.API.release(ctx, r)
			if done {
				released.Store(r.GetKey(), true)
			}
			return err
		},
	}
}

// findFinalizers finds none until this very scan has found the cloud empty.
func (d *Deletion) findFinalizers(ctx context.Context, scan *activities.Scan, cloudKinds []string) ([]*pb.Resource, error) {
	if d.unseen() != "" || len(scan.Of(HookKind, HandoverKind)) > 0 || !isEmpty(scan, cloudKinds) {
		return nil, nil
	}
	record, err := d.Record(ctx)
	if err != nil {
		return nil, err
	}
	var found []*pb.Resource
	for _, o := range record.Objects {
		for _, name := range o.GetFinalizers() {
			if !o.Deleting() || !slices.Contains(o.Known, name) || waitsForAnother(record, o, name) {
				continue
			}
			r := resourceOf(FinalizerKind, o)
			r.Key, r.Id, r.Name = r.GetKey()+"/"+name, r.GetId()+"#"+name, name+" on "+o.String()
			r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_SERVES, Detail: "nothing that it guards is left in the cloud"}
			r.Claim.Prepares, r.Claim.Facts[factFinalizer] = objectKey(o), name
			if slices.Contains(o.Hopeless, name) {
				r.Claim.Facts[factHopeless] = "true"
			}
			found = append(found, r)
		}
	}
	return found, nil
}

// waitsForAnother keeps to the fewest releases: a controller that lives finishes
// with an object once what it waits for has gone.
func waitsForAnother(record *Record, o *Object, finalizer string) bool {
	if slices.Contains(o.Hopeless, finalizer) {
		return false
	}
	return slices.ContainsFunc(record.Objects, func(other *Object) bool {
		for above := other.Parent; above != nil && other.Deleting(); above = above.Parent {
			if above == o {
				return true
			}
		}
		return false
	})
}

// isEmpty is true if every kind was read, and all that the cluster still owns is planned to stay.
func isEmpty(scan *activities.Scan, kinds []string) bool {
	for _, kind := range kinds {
		if _, err := scan.Unknown(kind); err != nil {
			return false
		}
	}
	return !slices.ContainsFunc(scan.Owned(kinds...), func(r *pb.Resource) bool {
		return r.GetClaim().GetPrepares() == "" && scan.Recorded(r.GetKey()).GetFate() != pb.Fate_FATE_KEEP
	})
}

// release removes one finalizer by name.
func (a *API) release(ctx context.Context, r *pb.Resource) (done bool, err error) {
	o, err := a.lookUp(ctx, r)
	name := activities.Fact(r, factFinalizer)
	if o == nil || !slices.Contains(o.GetFinalizers(), name) {
		return false, err
	}
	rest := slices.DeleteFunc(o.GetFinalizers(), func(other string) bool { return other == name })
	err = a.patch(ctx, o, metadataPatch{Finalizers: &rest})
	return err == nil, err
}
