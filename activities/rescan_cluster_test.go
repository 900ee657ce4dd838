package activities_test

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/decom-project/decom/activities/aws"
	"github.com/decom-project/decom/activities/fleet"
	"github.com/decom-project/decom/activities/gcp"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/internal/cloudsim"
	"github.com/decom-project/decom/plan"
)

var (
	eksShop = &pb.Target{Target: &pb.Target_Eks{Eks: &pb.Eks{Name: "shop", Region: "us-west-2"}}}
	gkeShop = &pb.Target{Target: &pb.Target_Gke{Gke: &pb.Gke{Name: "shop", Project: "acme-prod", Location: "us-central1-a"}}}
)

func TestADiskFollowsItsPolicyAsItIsNow(t *testing.T) {
	d := begin(t, `google: {clusters: {shop: {claims: {ledger: {}, spare: {reclaim: Retain}}}}}`, frozen, gkeShop, &pb.Options{Data: pb.Data_DATA_DELETE})
	d.scan()
	disks := d.of(gcp.DiskKind)
	planned := disks[slices.IndexFunc(disks, plan.Doomed)]
	requireDisk := func(goes bool, policy string) {
		t.Helper()
		d.record[planned.GetKey()] = planned
		d.scan()
		require.Equal(t, goes, plan.Doomed(d.record[planned.GetKey()]))
		require.Contains(t, d.record[planned.GetKey()].GetDescription(), "reclaim policy "+policy)
	}
	d.ask(kube.ReclaimPolicyKind)
	requireDisk(true, "Delete")

	ctx, volumes, name := t.Context(), d.inside("persistentvolumes.v1.", ""), d.only(kube.ReclaimPolicyKind).GetName()
	require.NoError(t, volumes.merge(ctx, name, `{"metadata":{"finalizers":null}}`))
	require.NoError(t, volumes.Delete(ctx, name, metav1.DeleteOptions{}))
	requireDisk(false, "unknown")

	left, err := volumes.List(ctx, metav1.ListOptions{})
	require.NoError(t, err)
	require.NoError(t, volumes.merge(ctx, left.Items[0].GetName(), `{"spec":{"csi":{"volumeHandle":"`+planned.GetId()+`"}}}`))
	requireDisk(false, "Retain")
}

func TestAVolumeThatHasLostItsPersistentVolumeStays(t *testing.T) {
	d := begin(t, `
clusters: {shop: {groups: {workers: {}}, workloads: {web: {}}}}
resources:
  ledger: {kind: volume, tags: {kubernetes.io/cluster/shop: owned, ebs.csi.aws.com/cluster: "true", CSIVolumeName: pvc-1}}`,
		instant, eksShop, &pb.Options{Data: pb.Data_DATA_DELETE})
	d.scan()
	require.True(t, plan.Owned(d.only(aws.VolumeKind)))
	// A scan recorded this while the PersistentVolume was there.
	d.only(aws.VolumeKind).Claim.Facts = map[string]string{"reclaim-policy": "Delete"}
	d.scan()
	assert.Empty(t, d.doomed(aws.VolumeKind))
}

func TestLeftoversSpareANamesakesRulesInASharedVPC(t *testing.T) {
	d := begin(t, `
google:
  clusters:
    shop: {state: gone, exposed: {web: {kind: classic}}, claims: {ledger: {}}}
    tenant: {name: shop, project: acme-apps, hostProject: acme-prod, routes: true, exposed: {web: {kind: classic}}}`,
		instant, gkeShop, &pb.Options{Leftovers: true})
	d.scan()
	ours := d.doomed(gcp.FirewallKind, gcp.RouteKind)
	require.NotEmpty(t, ours)
	spared := 0
	for _, r := range append(d.of(gcp.FirewallKind), d.of(gcp.RouteKind)...) {
		if label := d.labelOf(r); strings.HasPrefix(label, "tenant/") {
			spared++
			assert.False(t, plan.Doomed(r), label)
			assert.Contains(t, r.GetReason(), "Shared VPC", label)
		} else {
			assert.True(t, plan.Doomed(r), label)
		}
	}
	assert.NotZero(t, spared)

	d.options.SkipKinds = []string{gcp.DiskKind}
	d.ask(gcp.ForwardingRuleKind, gcp.TargetPoolKind)
	d.scan()
	assert.ElementsMatch(t, ours, d.doomed(gcp.FirewallKind, gcp.RouteKind), "the proof outlasts what gave it")
}

func TestLeftoversDoubtATagWhoseNameALiveClusterHas(t *testing.T) {
	d := begin(t, `
google:
  clusters:
    shop: {state: gone, exposed: {web: {kind: classic}}}
    other: {name: shop, location: europe-west1, autopilot: true}`,
		instant, gkeShop, &pb.Options{Leftovers: true})
	d.scan()
	assert.Empty(t, d.doomed(gcp.FirewallKind, gcp.ForwardingRuleKind))
	require.NotEmpty(t, d.of(gcp.FirewallKind))
	assert.Contains(t, d.of(gcp.FirewallKind)[0].GetReason(), "a live cluster of that name")
}

func (d *deletion) labelOf(r *pb.Resource) string {
	for _, simulated := range d.Resources() {
		if strings.HasSuffix(simulated.ID, r.GetName()) {
			return simulated.Label
		}
	}
	return ""
}

func TestTheNetworkWaitsUntilTheControlPlaneCannotStay(t *testing.T) {
	d := begin(t, `
clusters: {shop: {}}
resources: {shop/guardduty: {kind: guardDuty, network: shop}}`, frozen, eksShop, &pb.Options{})
	d.scan()
	endpoint, controlPlane := d.only(aws.VPCEndpointKind), d.only(aws.ControlPlaneKind).GetKey()
	require.Contains(t, endpoint.GetClaim().GetAfter(), controlPlane)
	require.ErrorContains(t, d.kind(aws.VPCEndpointKind).Delete(t.Context(), endpoint), "Amazon EKS shop")

	d.ask(aws.ControlPlaneKind)
	d.scan()
	assert.NotContains(t, d.only(aws.VPCEndpointKind).GetClaim().GetAfter(), controlPlane)
	d.ask(aws.VPCEndpointKind)
}

func TestARefusedStackIsNotAskedAgainUntilItsCreationEnds(t *testing.T) {
	d := begin(t, `
clusters: {shop: {serviceAccounts: {uploads: {stackStatus: CREATE_IN_PROGRESS}}}}
quirks: {creatingStackRefuses: true}`, frozen, eksShop, &pb.Options{})
	d.scan()
	d.ask(aws.ProtectionKind)
	stacks := slices.DeleteFunc(d.of(aws.StackKind), func(r *pb.Resource) bool { return !strings.HasSuffix(r.GetName(), "uploads") })
	kind := d.kind(aws.StackKind)
	busy := func() string {
		sightings, err := kind.Observe(t.Context(), stacks)
		require.NoError(t, err)
		return sightings[stacks[0].GetKey()].Busy
	}
	require.Empty(t, busy(), "a creation may hang, so the first request does not wait for it")
	require.ErrorContains(t, kind.Delete(t.Context(), stacks[0]), "CREATE_IN_PROGRESS")
	assert.Contains(t, busy(), "CREATE_IN_PROGRESS")
}

func TestAWorkerThatCannotSignInBlocksAStepAndFailsAnUndo(t *testing.T) {
	d := begin(t, `clusters: {shop: {}}`, frozen, eksShop, &pb.Options{})
	d.scan()
	require.NoError(t, d.ExpireCredentials())
	in := &pb.StepInput{Identity: d.identity, Options: d.options, Resources: d.of(aws.ProtectionKind)}
	_, err := d.worker("RestoreProtection").ExecuteActivity("RestoreProtection", in)
	require.ErrorContains(t, err, "expired")

	in.Slack = durationpb.New(0)
	value, err := d.worker("LiftProtection").ExecuteActivity("LiftProtection", in)
	require.NoError(t, err)
	report := &pb.StepReport{}
	require.NoError(t, value.Get(report))
	require.Len(t, report.GetBlockers(), 1)
	assert.Contains(t, report.GetBlockers()[0].GetMessage(), "expired")
	assert.Equal(t, in.GetResources()[0].GetKey(), report.GetBlockers()[0].GetResource())
	assert.Empty(t, report.GetGone())
}

func TestAnInstanceGetsBackTheProtectionsThatItHad(t *testing.T) {
	d := begin(t, `
clusters: {shop: {noStacks: true}}
resources:
  shop/both: {kind: instance, network: shop, protected: true, stopProtected: true, tags: &owned {kubernetes.io/cluster/shop: owned}}
  shop/one: {kind: instance, network: shop, stopProtected: true, tags: *owned}
  shop/spot: {kind: instance, network: shop, spot: true, tags: *owned}`, frozen, eksShop, &pb.Options{OverrideProtection: true})
	changed := func() []string { return d.JudgeAgainst(cloudsim.Expectation{}, cloudsim.Outcome{}).Changed }
	d.scan()
	reads := slices.DeleteFunc(d.Calls(), func(call cloudsim.Call) bool { return call.Action != "DescribeInstanceAttribute" })
	assert.Len(t, reads, 4, "a Spot instance can have neither, and is not asked about")
	d.ask(aws.ProtectionKind)
	require.Len(t, changed(), 2)
	for _, r := range d.of(aws.ProtectionKind) {
		require.NoError(t, d.kind(aws.ProtectionKind).Undo(t.Context(), r))
	}
	assert.Empty(t, changed())
}

func TestAnAddressInALocalZoneIsReleased(t *testing.T) {
	d := begin(t, `
clusters: {shop: {noStacks: true}}
resources: {edge: {kind: address, borderGroup: us-west-2-lax-1, tags: {kubernetes.io/cluster/shop: owned}}}`, instant, eksShop, &pb.Options{})
	d.scan()
	d.options.Include = []string{d.only(aws.ElasticIPKind).GetId()}
	d.scan()
	d.ask(aws.ElasticIPKind)
	d.scan()
	assert.True(t, plan.Gone(d.only(aws.ElasticIPKind)))
}

func TestALiveClustersProviderIsNoLeftoverUnderEitherOfItsURLs(t *testing.T) {
	d := begin(t, `
clusters:
  shop: {oidc: true, dualStack: true}
  blog: {oidc: true, dualStack: true, ageDays: 1}
earlier: [shop/control-plane]`, instant, eksShop, &pb.Options{})
	for _, label := range []string{"blog/oidc", "blog/oidc/dual-stack"} {
		d.Tag(label, "alpha.eksctl.io/cluster-name", "shop")
	}
	d.scan()
	assert.ElementsMatch(t, []string{d.Expand("${shop/oidc}"), d.Expand("${shop/oidc/dual-stack}")}, d.doomed(aws.OIDCProviderKind))
}

func TestTheControllersRecordProvesOnlyACertificateThatItCouldHaveNamed(t *testing.T) {
	d := begin(t, `
google:
  clusters:
    shop: {exposed: {site: {kind: ingress, managedCertificate: true}}}
    shop-2: {exposed: {site: {kind: ingress}}}`, frozen, gkeShop, &pb.Options{})
	d.scan()
	require.Len(t, d.doomed(gcp.CertificateKind), 2)
	entry := fmt.Sprintf(`{"Value": {"SslCertificateName": %q}}`, path.Base(d.Expand("${shop-2/balancers/site/certificate}")))
	require.NoError(t, d.inside("configmaps.v1.", "kube-system").
		merge(t.Context(), "managed-certificate-config", fmt.Sprintf(`{"data": {"1": %q, "2": "no JSON"}}`, entry)))
	clear(d.record)
	d.scan()
	assert.Len(t, d.doomed(gcp.CertificateKind), 1)
}

// A drain that could not get in would wait out its time, and the pods would then die with their nodes.
func TestAStepOutlivesAFailedFirstLook(t *testing.T) {
	for _, test := range []struct {
		cloud, kind string
		target      *pb.Target
	}{
		{`clusters: {shop: {groups: {workers: {}}, workloads: {web: {}}}}`, kube.DrainKind, eksShop},
		{`google: {clusters: {shop: {workloads: {web: {}}}}}`, kube.DrainKind, gkeShop},
		{`google: {clusters: {shop: {policyController: {}}}}`, fleet.NamespaceKind, ofAllMembers(plan.PolicyController)},
	} {
		t.Run(plan.Describe(test.target), func(t *testing.T) {
			d := begin(t, test.cloud, frozen, test.target, &pb.Options{})
			d.scan()
			kind := d.kind(test.kind)
			failed, fail := context.WithCancel(t.Context())
			fail()
			_, err := kind.Observe(failed, d.of(test.kind))
			require.Error(t, err)
			sightings, err := kind.Observe(t.Context(), d.of(test.kind))
			require.NoError(t, err)
			assert.Len(t, sightings, 1)
		})
	}
}

func TestAPartMadeAgainInTheClustersLastMomentIsNotPassedOver(t *testing.T) {
	d := begin(t, "google: {clusters: {shop: {exposed: {search: {kind: neg, negName: search-backends, undescribed: true}}}}}", instant, gkeShop, &pb.Options{})
	d.scan()
	// Its Service lives, so the controller makes it again, and the record that proves that goes with the cluster.
	d.ask(gcp.EndpointGroupKind)
	d.ask(gcp.ClusterKind)
	blockers, _ := d.scan()
	assert.Contains(t, blockers, "search-backends")
}
