package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/decom-project/decom/internal/cloudsim"
)

var (
	denialSeed  = flag.Uint64("denial-seed", 1, "how TestDeniedCallsDoNoHarm groups the permissions")
	denialShare = flag.Float64("denial-share", 0.001, "the share of its runs to play")
	denialAfter = flag.Int("denial-after", 0, "if set, permissions are lost midway, after up to this many changes")
	denialOf    = flag.String("denial-of", "", "a regular expression for the permissions to take, if not all")
)

// Several permissions go in one run, since most matter to no one case.
const deniedAtOnce = 4

var (
	awsAction        = regexp.MustCompile(`\b[a-z0-9]+:[A-Z]\w+`)
	googlePermission = regexp.MustCompile(`(?m)\b\w+\.\w+\.\w+$`)
	// No policy names what a cluster's RBAC must allow.
	insideCluster = []string{
		"kubernetes:read:nodes", "kubernetes:read:pods", "kubernetes:read:poddisruptionbudgets", "kubernetes:read:persistentvolumes",
		"kubernetes:read:services", "kubernetes:read:ingresses", "kubernetes:read:gateways", "kubernetes:read:deployments",
		"kubernetes:read:statefulsets", "kubernetes:read:clusters", "kubernetes:read:dbinstances", "kubernetes:read:instances",
		"kubernetes:change:nodes", "kubernetes:change:pods", "kubernetes:change:services", "kubernetes:change:ingresses",
		"kubernetes:change:gateways", "kubernetes:change:deployments", "kubernetes:change:statefulsets",
	}
)

// A call that fails may stop a deletion. It must never hide a reason to keep
// something, let the command claim success, or keep the command from ending.
func TestDeniedCallsDoNoHarm(t *testing.T) {
	t.Parallel()
	wanted, err := regexp.Compile(*denialOf)
	require.NoError(t, err)
	among := func(all []string) []string {
		require.NotEmpty(t, all)
		// decom is meant to go on without IAM's policy simulator.
		return slices.DeleteFunc(all, func(one string) bool { return !wanted.MatchString(one) || one == "iam:SimulatePrincipalPolicy" })
	}
	onAWS := among(append(awsAction.FindAllString(string(policy(t, "delete")), -1), insideCluster...))
	onGoogle := among(googlePermission.FindAllString(string(googleRole(t, "delete")), -1))

	random := rand.New(rand.NewPCG(*denialSeed, 0))
	for _, scenario := range allScenarios(t) {
		for _, variant := range scenario.Variants {
			permissions := onAWS
			if variant.Args[1] == "gke" || variant.Args[1] == "fleet-feature" {
				permissions = onGoogle
			}
			permissions = slices.Clone(permissions)
			random.Shuffle(len(permissions), func(i, j int) { permissions[i], permissions[j] = permissions[j], permissions[i] })
			for i, denied := range slices.Collect(slices.Chunk(permissions, deniedAtOnce)) {
				if random.Float64() < *denialShare {
					options := cloudsim.Options{Variant: variant.Name, Deny: denied}
					if *denialAfter > 0 {
						options.DenyAfter = 1 + random.IntN(*denialAfter)
					}
					t.Run(fmt.Sprint(scenario.Name, "/", variant.Name, "/", i), func(t *testing.T) {
						t.Parallel()
						t.Log("without", denied, "after", options.DenyAfter, "changes")
						verdict, output := newWorld(t, scenario.Name, options).play()
						harm := slices.Concat(verdict.Lost, verdict.Mishandled, verdict.Unknown)
						require.True(t, !verdict.FalseSuccess && len(harm) == 0, "%s\n%s", verdict, output)
					})
				}
			}
		}
	}
}
