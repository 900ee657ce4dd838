package manager

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// HandoverKind is the manager's own work on a deletion.
const HandoverKind = "handover"

// HandoverKey is what a resource is left to, if the manager deletes it.
var HandoverKey = plan.Key(HandoverKind, "manager")

// Where the cloud cannot be seen, only objects show progress, and one may stand for half an hour's work.
const unseenTimeout = 30 * time.Minute

// handover asks for the top object's deletion, and waits while the manager makes progress.
type handover struct {
	*Deletion
	// seen is the last observation, which Delete acts on.
	seen      *Record
	remaining int
	stirredAt time.Time
}

func (d *Deletion) handoverKind() activities.Kind {
	h := &handover{Deletion: d, stirredAt: time.Now()}
	return activities.Kind{
		Name: HandoverKind, Activity: "DeleteThroughManager", Typical: time.Minute, Rescan: true, Vital: true,
		Doing: "started",
		// The longest wait of a deletion, so several workers may come and go during it.
		Policy: activities.Retry(time.Second, 30*time.Second, 20),
		// It ends sooner by itself, unless the manager keeps making progress.
		Patience: max(3*time.Hour, 2*h.timeout()),
		Find:     h.find, Observe: h.observe, Delete: h.ask, Stir: h.stir,
	}
}

func (h *handover) timeout() time.Duration {
	if h.unseen() != "" && h.Options.GetManagerTimeout() == nil {
		return unseenTimeout
	}
	return plan.ManagerTimeout(h.Options)
}

func (h *handover) stir() { h.stirredAt = time.Now() }

func unasked(record *Record) bool { return record.Top != nil && !record.Top.Deleting() }

// builders are the objects whose controllers would undo decom's own deletes.
func builders(record *Record) []*Object {
	return slices.DeleteFunc(slices.Clone(record.Objects), func(o *Object) bool { return !o.Builds || o.Deleting() })
}

// awaited are the objects that the manager can still do something about.
func awaited(record *Record) []*Object {
	return slices.DeleteFunc(slices.Clone(record.Objects), func(o *Object) bool {
		stuck := slices.Concat(o.Hopeless, o.Queued)
		return o.Deleting() && len(stuck) > 0 && !slices.ContainsFunc(o.GetFinalizers(), func(name string) bool { return !slices.Contains(stuck, name) })
	})
}

// pointless says why there is no use in waiting for the manager, or is empty.
func (h *handover) pointless(record *Record) string {
	switch {
	case unasked(record) || record.Hook != "" || len(builders(record)) > 0 || h.unseen() != "":
		return ""
	case h.pin(pinHalfGone) != "" && h.seesCloud():
		return cmp.Or(record.Broken, "its record was already half gone")
	}
	return record.Broken
}

func (h *handover) find(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	record, err := h.Record(ctx)
	if err != nil || len(awaited(record)) == 0 || plan.Gone(scan.Recorded(HandoverKey)) {
		return nil, err
	}
	// One that has begun says itself why it ends.
	if why := h.pointless(record); why != "" && scan.Recorded(HandoverKey).GetStartedAt() == nil {
		if h.seesCloud() {
			scan.Notice(h.dialect.Name() + " is not waited for, because " + why + ". decom empties the cloud itself, and then releases the finalizers.")
		}
		return nil, nil
	}
	r := activities.NewResource(HandoverKind, "manager", "to "+h.dialect.Name())
	detail := "it is already deleting the cluster"
	if unasked(record) {
		detail = "decom deletes only " + record.Top.String()
	}
	if h.seesCloud() {
		detail += fmt.Sprintf(", clears its way, and takes over after %s without progress", h.timeout())
	}
	r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_SERVES, Detail: detail}
	return []*pb.Resource{r}, nil
}

func (h *handover) observe(ctx context.Context, _ []*pb.Resource) (activities.Sightings, error) {
	record, err := h.read(ctx)
	if err != nil {
		// A manager that cannot be seen has not been seen to stall.
		h.stir()
		return nil, err
	}
	h.seen = record
	left := awaited(record)
	if len(left) == 0 {
		return nil, nil
	}
	if remaining := work(left); remaining != h.remaining {
		h.remaining = remaining
		h.stir()
	}
	stalled := time.Since(h.stirredAt) > h.timeout()
	var sighting activities.Sighting
	switch why := h.pointless(record); {
	case unasked(record):
	case record.Hook != "" && stalled:
		return nil, hookError(record)
	case record.Hook != "":
		sighting.Busy = record.Hook
	case why != "":
		sighting.Over = h.dialect.Name() + " could not finish, because " + why
	case !stalled:
		sighting.Busy = h.dialect.Name() + " to finish with " + joinLabels(left)
	case h.unseen() != "":
		return nil, &activities.Error{
			General: true, Message: fmt.Sprintf("%s has made no progress for %s with %s", h.dialect.Name(), h.timeout(), joinLabels(left)),
			Remedy: "the cloud was not checked (" + h.unseen() + "), so decom neither takes over nor releases a finalizer; see what keeps the manager from finishing",
		}
	case len(builders(record)) == 0:
		sighting.Over = fmt.Sprintf("%s made no progress for %s", h.dialect.Name(), h.timeout())
	}
	return activities.Sightings{HandoverKey: sighting}, nil
}

// work counts what the manager has yet to do. An object's version is no measure: a failing controller changes it all the time.
func work(objects []*Object) (count int) {
	for _, o := range objects {
		if count += 1 + len(o.GetFinalizers()); !o.Deleting() {
			count++
		}
	}
	return count
}

// ask deletes the top object or, if the manager has stalled since, what would rebuild the cloud behind decom's back.
func (h *handover) ask(ctx context.Context, _ *pb.Resource) error {
	if unasked(h.seen) {
		return h.deleteTop(ctx, h.seen)
	}
	for _, o := range builders(h.seen) {
		if err := h.API.delete(ctx, o); err != nil {
			return err
		}
	}
	return nil
}

func (d *Deletion) deleteTop(ctx context.Context, record *Record) error {
	if err := d.mayAsk(ctx, record); err != nil {
		return err
	}
	return d.API.delete(ctx, record.Top)
}
