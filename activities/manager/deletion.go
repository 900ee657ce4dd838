package manager

import (
	"context"
	"slices"
	"strings"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// CloudKind has no resources. It is a kind so that the whole cloud can be skipped.
const CloudKind = "cloud"

const cloudSkipped = "it was skipped with --skip-kind " + CloudKind

// Deletion is one incarnation of a manager's cluster, for one scan or one step.
type Deletion struct {
	API      *API
	Identity *pb.Identity
	Options  *pb.Options

	dialect Dialect
	record  activities.Once[*Record]
}

// Record is read once, so it serves only Find.
func (d *Deletion) Record(ctx context.Context) (*Record, error) {
	return d.record.Get(func() (*Record, error) { return d.read(ctx) })
}

// RecordForStep is Record for what a step needs too.
func (d *Deletion) RecordForStep(ctx context.Context) (*Record, error) {
	return d.record.Retry(func() (*Record, error) { return d.read(ctx) })
}

func (d *Deletion) read(ctx context.Context) (*Record, error) {
	roots := rootsOf(d.Identity)
	// Nothing had the name when the deletion began, and whatever takes it since is not meant.
	if len(roots) == 0 {
		return &Record{}, nil
	}
	return d.dialect.Read(ctx, d.API, d.Identity.GetTarget(), roots)
}

func (d *Deletion) pin(key string) string { return d.Identity.GetPins()[key] }

func (d *Deletion) skips(kind string) bool { return slices.Contains(d.Options.GetSkipKinds(), kind) }

func (d *Deletion) seesCloud() bool { return d.Identity.GetCloud() != nil && !d.skips(CloudKind) }

// unseen says why the cloud may hold something that decom knows nothing of, or is empty.
func (d *Deletion) unseen() string {
	if d.Identity.GetCloud() != nil && !d.seesCloud() {
		return cloudSkipped
	}
	return d.pin(pinUnseen)
}

// Catalogue describes the kinds of this package. Their functions must not be called.
func Catalogue() []activities.Kind {
	d := &Deletion{}
	return append(d.kindsAround(nil), d.Switches(nil), keeperKind(nil))
}

// kindsAround puts the manager's kinds before and after the cloud's.
func (d *Deletion) kindsAround(cloud []activities.Kind) []activities.Kind {
	hooks, handover := d.hookKind(), d.handoverKind()
	hooks.Before, handover.Before = []string{HandoverKind, ObjectKind}, []string{ObjectKind}
	var names []string
	for i := range cloud {
		kind := &cloud[i]
		kind.Find = belowRecord(kind.Find)
		names = append(names, kind.Name)
		kind.Before = slices.Concat(kind.Before, []string{ObjectKind, FinalizerKind})
		// What cannot be read may be in the way of, or harmed by, the manager's work.
		kind.MayHold = slices.Concat(kind.MayHold, []string{HookKind, HandoverKind})
		if kind.Safeguard {
			kind.Before = append(kind.Before, HookKind)
		} else {
			hooks.Before = append(hooks.Before, kind.Name)
		}
	}
	return slices.Concat([]activities.Kind{hooks, handover}, cloud, []activities.Kind{d.objectKind(), d.finalizerKind(names), d.restorerKind(), d.cloudKind()})
}

type finder = func(context.Context, *activities.Scan) ([]*pb.Resource, error)

// belowRecord keeps the cloud's cluster from being the target: here that is the manager's record.
func belowRecord(find finder) finder {
	return func(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
		found, err := find(ctx, scan)
		for _, r := range found {
			if r.GetClaim().GetTarget() {
				r.Claim.Target, r.Evidence.Detail = false, strings.Replace(r.GetEvidence().GetDetail(), "you named", "the manager's record names", 1)
			}
		}
		return found, err
	}
}

// cloudKind says in the plan and the receipt what decom makes of the cloud.
func (d *Deletion) cloudKind() activities.Kind {
	return activities.Kind{
		Name: CloudKind,
		Find: func(_ context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
			if remedy := d.pin(pinStranded); remedy != "" && !d.skips(CloudKind) {
				blocker := Objection(remedy+", and then go on without the cloud",
					"the cluster may still be running, and %s would remove only its record: %s", d.dialect.Name(), d.unseen())
				blocker.Flags = []string{"--skip-kind", CloudKind}
				scan.Block(blocker)
			} else if why := d.unseen(); why != "" {
				scan.Notice("The cloud is not checked, because " + why + ". Only the record of " + d.dialect.Name() + " is seen to go.")
				scan.Unchecked("the cloud was not checked: %s", why)
			} else if why := d.pin(pinUntouched); why != "" {
				scan.Notice("The cloud is untouched, because " + why + ". Only the record of " + d.dialect.Name() + " goes.")
			}
			return nil, nil
		},
	}
}

// objections are the reasons not to ask for the deletion. Once it has been asked for, they come too late.
func (d *Deletion) objections(ctx context.Context, record *Record) ([]*pb.Blocker, error) {
	blockers, err := d.dialect.Objections(ctx, d.API, record)
	for _, o := range record.Objects {
		if activities.Protected(o.GetLabels()) || activities.Protected(o.GetAnnotations()) {
			blockers = append(blockers, activities.ProtectBlocker(o.String()))
		}
	}
	if d.pin(pinUntouched) != "" && record.Top != nil && !record.Top.Deleting() && d.dialect.Cloud(record).Untouched == "" {
		blockers = append(blockers, Objection("cancel this deletion, and start another",
			"this deletion was planned to leave the cloud alone, because %s, and that no longer holds", d.pin(pinUntouched)))
	}
	return blockers, err
}

// mayAsk is objections for the last moment, however old the plan is.
func (d *Deletion) mayAsk(ctx context.Context, record *Record) error {
	blockers, err := d.objections(ctx, record)
	if len(blockers) > 0 {
		return &activities.Error{General: true, Message: blockers[0].GetMessage(), Remedy: blockers[0].GetRemedy()}
	}
	return err
}

func joinLabels(objects []*Object) string {
	const most = 3
	var labels []string
	for _, o := range objects[:min(len(objects), most)] {
		labels = append(labels, o.String())
	}
	if len(objects) > most {
		labels = append(labels, "others")
	}
	return strings.Join(labels, ", ")
}
