package e2e

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/decom-project/decom/internal/cloudsim"
	"github.com/decom-project/decom/internal/cloudsim/discovery"
)

const (
	// scale is above zero so that an exit while the cloud is still at work can be seen.
	scale = 0.005
	// hang is how long a test waits for what should take seconds. It is no measure of speed.
	hang = 3 * time.Minute
)

var decom string

func TestMain(m *testing.M) {
	flag.Parse()
	// These tests mostly sleep, so more of them can run at once than there are cores.
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == "test.parallel" })
	if !given {
		_ = flag.Set("test.parallel", "5")
	}
	dir, err := os.MkdirTemp("", "decom-e2e")
	if err == nil {
		decom = filepath.Join(dir, "decom")
		build := exec.Command("go", "build", "-o", decom, "../cmd/decom")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot build decom:", err)
		os.Exit(1)
	}
	code := m.Run()
	os.RemoveAll(dir)
	os.Exit(code)
}

// world is a simulated cloud and the terminals of one user.
type world struct {
	*cloudsim.Sim
	t testing.TB
}

func newWorld(t testing.TB, scenario string, options cloudsim.Options) *world {
	t.Helper()
	loaded, err := cloudsim.Load("../scenarios/" + scenario + ".yaml")
	require.NoError(t, err)
	w, err := startWorld(t, loaded, options)
	require.NoError(t, err)
	return w
}

func startWorld(t testing.TB, scenario *cloudsim.Scenario, options cloudsim.Options) (*world, error) {
	t.Helper()
	if options.Scale == 0 {
		options.Scale = scale
	}
	sim, err := cloudsim.Start(scenario, options)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { require.NoError(t, sim.Close()) })
	t.Cleanup(func() { require.NoError(t, discovery.Check(sim.Exchanges())) })
	return &world{sim, t}, nil
}

// buffer can be read while a process writes to it.
type buffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

type process struct {
	*exec.Cmd
	stdout, stderr buffer
	ended          chan struct{}
}

func (w *world) command(env []string, args ...string) *process {
	ctx, cancel := context.WithTimeout(context.Background(), hang)
	w.t.Cleanup(cancel)
	args = slices.Clone(args)
	for i, arg := range args {
		args[i] = w.Expand(arg)
	}
	p := &process{Cmd: exec.CommandContext(ctx, decom, args...), ended: make(chan struct{})}
	p.Env, p.Stdout, p.Stderr = env, &p.stdout, &p.stderr
	return p
}

func (w *world) launch(p *process) *process {
	w.t.Helper()
	require.NoError(w.t, p.Start())
	go func() {
		_ = p.Wait() // the exit code is in ProcessState
		close(p.ended)
	}()
	w.t.Cleanup(p.kill)
	return p
}

func (w *world) start(args ...string) *process {
	w.t.Helper()
	return w.launch(w.command(w.Env(), args...))
}

// run runs decom to its end and insists on an exit code.
func (w *world) run(code int, args ...string) *process {
	w.t.Helper()
	return w.expect(code, w.start(args...))
}

func (w *world) expect(code int, p *process) *process {
	w.t.Helper()
	require.Equal(w.t, code, p.exitCode(), "%s\n%s", p.Args[1:], p.output())
	return p
}

func (p *process) exitCode() int {
	<-p.ended
	return p.ProcessState.ExitCode()
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) kill() {
	_ = p.Process.Kill() // it may have ended
	<-p.ended
}

func (p *process) output() string { return p.stdout.String() + p.stderr.String() }

func (w *world) await(what string, condition func() bool) {
	w.t.Helper()
	require.Eventually(w.t, condition, hang, 5*time.Millisecond, "waiting for %s", what)
}

// awaitCall waits until the cloud has accepted an action on something under a label.
func (w *world) awaitCall(action, label string) {
	w.t.Helper()
	w.await(action, func() bool {
		return slices.ContainsFunc(w.Calls(), func(call cloudsim.Call) bool {
			return call.Action == action && strings.HasPrefix(call.Label, label) && call.ErrorCode == ""
		})
	})
}

// judge holds the cloud against the scenario's own expectation.
func (w *world) judge(p *process) {
	w.t.Helper()
	verdict := w.Judge(cloudsim.Outcome{ExitCode: p.exitCode(), Output: p.output()})
	require.True(w.t, verdict.Passed(), "%s\n%s", verdict, p.output())
}

func (w *world) require(expect cloudsim.Expectation) {
	w.t.Helper()
	verdict := w.JudgeAgainst(expect, cloudsim.Outcome{})
	require.True(w.t, verdict.Passed(), verdict.String())
}

func (w *world) requireUntouched() {
	w.t.Helper()
	w.require(cloudsim.Expectation{Untouched: true})
}

// requireNoSecret searches output and every file in the state folder, histories
// and logs included, for the AWS credentials and for these.
func (w *world) requireNoSecret(output string, secrets ...string) {
	w.t.Helper()
	secrets = append(secrets, "k8s-aws-v1.")
	given := len(secrets)
	for _, setting := range w.Env() {
		if name, value, _ := strings.Cut(setting, "="); name == "AWS_SECRET_ACCESS_KEY" || name == "AWS_SESSION_TOKEN" || name == "AWS_ACCESS_KEY_ID" {
			secrets = append(secrets, value)
		}
	}
	require.Greater(w.t, len(secrets), given)
	var stored strings.Builder
	require.NoError(w.t, filepath.WalkDir(w.StateHome(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = os.ReadFile(path)
			stored.Write(content)
		}
		return err
	}))
	require.Positive(w.t, strings.Count(stored.String(), "eksctl-shop-cluster"), "the histories must be readable for this to mean anything")
	for _, secret := range secrets {
		require.Zero(w.t, strings.Count(stored.String()+output, secret), secret)
	}
}

const shopID = "eks/111122223333/us-west-2/shop"

func shop(verb string, flags ...string) []string {
	return append([]string{verb, "eks", "shop", "--region", "us-west-2"}, flags...)
}
