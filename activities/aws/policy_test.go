package aws

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The scenarios show that the policies are enough on the paths that they take.
// This shows that they have exactly the calls that the source makes.
func TestThePoliciesHaveExactlyTheCallsThatAreMade(t *testing.T) {
	paths, err := filepath.Glob("*.go")
	require.NoError(t, err)
	call := regexp.MustCompile(`\b[as]\.([a-z][a-z0-9]+)\.([A-Z]\w+)\(ctx|New(\w+)Paginator\([as]\.(\w+)`)
	var reads, writes []string
	for _, path := range paths {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		for _, m := range call.FindAllStringSubmatch(string(source), -1) {
			client, operation := m[1]+m[4], m[2]+m[3]
			if strings.HasPrefix(client, "elb") {
				client = "elasticloadbalancing"
			}
			if regexp.MustCompile(`^(Describe|Get|List|Simulate)`).MatchString(operation) {
				reads = append(reads, client+":"+operation)
			} else {
				writes = append(writes, client+":"+operation)
			}
		}
	}
	assert.Equal(t, map[string][]string{"Read": nonEmpty(reads)}, statements(t, "plan"))
	deleting := statements(t, "delete")
	assert.Equal(t, nonEmpty(reads), deleting["Read"])
	assert.Equal(t, nonEmpty(writes), deleting["Delete"])
}

func statements(t *testing.T, name string) map[string][]string {
	t.Helper()
	document, err := os.ReadFile("../../deploy/iam/" + name + ".json")
	require.NoError(t, err)
	require.LessOrEqual(t, len(strings.Join(strings.Fields(string(document)), "")), 6144, "IAM's limit for a managed policy")
	var policy struct {
		Statement []struct {
			Sid    string
			Action []string
		}
	}
	require.NoError(t, json.Unmarshal(document, &policy))
	actions := map[string][]string{}
	for _, statement := range policy.Statement {
		actions[statement.Sid] = slices.Sorted(slices.Values(statement.Action))
	}
	return actions
}
