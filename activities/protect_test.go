package activities_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/aws"
	"github.com/decom-project/decom/activities/eks"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/internal/cloudsim"
)

// A drain or a snapshot can put minutes or hours between the last scan and a delete.
func TestATagThatIsNewerThanThePlanStopsTheDelete(t *testing.T) {
	d := begin(t, `
clusters:
  shop: {endpoint: refuse, oidc: true, logging: true, groups: {workers: {}, legacy: {selfManaged: true}}, fargate: [jobs], capabilities: {compose: KRO}}
resources:
  shop/classic: {kind: classicBalancer, network: shop, tags: &owned {kubernetes.io/cluster/shop: owned}}
  shop/balancer: {kind: networkBalancer, network: shop, tags: *owned}
  shop/targets: {kind: targetGroup, network: shop, tags: *owned}
  shop/template: {kind: launchTemplate, tags: *owned}
  shop/key: {kind: keyPair, tags: *owned}
  shop/volume: {kind: volume, tags: *owned}
  shop/leak: {kind: cniInterface, network: shop, groups: [shop/control-plane/group]}
  shop/guardduty: {kind: guardDuty, network: shop}
  shop/profile: {kind: instanceProfile, name: shop_1842, tags: {kubernetes.io/cluster/shop: owned, topology.kubernetes.io/region: us-west-2}}`,
		frozen, eksShop, &pb.Options{Data: pb.Data_DATA_DELETE_ALL})
	d.scan()
	for _, r := range d.Resources() {
		// The cluster's own tag would stop every step.
		if r.Label != "shop/control-plane" {
			d.Tag(r.Label, activities.ProtectTag, "true")
		}
	}
	untagged := []string{aws.ControlPlaneKind, aws.ProtectionKind, aws.RoleAttachmentKind}
	var tried []string
	for _, kind := range eks.Catalogue() {
		resources := d.of(kind.Name)
		if kind.Activity == "" || len(resources) == 0 || slices.Contains(untagged, kind.Name) {
			continue
		}
		// The others are attached to something, and only waited for.
		if kind.Name == aws.NetworkInterfaceKind {
			resources = slices.DeleteFunc(resources, func(r *pb.Resource) bool { return r.GetId() != d.Expand("${shop/leak}") })
		}
		in := &pb.StepInput{Identity: d.identity, Options: d.options, Resources: resources[:1], Slack: durationpb.New(0)}
		value, err := d.worker(kind.Activity).ExecuteActivity(kind.Activity, in)
		require.NoError(t, err)
		report := &pb.StepReport{}
		require.NoError(t, value.Get(report))
		require.Len(t, report.GetBlockers(), 1, kind.Name)
		assert.Contains(t, report.GetBlockers()[0].GetMessage(), activities.ProtectTag, kind.Name)
		tried = append(tried, kind.Name)
	}
	assert.GreaterOrEqual(t, len(tried), 25, tried)
	assert.True(t, d.JudgeAgainst(cloudsim.Expectation{Untouched: true}, cloudsim.Outcome{}).Passed())
}
