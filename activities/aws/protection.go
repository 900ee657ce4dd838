package aws

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// ProtectionKind is a setting that makes AWS refuse to delete a resource.
const ProtectionKind = "protection"

const (
	factSubjectKind = "subject-kind"
	factSubjectName = "subject-name"
	factValue       = "value"
)

// protection reads and writes one kind's setting. The empty value is off.
type protection struct {
	action string // the permission that write needs
	read   func(context.Context, *pb.Resource) (setting, error)
	write  func(ctx context.Context, r *pb.Resource, value string) error
}

type setting struct {
	name, value string
	// automatic says that a tool switched it on by itself, so it is no sign of intent.
	automatic bool
}

func (s *Scope) protections() map[string]protection {
	return map[string]protection{
		AutoScalingGroupKind: s.autoScalingGroupProtection(),
		ControlPlaneKind:     s.controlPlaneProtection(),
		InstanceKind:         s.instanceProtection(),
		LoadBalancerKind:     s.loadBalancerProtection(),
		LogGroupKind:         s.logGroupProtection(),
		StackKind:            s.stackProtection(),
	}
}

// Protections is the kind for every such setting. Each blocks the whole
// deletion until it is overridden, and is put back if its resource stays.
func (s *Scope) Protections() activities.Kind {
	write := func(ctx context.Context, r *pb.Resource, value string) error {
		return s.protections()[activities.Fact(r, factSubjectKind)].write(ctx, subjectOf(r), value)
	}
	return activities.Kind{
		Name: ProtectionKind, Activity: "LiftProtection", UndoActivity: "RestoreProtection", Typical: time.Second,
		Doing: "lifting", Gate: true, Stake: "the rest goes from around something that is protected",
		// Restoring must outlast the update that lifting began, so it retries for some minutes.
		Policy:  activities.Retry(time.Second, 30*time.Second, 15),
		MayHold: slices.Collect(maps.Keys(s.protections())),
		// Lifting a cluster's protection waits for any update, as deleting it does.
		Patience: 90 * time.Minute,
		Needs: func(r *pb.Resource) ([]string, string) {
			return s.needs(activities.Fact(r, factSubjectKind), s.protections()[activities.Fact(r, factSubjectKind)].action)(r)
		},
		Find: s.findProtections,
		Observe: observeEach(func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
			on, err := s.protections()[activities.Fact(r, factSubjectKind)].read(ctx, subjectOf(r))
			if on.value == "" {
				return nil, err
			}
			return &activities.Sighting{}, nil
		}),
		Delete: func(ctx context.Context, r *pb.Resource) error { return write(ctx, r, "") },
		Undo:   func(ctx context.Context, r *pb.Resource) error { return write(ctx, r, activities.Fact(r, factValue)) },
	}
}

func subjectOf(r *pb.Resource) *pb.Resource {
	return activities.NewResource(activities.Fact(r, factSubjectKind), r.GetId(), activities.Fact(r, factSubjectName))
}

func (s *Scope) findProtections(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	// Each kind is asked as soon as it has been found, whatever the others are doing.
	return each(ctx, slices.Sorted(maps.Keys(s.protections())), func(ctx context.Context, kind string) ([]*pb.Resource, error) {
		return s.findProtectionsOf(ctx, scan, kind)
	})
}

func (s *Scope) findProtectionsOf(ctx context.Context, scan *activities.Scan, kind string) ([]*pb.Resource, error) {
	// There may be a thousand instances. Auto Scaling terminates its own whatever
	// their setting, and the rest are asked about again only if one has refused to go.
	subjects := slices.DeleteFunc(scan.Owned(kind), func(r *pb.Resource) bool {
		asked := scan.Interim() && scan.Recorded(r.GetKey()) != nil && r.GetStatus() != pb.Status_STATUS_BLOCKED &&
			scan.Recorded(plan.Key(ProtectionKind, r.GetId())) == nil
		return r.GetKind() == InstanceKind && (r.GetParent() != "" || asked || activities.Fact(r, factSpot) != "")
	})
	return each(ctx, subjects, func(ctx context.Context, subject *pb.Resource) ([]*pb.Resource, error) {
		on, err := s.scannedSetting(ctx, subject)
		if on.value == "" {
			return nil, unlessGone(err)
		}
		r := activities.NewResource(ProtectionKind, subject.GetId(), "of "+plan.Label(subject))
		r.Claim.Prepares = subject.GetKey()
		r.Claim.Facts = map[string]string{factSubjectKind: subject.GetKind(), factSubjectName: subject.GetName(), factValue: on.value}
		switch {
		case on.automatic:
			r.Evidence = serves("%s, which eksctl switches on by itself", on.name)
			r.Description, r.Claim.Routine = "lifted: "+r.GetEvidence().GetDetail(), true
		case s.options.GetOverrideProtection():
			r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_USER, Detail: on.name + ", lifted by --override-protection"}
		default:
			r.Evidence = serves("%s, which only --override-protection lifts", on.name)
			r.Claim.Blocker = protectionError(plan.Label(subject), on.name).Blocker("")
			r.Claim.Blocker.StopsEverything = true
		}
		return []*pb.Resource{r}, nil
	})
}

func protectionError(label, name string) *activities.Error {
	return &activities.Error{
		General: true, Message: label + " has " + name + " on",
		Remedy: "if it really should go, have decom lift that", Flags: []string{"--override-protection"},
	}
}
