package e2e

import (
	"bytes"
	"compress/gzip"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	enumspb "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"go.uber.org/zap"

	"github.com/decom-project/decom/internal/cloudsim"
	decomworker "github.com/decom-project/decom/worker"
	"github.com/decom-project/decom/worker/embedded"
	"github.com/decom-project/decom/workflows"
)

var record = flag.String("record", "", "add the histories to the replay test, with this prefix in their names")

// Between them these take every path through the workflow.
var stories = map[string]func(t *testing.T) *world{
	"lived-in": func(t *testing.T) *world {
		w := newWorld(t, "lived-in", cloudsim.Options{})
		w.judge(w.start(w.Args()...))
		return w
	},
	"approved-killed-resumed": func(t *testing.T) *world {
		w := newWorld(t, "ssh-group-stuck", cloudsim.Options{})
		w.run(2, shop("delete")...)
		p := w.start("approve", shopID)
		w.await("a step", func() bool { return strings.Contains(p.output(), "waiting for") })
		p.kill()
		w.judge(w.start("wait", shopID))
		return w
	},
	"blocked-and-still-open": func(t *testing.T) *world {
		w := newWorld(t, "stranger-in-vpc", cloudsim.Options{})
		w.run(3, shop("delete", "--yes", "--keep", "vpc-0typo")...)
		w.run(3, shop("delete", "--yes")...)
		return w
	},
	"scheduled-and-restarted": scheduledAndRestarted,
	"cancelled-and-undone": func(t *testing.T) *world {
		w := newWorld(t, "protected", cloudsim.Options{Scale: 0.02})
		p := w.start(shop("delete", "--yes", "--override-protection")...)
		w.awaitCall("UpdateClusterConfig", "shop")
		p.kill()
		w.run(0, "cancel", shopID)
		assert.Contains(t, w.run(3, shop("plan")...).output(), "has deletion protection on", "the protection was put back")
		return w
	},
}

// A history that today's code wrote must replay, or no deletion would survive a restart.
func TestFreshHistoriesReplay(t *testing.T) {
	t.Parallel()
	for name, tell := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			history := tell(t).history()
			replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{DataConverter: workflows.DataConverter(), DisableDeadlockDetection: true})
			require.NoError(t, err)
			decomworker.RegisterWorkflows(replayer)
			require.NoError(t, replayer.ReplayWorkflowHistoryWithOptions(nil, history,
				worker.ReplayWorkflowHistoryOptions{OriginalExecution: workflow.Execution{ID: shopID}}))
			if *record != "" {
				save(t, history, "../workflows/testdata/histories/"+*record+"-"+name+".json.gz")
			}
		})
	}
}

func (w *world) stateFolder() string { return filepath.Join(w.StateHome(), "decom") }

func (w *world) withTemporal(use func(client.Client)) {
	w.t.Helper()
	connection, err := embedded.Connect(w.t.Context(), w.stateFolder(), zap.NewNop())
	require.NoError(w.t, err)
	defer connection.Close()
	temporal, err := client.DialContext(w.t.Context(), connection.ClientOptions())
	require.NoError(w.t, err)
	defer temporal.Close()
	use(temporal)
}

func (w *world) history() *historypb.History {
	w.t.Helper()
	history := &historypb.History{}
	w.withTemporal(func(temporal client.Client) {
		for events := temporal.GetWorkflowHistory(w.t.Context(), shopID, "", false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			require.NoError(w.t, err)
			history.Events = append(history.Events, event)
		}
	})
	return history
}

func save(t *testing.T, history *historypb.History, path string) {
	t.Helper()
	require.NoFileExists(t, path, "a recorded history is never replaced")
	encoded, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(history)
	require.NoError(t, err)
	host, err := os.Hostname()
	require.NoError(t, err)
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, err = writer.Write(regexp.MustCompile(`(["@])`+regexp.QuoteMeta(host)+`([@:"])`).ReplaceAll(encoded, []byte("${1}host${2}")))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, zipped.Bytes(), 0o644))
}
