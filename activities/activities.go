package activities

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

const (
	// readPatience is how long a read is repeated through throttling and outages
	// before it counts as failed.
	readPatience = 2 * time.Minute
	// identifyHeadStart is longer than that of any other call.
	identifyHeadStart = 2 * time.Hour
)

// Activities are what a worker registers.
type Activities struct {
	// Targets picks the implementation for a target.
	Targets func(*pb.Target) (Target, error)
	// Signal sends a running step's news to its workflow.
	Signal func(context.Context, *pb.StepReport) error

	running atomic.Int64
	turns   admission
	// lastArrival has, by account or project, when a deletion last asked for its first scan.
	lastArrival sync.Map
}

// Register registers the activities. Step is the dynamic one, so that each
// kind's has its own name in a history while a new kind needs no registration.
func (a *Activities) Register(registry worker.ActivityRegistry) {
	registry.RegisterActivityWithOptions(a.Identify, activity.RegisterOptions{Name: pb.IdentifyActivity})
	registry.RegisterActivityWithOptions(a.Scan, activity.RegisterOptions{Name: pb.ScanActivity})
	registry.RegisterDynamicActivity(a.Step, activity.DynamicRegisterOptions{})
}

// Identify pins the target's incarnation.
func (a *Activities) Identify(ctx context.Context, in *pb.IdentifyInput) (*pb.IdentifyResult, error) {
	defer a.keepAlive(ctx).stop()
	// The sooner deletions that came together begin their scans, the fewer listings serve them all.
	ctx = WithDue(a.paced(ctx, nil), time.Now().Add(-identifyHeadStart))
	target, err := a.Targets(in.GetTarget())
	if err != nil {
		return nil, fatal(err)
	}
	for began := time.Now(); ; {
		identity, err := target.Identify(ctx, in)
		if err == nil {
			return &pb.IdentifyResult{Identity: identity}, nil
		}
		problem := classify(target, err)
		if problem.Class == Fatal {
			return nil, fatal(problem)
		}
		if problem.Class != Wait || time.Since(began) > readPatience {
			blocker := problem.Blocker("cannot identify the cluster")
			blocker.StopsEverything = true
			return &pb.IdentifyResult{Blocker: blocker}, ctx.Err()
		}
		if err := pause(ctx, began, slowestPoll); err != nil {
			return nil, err
		}
	}
}

// Scan discovers every kind at once and plans what is left.
func (a *Activities) Scan(ctx context.Context, in *pb.ScanInput) (*pb.ScanResult, error) {
	defer a.keepAlive(ctx).stop()
	ctx = a.paced(ctx, in.GetSlack())
	target, err := a.Targets(in.GetIdentity().GetTarget())
	if err != nil {
		return nil, fatal(err)
	}
	for began := time.Now(); ; {
		ctx, leave := a.awaitTurn(ctx, plan.SubjectOf(in.GetIdentity().GetTarget()).Place, len(in.GetRecorded()) == 0)
		scan := newScan(target, in, time.Since(began) > readPatience)
		result, err := scan.run(ctx)
		leave()
		if err != nil {
			return nil, err
		}
		if !scan.transient || scan.last {
			addCommands(in.GetIdentity(), in.GetOptions(), result.GetUnmatched(), result.GetBlockers())
			return result, ctx.Err()
		}
		if err := pause(ctx, began, slowestPoll); err != nil {
			return nil, err
		}
	}
}

// Step is every kind's activity and undo activity.
func (a *Activities) Step(ctx context.Context, args converter.EncodedValues) (*pb.StepReport, error) {
	heart := a.keepAlive(ctx)
	defer heart.stop()
	in := &pb.StepInput{}
	if err := args.Get(in); err != nil {
		return nil, fatal(err)
	}
	target, err := a.Targets(in.GetIdentity().GetTarget())
	if err != nil {
		return nil, fatal(err)
	}
	ctx = a.paced(ctx, in.GetSlack())
	name := activity.GetInfo(ctx).ActivityType.Name
	leave := a.awaitStart(ctx, plan.SubjectOf(in.GetIdentity().GetTarget()).Place, name)
	defer leave()
	session, err := target.Open(ctx, in.GetIdentity(), in.GetOptions())
	if err != nil {
		return refuse(in, name, classify(target, err))
	}
	i := slices.IndexFunc(session.Kinds, func(k Kind) bool { return name == k.Activity || name == k.UndoActivity })
	if i < 0 {
		return nil, fmt.Errorf("this worker has no activity %s; it may be older than the deletion", name)
	}
	kind := session.Kinds[i]
	if name == kind.UndoActivity {
		return &pb.StepReport{}, undo(ctx, target, kind, in.GetResources())
	}
	session = session.forStep(in.GetWatched())
	session.Guard = heart.guarding(session.Guard)
	session.announce(ctx, DeletingNews, name+": "+plan.Summarize(in.GetResources()))
	report, err := newRunner(target, session, kind, in, a.Signal).run(ctx, leave)
	session.announceBlocked(ctx, report.GetBlockers())
	addCommands(in.GetIdentity(), in.GetOptions(), nil, report.GetBlockers())
	return report, err
}

// refuse blocks at once a step that cannot begin until a person acts. Temporal's retries would hide that for minutes.
func refuse(in *pb.StepInput, name string, problem *Error) (*pb.StepReport, error) {
	// An undo, which alone has no slack, must fail: any result would count as undone.
	if problem.Class != Blocked || in.GetSlack() == nil {
		return nil, problem
	}
	report := &pb.StepReport{}
	for _, r := range in.GetResources() {
		blocker := problem.Blocker("cannot begin " + name)
		blocker.Resource = r.GetKey()
		report.Blockers = append(report.Blockers, blocker)
	}
	addCommands(in.GetIdentity(), in.GetOptions(), nil, report.GetBlockers())
	return report, nil
}

// undo tries every resource, so that one failure leaves no other cordoned or unprotected.
func undo(ctx context.Context, target Target, kind Kind, resources []*pb.Resource) (failure error) {
	for _, r := range resources {
		if err := kind.Undo(ctx, r); err != nil {
			switch problem := classify(target, err); problem.Class {
			case Gone:
			case Fatal:
				failure = fatal(fmt.Errorf("%s: %w", plan.Label(r), problem))
			default:
				failure = fmt.Errorf("%s: %w", plan.Label(r), problem)
			}
		}
	}
	return failure
}

func addCommands(identity *pb.Identity, options *pb.Options, unmatched []string, blockers []*pb.Blocker) {
	for _, blocker := range blockers {
		blocker.Command = plan.Settle(identity.GetTarget(), options, unmatched, blocker)
	}
}

func fatal(err error) error {
	return temporal.NewNonRetryableApplicationError(err.Error(), "Fatal", nil)
}
