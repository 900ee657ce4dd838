package e2e

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/decom-project/decom/internal/cloudsim"
)

var protectCases = flag.String("protect-cases", "^(busy|gke-disks)$", "the scenarios that TestTheProtectTagBlocksOnAnythingThatWouldGo plays")

var (
	takesLabels = []string{"compute#instance", "compute#disk", "compute#snapshot", "compute#address", "compute#forwardingRule"}
	// These take no tags, or are among those whose tags the docs say that decom does not read.
	tagsUnread = regexp.MustCompile(`^AWS::(EC2::(Route|.*Association|.*Attachment|SecurityGroup.+)|IAM::(Attachment|Policy)|Route53::.*) |/nodes/(template|profile)$`)
)

func TestTheProtectTagBlocksOnAnythingThatWouldGo(t *testing.T) {
	t.Parallel()
	var tried sync.Map
	for _, scenario := range allScenarios(t) {
		variant := scenario.Variants[0]
		if !regexp.MustCompile(*protectCases).MatchString(scenario.Name) || !deletesUndisturbed(variant) {
			continue
		}
		t.Run(scenario.Name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, scenario.Name, cloudsim.Options{})
			for _, r := range w.doomed() {
				if !inTheCloud(r) || strings.HasPrefix(r.Type, "compute#") && !slices.Contains(takesLabels, r.Type) || tagsUnread.MatchString(r.Type+" "+r.Label) {
					continue
				}
				// The depth of a label tells, say, a stack's own group from its VPC's default one.
				if _, again := tried.LoadOrStore(fmt.Sprint(variant.Args[1], r.Type, strings.Count(r.Label, "/")), true); again {
					continue
				}
				w.Tag(r.Label, "decom-protect", "true")
				p := w.start(w.planArgs()...)
				assert.True(t, p.exitCode() == 3 && strings.Contains(p.output(), "decom-protect"), "the tag on %s %s did not block", r.Type, r.Label)
				w.Tag(r.Label, "decom-protect", "")
			}
		})
	}
}

func TestAProtectedBootDiskBlocksUntilItsTagIsRemoved(t *testing.T) {
	t.Parallel()
	const disk = "shop/groups/workers/nodes/scaling/1/root"
	w := newWorld(t, "plain", cloudsim.Options{})
	w.Tag(disk, "Decom-Protect", "True")
	require.Contains(t, w.run(3, w.Args()...).output(), w.Expand("${"+disk+"}"))
	w.requireUntouched()
	w.Tag(disk, "Decom-Protect", "")
	w.judge(w.start(w.Args()...))
}

func TestAProtectedRuleIsNotRevoked(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "rule-in-foreign-group", cloudsim.Options{})
	for _, r := range w.Resources() {
		if r.Type == "AWS::EC2::SecurityGroupIngress" {
			w.Tag(r.Label, "decom-protect", "true")
		}
	}
	require.Contains(t, w.run(3, w.Args()...).output(), "decom-protect")
	w.requireUntouched()
}

func TestAProtectedServiceIsNotDeleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "gke-load-balancers", cloudsim.Options{})
	_, err := w.insideGKE().Resource(corev1.SchemeGroupVersion.WithResource("services")).Namespace("store").
		Patch(t.Context(), "web", types.MergePatchType, []byte(`{"metadata": {"labels": {"decom-protect": "true"}}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	require.Contains(t, w.run(3, w.planArgs()...).output(), "Service store/web")
}
