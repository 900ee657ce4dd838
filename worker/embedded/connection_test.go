package embedded

import (
	"context"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func say(word string) client.UpdateWorkflowOptions {
	return client.UpdateWorkflowOptions{
		WorkflowID:   workflowID,
		UpdateName:   "say",
		Args:         []any{word},
		WaitForStage: client.WorkflowUpdateStageCompleted,
	}
}

func (s *session) requireResult(t *testing.T, want string) {
	t.Helper()
	var word string
	require.NoError(t, s.client.GetWorkflow(t.Context(), workflowID, "").Get(testContext(t), &word))
	require.Equal(t, want, word)
}

func (s *session) requireListed(t *testing.T, query string, want int64) {
	t.Helper()
	require.Eventually(t, func() bool {
		count, err := s.client.CountWorkflow(t.Context(), &workflowservice.CountWorkflowExecutionsRequest{Query: query})
		return err == nil && count.GetCount() == want
	}, patience, pollInterval)
}

func TestServesWhatDecomUses(t *testing.T) {
	ctx := testContext(t)
	s := newSession(t, t.TempDir())

	options := s.startOptions(workflowID)
	options.WorkflowIDConflictPolicy = enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING
	_, err := s.client.UpdateWithStartWorkflow(ctx, client.UpdateWithStartWorkflowOptions{
		StartWorkflowOperation: s.client.NewWithStartWorkflowOperation(options, awaitWord),
		UpdateOptions:          say("yes"),
	})
	require.NoError(t, err)
	s.requireResult(t, "yes")
	s.requireListed(t, "WorkflowType = 'awaitWord' AND ExecutionStatus = 'Completed'", 1)

	described, err := s.client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: "default"})
	require.NoError(t, err)
	require.Equal(t, 90*24*time.Hour, described.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration())
}

func TestWorkflowOutlivesItsProcessAndAMoveOfTheFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	const before, after = "state", "my state?mode=ro#1 %41"
	first := newSession(t, before)
	_, err := first.client.ExecuteWorkflow(testContext(t), first.startOptions(workflowID), awaitWord)
	require.NoError(t, err)
	require.NoError(t, first.close())

	require.NoError(t, os.Rename(before, after))
	second := newSession(t, after)
	_, err = second.client.UpdateWorkflow(testContext(t), say("again"))
	require.NoError(t, err)
	second.requireResult(t, "again")
	second.requireListed(t, "ExecutionStatus = 'Completed'", 1)
}

func TestPendingWorkIsDoneAfterAKill(t *testing.T) {
	const workflows = 20
	ctx, dir := testContext(t), t.TempDir()
	host := startChild(t, dir).awaitReady(t)
	first := newSession(t, dir)
	first.worker.Stop()
	for range workflows {
		_, err := first.client.ExecuteWorkflow(ctx, first.startOptions(""), greeting)
		require.NoError(t, err)
	}
	require.NoError(t, first.close())

	host.kill()

	newSession(t, dir).requireListed(t, "ExecutionStatus = 'Completed' AND TaskQueue = '"+taskQueue+"'", workflows)
}

func TestAttachedProcessTakesOver(t *testing.T) {
	for name, end := range map[string]func(*child, testing.TB){
		"host exits":     (*child).exit,
		"host is killed": func(c *child, _ testing.TB) { c.kill() },
	} {
		t.Run(name, func(t *testing.T) {
			ctx, dir := testContext(t), t.TempDir()
			host := startChild(t, dir).awaitReady(t)
			s := newSession(t, dir)
			run, err := s.client.ExecuteWorkflow(ctx, s.startOptions(workflowID), awaitWord)
			require.NoError(t, err)
			// A call that is in flight when the host goes must carry on too.
			finished := make(chan error, 1)
			go func() { finished <- run.Get(ctx, nil) }()
			require.NoError(t, s.runGreeting(ctx))

			end(host, t)

			_, err = s.client.UpdateWorkflow(ctx, say("still here"))
			require.NoError(t, err)
			require.NoError(t, <-finished)
			s.requireResult(t, "still here")
			require.Empty(t, s.Failed())
		})
	}
}

func TestFailedTakeoverIsReported(t *testing.T) {
	dir := t.TempDir()
	host := startChild(t, dir).awaitReady(t)
	conn, err := Connect(testContext(t), dir, zap.NewNop())
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(folder(dir).formatFile(), []byte("2\n"), 0o600))

	host.kill()

	select {
	case err := <-conn.Failed():
		require.ErrorContains(t, err, "has format 2")
	case <-time.After(patience):
		t.Fatal("no failure was reported")
	}
	require.NoError(t, conn.Close())
}

func TestProcessesStartTogetherOnANewFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "state")
	children := make([]*child, 6)
	for i := range children {
		children[i] = startChild(t, dir)
	}
	for _, c := range children {
		c.awaitReady(t)
	}
	for _, c := range children {
		c.exit(t)
	}
	newSession(t, dir).requireListed(t, "ExecutionStatus = 'Completed'", int64(len(children)))
}

func TestFolderOpensAfterAKillDuringSetUp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Each kill is timed from a file's appearing, to hit its stage of the
	// set-up on a machine of any speed.
	for _, file := range []string{"format", "temporal/host.lock", "temporal/identity.pem", "temporal/temporal.db*", "temporal/temporal.db", "temporal/temporal.db-wal", "temporal/address"} {
		delay := time.Duration(random.Int64N(int64(10 * time.Millisecond)))
		t.Run(filepath.Base(file), func(t *testing.T) {
			dir := t.TempDir()
			victim := startChild(t, dir)
			require.Eventually(t, func() bool {
				found, err := filepath.Glob(filepath.Join(dir, file))
				return err == nil && len(found) > 0
			}, patience, 200*time.Microsecond)
			time.Sleep(delay)
			victim.kill()

			require.NoError(t, newSession(t, dir).runGreeting(testContext(t)))
		})
	}
}

func TestOtherProgramsSettingsAreIgnored(t *testing.T) {
	startChild(t, t.TempDir(), "OTEL_TRACES_EXPORTER=console", "GRPC_GO_LOG_SEVERITY_LEVEL=info").awaitReady(t).exit(t)
}

func TestConnectGivesUpWithItsContext(t *testing.T) {
	dir := t.TempDir()
	lockFolder(t, dir)
	ctx, cancel := context.WithTimeout(t.Context(), 3*pollInterval)
	defer cancel()
	_, err := Connect(ctx, dir, zap.NewNop())
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func lockFolder(t *testing.T, dir string) (folder, *flock.Flock) {
	t.Helper()
	f, err := prepareFolder(dir)
	require.NoError(t, err)
	lock := flock.New(f.lockFile())
	require.NoError(t, lock.Lock())
	t.Cleanup(func() { require.NoError(t, lock.Unlock()) })
	return f, lock
}

func TestHostSurvivesALostRaceForAPort(t *testing.T) {
	rival, err := net.Listen("tcp", loopbackAddress(0))
	require.NoError(t, err)
	defer rival.Close()
	attempts := 0
	loseOnce := func() (ports, error) {
		p, err := freePorts()
		if attempts++; attempts == 1 {
			p.frontend = netip.MustParseAddrPort(rival.Addr().String()).Port()
		}
		return p, err
	}
	core, logs := observer.New(zapcore.DebugLevel)

	f, lock := lockFolder(t, t.TempDir())
	h, err := startHost(testContext(t), f, lock, loseOnce, zap.New(core))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, h.stop()) })

	require.NoError(t, newSession(t, string(f)).runGreeting(testContext(t)))
	require.Equal(t, 1, logs.FilterLevelExact(zapcore.FatalLevel).Len())
	for _, entry := range logs.FilterLoggerName("temporal").All() {
		require.GreaterOrEqual(t, entry.Level, zapcore.WarnLevel, entry.Message)
	}
}

func TestLockIsHeldUntilTheLastWriteEnds(t *testing.T) {
	f, lock := lockFolder(t, t.TempDir())
	h, err := startHost(testContext(t), f, lock, freePorts, zap.NewNop())
	require.NoError(t, err)
	straggler, err := h.database.pool.Begin()
	require.NoError(t, err)

	stopped := make(chan error, 1)
	go func() { stopped <- h.stop() }()
	require.Never(t, func() bool { return !lock.Locked() }, 3*stopPatience, time.Millisecond)
	require.NoError(t, straggler.Commit())

	require.NoError(t, <-stopped)
	require.False(t, lock.Locked())
	require.ErrorContains(t, h.database.pool.Ping(), "closed")
}

// BenchmarkStart times a process from its start to its first finished
// workflow, and reports beside that how long it takes to exit.
func BenchmarkStart(b *testing.B) {
	used := b.TempDir()
	startChild(b, used).awaitReady(b).exit(b)
	for name, dir := range map[string]func() string{"new folder": b.TempDir, "used folder": func() string { return used }} {
		b.Run(name, func(b *testing.B) {
			var exiting time.Duration
			for b.Loop() {
				c := startChild(b, dir()).awaitReady(b)
				b.StopTimer()
				start := time.Now()
				c.exit(b)
				exiting += time.Since(start)
				b.StartTimer()
			}
			b.ReportMetric(float64(exiting.Milliseconds())/float64(b.N), "exit-ms/op")
		})
	}
}

func TestAClientWaitsForAServerThatIsNotServingYet(t *testing.T) {
	s := newSession(t, t.TempDir())
	options, refusals := s.ClientOptions(), 3
	notYet := func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
		if refusals > 0 {
			refusals--
			return status.Error(codes.Unavailable, "Frontend is not healthy yet")
		}
		return invoke(ctx, method, request, reply, conn, opts...)
	}
	options.ConnectionOptions.DialOptions = append(options.ConnectionOptions.DialOptions, grpc.WithChainUnaryInterceptor(notYet))
	dialled, err := client.DialContext(testContext(t), options)
	require.NoError(t, err)
	dialled.Close()
	require.Zero(t, refusals)
}
