package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/decom-project/decom/internal/cloudsim"
)

func TestManyNodesAndNamesCostNoCallTwice(t *testing.T) {
	t.Parallel()
	scenario, err := cloudsim.Load("testdata/many-nodes.yaml")
	require.NoError(t, err)
	w, err := startWorld(t, scenario, cloudsim.Options{})
	require.NoError(t, err)
	w.judge(w.start(w.Args()...))

	made := func(action, resource string) (count int) {
		for _, call := range w.Calls() {
			if call.Action == action && strings.Contains(call.Resource, resource) {
				count++
			}
		}
		return count
	}
	assert.Equal(t, 40, made("DELETE", "/pods/web-"), "a pod's replacement started on a node that was next")
	assert.Less(t, made("TerminateInstances", ""), 40)
	assert.Less(t, made("ChangeResourceRecordSets", ""), 3)
}
