package manager

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// The keys of an identity's pins. They are stored in histories and receipts.
const (
	pinManagement = "management-cluster"
	pinRoots      = "roots"
	pinHalfGone   = "half-gone"
	pinUntouched  = "cloud-untouched"
	pinUnseen     = "cloud-unseen"
	pinStranded   = "cloud-stranded"
	// The object that gets the events, as JSON.
	pinShown = "shown"
)

// Target deletes one dialect's clusters.
type Target struct {
	Clusters *Clusters
	Dialect  Dialect
}

func (t *Target) Resolve(ctx context.Context, target *pb.Target) (*pb.Target, error) {
	_, resolved, err := t.resolve(ctx, target)
	return resolved, err
}

func (t *Target) resolve(ctx context.Context, target *pb.Target) (*API, *pb.Target, error) {
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	asked, _ := t.Dialect.Where(target)
	api, name, err := t.Clusters.resolve(ctx, asked)
	if err != nil {
		return nil, nil, err
	}
	resolved, err := t.Dialect.Resolve(ctx, api, target, name)
	return api, resolved, err
}

func (t *Target) Identify(ctx context.Context, in *pb.IdentifyInput) (*pb.Identity, error) {
	api, target, err := t.resolve(ctx, in.GetTarget())
	if err != nil {
		return nil, err
	}
	management, err := api.uid(ctx)
	if err != nil {
		return nil, err
	}
	record, err := t.Dialect.Read(ctx, api, target, nil)
	if err != nil {
		return nil, err
	}
	earlier := in.GetEarlier()
	if earlier.GetPins()[pinManagement] != management {
		earlier = nil
	}
	// What an earlier deletion pinned still anchors the cloud when the record is no more.
	if earlier != nil && len(record.Objects) == 0 {
		identity := proto.CloneOf(earlier)
		delete(identity.Pins, pinStranded) // it guarded the record
		return identity, nil
	}
	identity := &pb.Identity{Target: target, Pins: map[string]string{pinManagement: management}}
	if len(record.Objects) == 0 {
		return identity, nil
	}
	pinRecord(identity, record)

	d := t.deletion(api, identity, in.GetOptions())
	switch cloud := t.Dialect.Cloud(record); {
	case earlier.GetCloud() != nil && slices.ContainsFunc(rootsOf(earlier), record.Has):
		identity.Cloud = earlier.GetCloud()
	case cloud.Untouched != "":
		identity.Pins[pinUntouched] = cloud.Untouched
	case cloud.Unseen != "":
		identity.Pins[pinUnseen] = cloud.Unseen
		if cloud.Stranded != "" {
			identity.Pins[pinStranded] = cloud.Stranded
		}
	case d.skips(CloudKind):
		identity.Pins[pinUnseen] = cloudSkipped
	default:
		identity.Cloud, err = t.Dialect.Pin(ctx, d)
	}
	return identity, err
}

func pinRecord(identity *pb.Identity, record *Record) {
	var roots []string
	for _, o := range record.Objects {
		if o.Root {
			roots = append(roots, string(o.GetUID()))
		}
	}
	identity.Pins[pinRoots] = strings.Join(roots, " ")
	if record.Top != nil {
		identity.CreatedAt = timestamppb.New(record.Top.GetCreationTimestamp().Time)
	}
	if record.Vanished {
		identity.Pins[pinHalfGone] = "true"
	}
	if record.Shown != nil {
		identity.Pins[pinShown] = referenceTo(record.Shown)
	}
}

func rootsOf(identity *pb.Identity) (roots []types.UID) {
	for uid := range strings.FieldsSeq(identity.GetPins()[pinRoots]) {
		roots = append(roots, types.UID(uid))
	}
	return roots
}

func (t *Target) deletion(api *API, identity *pb.Identity, options *pb.Options) *Deletion {
	return &Deletion{API: api, Identity: identity, Options: options, dialect: t.Dialect}
}

func (t *Target) Open(ctx context.Context, identity *pb.Identity, options *pb.Options) (*activities.Session, error) {
	name, _ := t.Dialect.Where(identity.GetTarget())
	d := t.deletion(t.Clusters.open(name, identity.GetPins()[pinManagement]), identity, options)
	cloud := &activities.Session{
		Guard: func(context.Context) error { return nil },
		Check: func(context.Context, *activities.Scan, []*pb.Resource) []*pb.Blocker { return nil },
	}
	if d.seesCloud() {
		var err error
		if cloud, err = t.Dialect.Open(ctx, d); err != nil {
			return nil, err
		}
	} else if d.unseen() != "" {
		inside := kube.NewCluster(func(ctx context.Context) (*rest.Config, error) { return t.Dialect.Inside(ctx, d) }, options, true)
		cloud.Kinds = []activities.Kind{inside.ManagedClusters()}
	}
	return &activities.Session{
		Kinds: d.kindsAround(cloud.Kinds), Guard: cloud.Guard, NotFound: d.notFound, Announce: d.announce,
		Check: func(ctx context.Context, scan *activities.Scan, resources []*pb.Resource) []*pb.Blocker {
			return append(cloud.Check(ctx, scan, resources), d.checkPermission(ctx)...)
		},
	}, nil
}

func (t *Target) Classify(err error) *activities.Error { return t.Dialect.Classify(err) }

func (d *Deletion) notFound(ctx context.Context) (string, error) {
	if len(rootsOf(d.Identity)) > 0 {
		return "", nil
	}
	target := d.Identity.GetTarget()
	names, _ := d.dialect.Names(ctx, d.API, target) // a suggestion is only a courtesy
	return activities.FoundNo(target, plan.SubjectOf(target).Name, names), nil
}
