package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/internal/cloudsim"
)

func (w *world) deletion(p *process) *pb.Deletion {
	w.t.Helper()
	<-p.ended
	d := &pb.Deletion{}
	require.NoError(w.t, protojson.Unmarshal([]byte(p.stdout.String()), d), p.output())
	return d
}

func (w *world) status() *pb.Deletion {
	w.t.Helper()
	return w.deletion(w.run(0, "status", shopID, "-o", "json"))
}

func TestWithoutYesOrATerminalThePlanWaitsForApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "private-endpoint", cloudsim.Options{})
	asked := w.run(2, shop("delete")...)
	assert.Contains(t, asked.stdout.String(), "stack eksctl-shop-cluster")
	assert.Contains(t, asked.stderr.String(), "decom approve "+shopID)
	w.run(2, "wait", shopID)
	assert.Equal(t, pb.State_STATE_AWAITING_APPROVAL, w.status().GetState())
	w.requireUntouched()

	w.judge(w.start("approve", shopID))
	assert.Contains(t, w.run(0, "wait", shopID).output(), "Deleted EKS cluster shop")
	assert.Contains(t, w.run(1, "cancel", shopID).output(), "too late")
}

func TestAProtectionDropsTheApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "protected", cloudsim.Options{})
	assert.Contains(t, w.run(3, shop("delete", "--yes")...).output(), "decom delete eks shop --region us-west-2 --override-protection")
	require.NoError(t, w.Apply("protection-off"))
	w.run(2, "wait", shopID)
	w.require(cloudsim.Expectation{Either: []string{"shop/control-plane"}, Untouched: true})
}

func TestAWiderPlanNeedsANewApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "stack-holds-data", cloudsim.Options{})
	blocked := w.deletion(w.run(3, shop("delete", "--yes", "-o", "json")...))
	require.Len(t, blocked.GetBlockers(), 1)
	bucket := blocked.GetBlockers()[0].GetFlags()[1]

	w.run(2, shop("delete", "--include", bucket)...)
	w.require(cloudsim.Expectation{Gone: []string{"shop"}, Stay: []string{"shop/accounts"}})
	w.run(0, "approve", shopID)
	w.require(cloudsim.Expectation{Gone: []string{"shop"}})
}

func TestAMisspeltKeepTouchesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "private-endpoint", cloudsim.Options{})
	assert.Contains(t, w.run(3, shop("delete", "--yes", "--keep", "vpc-0typo")...).output(), "--keep vpc-0typo names nothing")
	w.run(3, "approve", shopID)
	w.requireUntouched()

	w.run(0, shop("delete", "--yes", "--keep", "${shop/stack/VPC}")...)
	w.require(cloudsim.Expectation{Gone: []string{"shop"}, Stay: []string{"shop/stack"}})
}

func TestFlagsThatWereNeverApprovedDoNotRideAlong(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "volumes", cloudsim.Options{Variant: "unreachable"})
	assert.Contains(t, w.run(2, shop("delete", "--data", "delete-all")...).output(), "with --data delete-all")
	assert.NotContains(t, w.run(0, shop("plan")...).output(), "DATA")
	w.run(0, shop("delete", "--yes")...)
	w.require(cloudsim.Expectation{Gone: []string{"shop"}, Stay: []string{"shop/volumes", "shop/logs"}})
}

func TestWhatADroppedIncludeProvedIsForgotten(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "included-network", cloudsim.Options{})
	w.run(2, slices.DeleteFunc(w.Args(), func(arg string) bool { return arg == "--yes" })...)
	w.run(0, shop("delete", "--yes")...)
	w.require(cloudsim.Expectation{Gone: []string{"shop"}})
}

func TestWhatDroppedLeftoversProvedIsForgotten(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "leftovers", cloudsim.Options{})
	w.run(2, shop("delete", "--leftovers")...)
	w.run(3, shop("delete", "--yes")...)
	w.requireUntouched()
}

func TestAKeepThatComesTooLateIsNotCalledKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "failed-node-group", cloudsim.Options{Scale: 0.05})
	p := w.start(shop("delete", "--yes")...)
	w.awaitCall("DeleteStack", "shop/stack")
	p.kill()
	assert.Contains(t, w.run(3, shop("delete", "--yes", "--keep", "eksctl-shop-cluster")...).output(), "too late")
}

func TestACredentialProcessIsNeverQuoted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "no-stacks", cloudsim.Options{})
	config := filepath.Join(t.TempDir(), "config")
	const process = `echo An update is available; echo '{"Version":1,"AccessKeyId":"AKIA","SecretAccessKey":"hunter2"}'`
	require.NoError(t, os.WriteFile(config+".sh", []byte(process), 0o600))
	require.NoError(t, os.WriteFile(config, []byte("[default]\ncredential_process = sh "+config+".sh\n"), 0o600))
	env := append(w.Env(), "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_SESSION_TOKEN=", "AWS_CONFIG_FILE="+config)
	output := w.expect(1, w.launch(w.command(env, w.Args()...))).output()
	assert.Contains(t, output, "credential_process")
	assert.NotContains(t, output, "hunter2")
}

func TestKeepingPartOfTheClusterIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "private-endpoint", cloudsim.Options{})
	assert.Contains(t, w.run(3, shop("delete", "--yes", "--keep", "workers")...).output(), "is what you asked to delete, but it would stay")
	w.run(0, "cancel", shopID)
	w.requireUntouched()
	w.run(1, "wait", shopID)
}

func TestTimeoutAndInterruptLeaveTheDeletionOpen(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "private-endpoint", cloudsim.Options{Scale: 0.04})
	p := w.start(w.Args()...)
	w.await("a wait", func() bool { return strings.Contains(p.output(), "waiting for EKS to terminate its nodes") })
	running := w.status()
	assert.Equal(t, pb.State_STATE_DELETING, running.GetState())
	assert.False(t, running.GetPaused())
	assert.Positive(t, running.GetTimeLeft().AsDuration())
	assert.Contains(t, protojson.Format(running), "EKS to terminate its nodes")

	require.NoError(t, p.Process.Signal(os.Interrupt))
	assert.Contains(t, w.expect(1, p).stderr.String(), "decom wait "+shopID)
	w.run(5, append(w.Args(), "--timeout", "1500ms")...)
	w.judge(w.start("wait", shopID))
}

func TestCancelAfterAnInterruptWaitsForNoTimeout(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "private-endpoint", cloudsim.Options{Scale: 0.25})
	p := w.start(w.Args()...)
	w.await("a wait", func() bool { return strings.Contains(p.output(), "waiting for EKS to terminate its nodes") })
	require.NoError(t, p.Process.Signal(os.Interrupt))
	w.expect(1, p)
	w.run(0, "cancel", shopID)
	for _, event := range w.history().GetEvents() {
		assert.Nil(t, event.GetActivityTaskTimedOutEventAttributes(), "a step was left to time out")
	}
}

func TestCancelUndoesCordonsAndStoppedControllers(t *testing.T) {
	t.Parallel()
	// At this scale pods take long enough to stop that the nodes are still there.
	w := newWorld(t, "karpenter", cloudsim.Options{Scale: 0.25})
	p := w.start(w.Args()...)
	w.await("the drain", func() bool { return strings.Contains(p.output(), "waiting for its pods to stop") })
	p.kill()
	cancelled := w.deletion(w.run(0, "cancel", shopID, "-o", "json"))
	assert.Equal(t, pb.State_STATE_CANCELLED, cancelled.GetState())

	// A new plan sees the controller running, and the judge sees no cordon.
	assert.Contains(t, w.run(0, shop("plan")...).output(), "controller kube-system/karpenter")
	assert.Empty(t, w.JudgeAgainst(cloudsim.Expectation{}, cloudsim.Outcome{}).Changed)
}

func TestNotFound(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "private-endpoint", cloudsim.Options{})
	for range 2 {
		assert.Regexp(t, `found no EKS cluster shpo in account 111122223333, region us-west-2; did you mean shop`,
			w.run(4, "delete", "eks", "shpo", "--region", "us-west-2", "--yes").stderr.String())
	}
	assert.Contains(t, w.run(4, shop("delete", "--yes", "--node-group", "worker")...).stderr.String(), "did you mean workers?")
	w.run(4, "plan", "eks", "shpo", "--region", "us-west-2")
	assert.Contains(t, w.run(4, "plan", "eks", "shpo", "--region", "us-west-2", "--include", "subnet-0a1b").output(), "--include subnet-0a1b: it has gone, or")
	w.run(0, "delete", "eks", "shpo", "--region", "us-west-2", "--ignore-not-found")
	w.run(4, "status", "eks/1/2/3")
	w.requireUntouched()
}

func TestTargetSpellings(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "no-stacks", cloudsim.Options{})
	byARN := w.deletion(w.run(0, "plan", "eks", "arn:aws:eks:us-west-2:111122223333:cluster/shop", "-o", "json"))
	byDefault := w.deletion(w.expect(0, w.launch(w.command(append(w.Env(), "AWS_REGION=us-west-2"), "plan", "eks", "shop", "-o", "json"))))
	for _, planned := range []*pb.Deletion{byARN, byDefault} {
		eks := planned.GetTarget().GetEks()
		assert.Equal(t, []string{"111122223333", "us-west-2", "shop"}, []string{eks.GetAccount(), eks.GetRegion(), eks.GetName()})
		assert.NotEmpty(t, planned.GetResources())
	}
	assert.Contains(t, w.run(0, "list").output(), "No deletions")
}

func TestPipedOutputIsPlainAndNoSecretIsStored(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "plain", cloudsim.Options{})
	p := w.start(w.Args()...)
	w.judge(p)
	assert.NotContains(t, p.output(), "\x1b")
	assert.Empty(t, p.stderr.String())
	assert.Regexp(t, `(?m)^\d\d:\d\d:\d\d node-group workers: gone$`, p.stdout.String())
	assert.FileExists(t, w.StateHome()+"/decom/decom.log")

	w.requireNoSecret(p.output())
}

func TestVersionAndCompletion(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "no-stacks", cloudsim.Options{})
	assert.Regexp(t, `^decom \S+\n$`, w.run(0, "version").output())
	assert.Contains(t, w.run(0, "completion", "bash").output(), "__start_decom")
	assert.Contains(t, w.run(0, "__complete", "delete", "eks", "shop", "--skip-kind", "").stdout.String(), "target-group\n")
	w.run(2, shop("delete")...)
	assert.Contains(t, w.run(0, "__complete", "approve", "eks/").stdout.String(), shopID+"\n")
}
