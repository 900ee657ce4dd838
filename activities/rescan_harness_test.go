package activities_test

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/testsuite"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/eks"
	"github.com/decom-project/decom/activities/fleet"
	"github.com/decom-project/decom/activities/gcp"
	"github.com/decom-project/decom/activities/gke"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/internal/cloudsim"
	"github.com/decom-project/decom/internal/cloudsim/scenario"
	"github.com/decom-project/decom/plan"
)

const (
	instant = 0
	// frozen is a scale at which no operation ends during a test.
	frozen = 3600
)

// deletion stands in for the workflow, so that a test can change the cloud between any two calls.
type deletion struct {
	*cloudsim.Sim
	t        *testing.T
	identity *pb.Identity
	options  *pb.Options
	record   map[string]*pb.Resource
}

func begin(t *testing.T, cloud string, scale float64, target *pb.Target, options *pb.Options) *deletion {
	t.Helper()
	parsed, err := scenario.Parse("rescan", []byte("about: A test.\nexpect: {untouched: true}\n"+cloud))
	require.NoError(t, err)
	sim, err := cloudsim.Start(parsed, cloudsim.Options{Scale: scale})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sim.Close()) })
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); cloudsim.Withheld(name) {
			t.Setenv(name, "")
		}
	}
	settings, err := sim.Settings("default")
	require.NoError(t, err)
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	d := &deletion{Sim: sim, t: t, options: options, record: map[string]*pb.Resource{}}
	d.identity, err = newTarget(target).Identify(t.Context(), &pb.IdentifyInput{Target: target, Options: options})
	require.NoError(t, err)
	return d
}

// newTarget remembers nothing, as on another worker.
func newTarget(target *pb.Target) activities.Target {
	switch {
	case target.GetGke() != nil:
		return &gke.Target{}
	case target.GetFleetFeature() != nil:
		return fleet.Target{Credentials: &gcp.Credentials{}}
	}
	return &eks.Target{}
}

// stepInput is what a worker hands to a dynamic activity, which the test environment lacks.
type stepInput struct{ *pb.StepInput }

func (stepInput) HasValues() bool { return true }

func (in stepInput) Get(values ...any) error {
	into, _ := values[0].(*pb.StepInput)
	proto.Merge(into, in.StepInput)
	return nil
}

func (d *deletion) worker(steps ...string) *testsuite.TestActivityEnvironment {
	env := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment().SetTestTimeout(3 * time.Minute)
	a := &activities.Activities{Targets: func(target *pb.Target) (activities.Target, error) { return newTarget(target), nil }}
	env.RegisterActivity(a.Scan)
	for _, name := range steps {
		step := func(ctx context.Context, in *pb.StepInput) (*pb.StepReport, error) { return a.Step(ctx, stepInput{in}) }
		env.RegisterActivityWithOptions(step, activity.RegisterOptions{Name: name})
	}
	return env
}

// scan brings the record up to date, and returns what the user is told.
func (d *deletion) scan() (blockers, notice string) {
	d.t.Helper()
	value, err := d.worker().ExecuteActivity("Scan", &pb.ScanInput{Identity: d.identity, Options: d.options, Recorded: slices.Collect(maps.Values(d.record))})
	require.NoError(d.t, err)
	result := &pb.ScanResult{}
	require.NoError(d.t, value.Get(result))
	for _, r := range result.GetChanged() {
		d.record[r.GetKey()] = r
	}
	for _, key := range result.GetDropped() {
		delete(d.record, key)
	}
	for _, blocker := range result.GetBlockers() {
		blockers += blocker.GetMessage() + "\n"
	}
	return blockers, result.GetNotice()
}

func (d *deletion) of(kind string) []*pb.Resource {
	return slices.DeleteFunc(slices.Collect(maps.Values(d.record)), func(r *pb.Resource) bool { return r.GetKind() != kind })
}

func (d *deletion) only(kind string) *pb.Resource {
	d.t.Helper()
	require.Len(d.t, d.of(kind), 1)
	return d.of(kind)[0]
}

// doomed lists the ids of what is still to go.
func (d *deletion) doomed(kinds ...string) (ids []string) {
	for _, r := range d.record {
		if slices.Contains(kinds, r.GetKind()) && plan.Remains(r) {
			ids = append(ids, r.GetId())
		}
	}
	return ids
}

func (d *deletion) kind(name string) activities.Kind {
	d.t.Helper()
	session, err := newTarget(d.identity.GetTarget()).Open(d.t.Context(), d.identity, d.options)
	require.NoError(d.t, err)
	return session.Kinds[slices.IndexFunc(session.Kinds, func(kind activities.Kind) bool { return kind.Name == name })]
}

// ask makes each kind's request, and waits for none.
func (d *deletion) ask(kinds ...string) {
	d.t.Helper()
	for _, kind := range kinds {
		require.NotEmpty(d.t, d.of(kind))
		for _, r := range d.of(kind) {
			r.StartedAt = timestamppb.Now()
			require.NoError(d.t, d.kind(kind).Delete(d.t.Context(), r))
		}
	}
}

func (d *deletion) undo(kind string) error { return d.kind(kind).Undo(d.t.Context(), d.only(kind)) }

// inside is one resource of the GKE cluster shop, such as "deployments.v1.apps".
func (d *deletion) inside(resource, namespace string) objects {
	d.t.Helper()
	google, err := new(gcp.Credentials).SignIn(d.t.Context())
	require.NoError(d.t, err)
	cluster, err := google.Cluster(d.t.Context(), gcp.ClusterLink("acme-prod", "us-central1-a", "shop"))
	require.NoError(d.t, err)
	parsed, _ := schema.ParseResourceArg(resource)
	return objects{dynamic.NewForConfigOrDie(google.KubeConfig(cluster)).Resource(*parsed).Namespace(namespace)}
}

type objects struct{ dynamic.ResourceInterface }

func (o objects) merge(ctx context.Context, name, patch string) error {
	_, err := o.Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}
