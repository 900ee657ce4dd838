package e2e

import (
	"archive/zip"
	"bytes"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	namespacepb "go.temporal.io/api/namespace/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/decom-project/decom/internal/cloudsim"
)

var recordFolder = flag.Bool("record-folder", false, "add a state folder of today's format to the upgrade test")

const (
	folders = "testdata/folders"
	blogID  = "eks/111122223333/us-west-2/blog"
	// printedReceipt is kept beside a folder's own files.
	printedReceipt = "receipt.json"
)

// Each of these was left by the release that brought its format.
func TestFoldersOfEarlierReleasesOpenWhole(t *testing.T) {
	t.Parallel()
	recorded, err := filepath.Glob(folders + "/*.zip")
	require.NoError(t, err)
	require.NotEmpty(t, recorded)
	for _, path := range recorded {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			archive, err := zip.OpenReader(path)
			require.NoError(t, err)
			defer archive.Close()
			requireOpensWhole(t, archive)
		})
	}
}

func TestFreshFolderOpensWhole(t *testing.T) {
	t.Parallel()
	folder := usedFolder(t)
	requireOpensWhole(t, folder)

	format, err := fs.ReadFile(folder, "format")
	require.NoError(t, err)
	path := folders + "/format-" + strings.TrimSpace(string(format)) + ".zip"
	if *recordFolder {
		require.NoFileExists(t, path, "a recorded folder is never replaced")
		var zipped bytes.Buffer
		archive := zip.NewWriter(&zipped)
		require.NoError(t, archive.AddFS(folder))
		require.NoError(t, archive.Close())
		require.NoError(t, os.WriteFile(path, zipped.Bytes(), 0o644))
	}
	require.FileExists(t, path, "record it with -record-folder, for later releases to open")
}

// sameCloud has the same two clusters whenever it is started.
func sameCloud(t *testing.T) *world {
	t.Helper()
	return newWorld(t, "two-terminals", cloudsim.Options{Built: time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC), Latency: 20 * time.Millisecond})
}

// usedFolder has blog's receipt, and a deletion of shop that was killed once approved.
func usedFolder(t *testing.T) fs.FS {
	t.Helper()
	w := sameCloud(t)
	w.withTemporal(func(temporal client.Client) {
		// Or the receipt would expire in the recording.
		century := &namespacepb.NamespaceConfig{WorkflowExecutionRetentionTtl: durationpb.New(100 * 365 * 24 * time.Hour)}
		_, err := temporal.WorkflowService().UpdateNamespace(t.Context(), &workflowservice.UpdateNamespaceRequest{Namespace: client.DefaultNamespace, Config: century})
		require.NoError(t, err)
	})
	w.run(0, "delete", "eks", "blog", "--region", "us-west-2", "--yes")
	receipt := w.run(0, "status", blogID, "-o", "json").stdout.String()

	w.run(2, shop("delete")...)
	before := len(w.Calls())
	p := w.start("approve", shopID)
	w.await("a scan", func() bool {
		return slices.ContainsFunc(w.Calls()[before:], func(call cloudsim.Call) bool { return call.Service != "sts" })
	})
	p.kill()

	// The key is made again if it is missing, and the others are of this run only.
	for _, name := range []string{"temporal/identity.pem", "temporal/address", "decom.log"} {
		require.NoError(t, os.Remove(filepath.Join(w.stateFolder(), name)))
	}
	require.NoError(t, os.WriteFile(filepath.Join(w.stateFolder(), printedReceipt), []byte(receipt), 0o600))
	return os.DirFS(w.stateFolder())
}

func requireOpensWhole(t *testing.T, folder fs.FS) {
	t.Helper()
	w := sameCloud(t)
	require.NoError(t, os.Mkdir(w.stateFolder(), 0o700))
	require.NoError(t, os.Mkdir(filepath.Join(w.stateFolder(), "temporal"), 0o700))
	require.NoError(t, os.CopyFS(w.stateFolder(), folder))

	assert.Regexp(t, `/blog +deleted`, w.run(0, "list").output())
	receipt, err := fs.ReadFile(folder, printedReceipt)
	require.NoError(t, err)
	assert.JSONEq(t, string(receipt), w.run(0, "status", blogID, "-o", "json").stdout.String())
	w.requireUntouched()

	// Without the stored approval this would exit 2.
	w.judge(w.start("wait", shopID))
	assert.Regexp(t, `/shop +deleted`, w.run(0, "list").output())
}
