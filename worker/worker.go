// Package worker connects to Temporal and runs decom's workflows and activities on it.
package worker

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/aws"
	"github.com/decom-project/decom/activities/eks"
	"github.com/decom-project/decom/activities/gke"
	"github.com/decom-project/decom/activities/manager"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/worker/webhook"
	"github.com/decom-project/decom/workflows"
)

const (
	// stopTimeout bounds a polite stop. Nothing is lost without one.
	stopTimeout = time.Second
	// Steps mostly sleep, and each must start the moment that it may.
	activitySlots = 10_000
	// Each task that is handed over waits for a database write, and the default of two would queue the rest behind it.
	servingPollers = 8
)

// Worker does a process's share of the work, with that process's credentials.
// The zero value is ready to use.
type Worker struct {
	eks      eks.Target
	gke      gke.Target
	managers manager.Clusters

	mu      sync.Mutex
	running []func() // each stops a part, and may be called twice
}

// Role is an IAM role to assume.
type Role = aws.Role

// Kubeconfig says how to reach a management cluster.
type Kubeconfig = manager.Kubeconfig

// New returns a worker that assumes these roles, by account id, and knows these
// management clusters, by name. For any other it uses its own credentials.
func New(roles map[string]Role, managers map[string]Kubeconfig) *Worker {
	w := &Worker{managers: manager.Clusters{Named: managers}}
	w.eks.Accounts.Roles = roles
	return w
}

// RegisterWorkflows registers decom's workflows under their public names.
func RegisterWorkflows(registry worker.WorkflowRegistry) {
	registry.RegisterWorkflowWithOptions(workflows.DeleteCluster, workflow.RegisterOptions{Name: workflows.DeleteWorkflow})
	registry.RegisterWorkflowWithOptions(workflows.PlanDeletion, workflow.RegisterOptions{Name: workflows.PlanWorkflow})
	registry.RegisterWorkflowWithOptions(workflows.SelectClusters, workflow.RegisterOptions{Name: workflows.SelectWorkflow})
	registry.RegisterWorkflowWithOptions(workflows.Notify, workflow.RegisterOptions{Name: workflows.NotifyWorkflow})
}

// RunWorkflows runs the workflows of every deletion. They touch no cloud, so
// this answers queries and takes approvals, and resumes nothing.
func (w *Worker) RunWorkflows(ctx context.Context, t *Temporal) error {
	around := newSurroundings(workflows.Setting{Searchable: t.searchable(ctx)}, nil)
	options := workflowOptions(around)
	options.LocalActivityWorkerOnly = true
	running := worker.New(t.Client, workflows.TaskQueue, options)
	RegisterWorkflows(running)
	_, err := w.start(running, around)
	return err
}

// Attend runs the activities of one attended deletion, and of no other, until release or Stop.
func (w *Worker) Attend(c client.Client, id string) (release func(), err error) {
	around := newSurroundings(workflows.Setting{}, nil)
	running := worker.New(c, workflows.AttendedQueue(id), worker.Options{
		DisableWorkflowWorker: true,
		Interceptors:          []interceptor.WorkerInterceptor{around},
		WorkerStopTimeout:     stopTimeout,
		// A step hears that it must stop only in the reply to a heartbeat.
		MaxHeartbeatThrottleInterval:       2 * time.Second,
		MaxConcurrentActivityExecutionSize: activitySlots,
	})
	w.registerActivities(c, running)
	stop, err := w.start(running, around)
	// Stopping waits for the pollers, and nobody need wait for that.
	return func() { go stop() }, err
}

// Serve runs every workflow, the activities of every deletion that is not attended, and the webhooks.
func (w *Worker) Serve(ctx context.Context, t *Temporal, webhooks *webhook.Receivers, metrics prometheus.Registerer) error {
	around := newSurroundings(workflows.Setting{Searchable: t.searchable(ctx), Webhooks: webhooks.Names()}, metrics)
	options := workflowOptions(around)
	options.MaxConcurrentActivityExecutionSize, options.WorkerStopTimeout = activitySlots, stopTimeout
	// The activities pace their own heartbeats, and use the SDK's only to be told to stop.
	options.MaxHeartbeatThrottleInterval = 10 * time.Second
	options.MaxConcurrentWorkflowTaskPollers, options.MaxConcurrentActivityTaskPollers = servingPollers, servingPollers
	// A busy server is not a dead one, and giving up on its cache costs a replay, which makes it busier.
	options.StickyScheduleToStartTimeout, options.DeadlockDetectionTimeout = workflows.TaskTimeout, workflows.ServedTaskTimeout
	running := worker.New(t.Client, workflows.TaskQueue, options)
	RegisterWorkflows(running)
	w.registerActivities(t.Client, running)
	running.RegisterActivityWithOptions(webhooks.Deliver, activity.RegisterOptions{Name: pb.DeliverActivity})
	running.RegisterActivityWithOptions(w.selectActivity, activity.RegisterOptions{Name: workflows.SelectWorkflow})
	_, err := w.start(running, around)
	return err
}

func workflowOptions(around *surroundings) worker.Options {
	return worker.Options{
		Interceptors: []interceptor.WorkerInterceptor{around},
		// Processes come and go, so a workflow cached in one must soon move to another.
		StickyScheduleToStartTimeout: time.Second,
		// A busy machine can stall a workflow for longer than the default second.
		DeadlockDetectionTimeout: workflows.TaskTimeout,
	}
}

func (w *Worker) registerActivities(c client.Client, registry worker.ActivityRegistry) {
	all := &activities.Activities{
		Targets: w.target,
		Signal: func(ctx context.Context, report *pb.StepReport) error {
			run := activity.GetInfo(ctx).WorkflowExecution
			return c.SignalWorkflow(ctx, run.ID, run.RunID, pb.ReportSignal, report)
		},
	}
	all.Register(registry)
}

func (w *Worker) start(running worker.Worker, around *surroundings) (stop func(), err error) {
	if err := running.Start(); err != nil {
		return func() {}, err
	}
	stop = sync.OnceFunc(func() {
		around.handBack()
		running.Stop()
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running = append(w.running, stop)
	return stop, nil
}

// Stop stops all that the worker runs. Call it before closing the client.
func (w *Worker) Stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	var stopping sync.WaitGroup
	for _, stop := range w.running {
		stopping.Go(stop)
	}
	stopped := make(chan struct{})
	go func() {
		stopping.Wait()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(stopTimeout):
	}
	w.running = nil
}
