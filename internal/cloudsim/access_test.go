package cloudsim_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAccountsAndRegionsAreApart(t *testing.T) {
	h := playYAML(t, `
clusters: {shop: {oidc: true}}
principals: {outsider: {account: "444455556666"}}`, instant)
	providers := func(h *harness) int {
		return len(must(h.iam.ListOpenIDConnectProviders(t.Context(), &iam.ListOpenIDConnectProvidersInput{})).OpenIDConnectProviderList)
	}
	elsewhere, outsider := h.as("default", "eu-west-1"), h.as("outsider", "us-west-2")
	assert.Equal(t, "ResourceNotFoundException", code(elsewhere.describeCluster()))
	assert.Equal(t, "ResourceNotFoundException", code(outsider.describeCluster()))
	assert.Equal(t, 1, providers(elsewhere))
	assert.Equal(t, 0, providers(outsider))
	assert.Equal(t, "444455556666", *must(sts.NewFromConfig(outsider.config).GetCallerIdentity(t.Context(), nil)).Account)
	assert.Equal(t, "SignatureDoesNotMatch", code(h.as("default", "us-middle-9").describeCluster()))
}

func TestBadCredentials(t *testing.T) {
	h := play(t, "credentials-expire", instant)
	stranger := h.config.Copy()
	stranger.Credentials = credentials.NewStaticCredentialsProvider("UNKNOWN", "secret", "")
	assert.Equal(t, "InvalidClientTokenId", code(sts.NewFromConfig(stranger).GetCallerIdentity(t.Context(), nil)))
	assert.Equal(t, "AuthFailure", code(ec2.NewFromConfig(stranger).DescribeVpcs(t.Context(), nil)))

	must(h.eks.DeleteNodegroup(t.Context(), &eks.DeleteNodegroupInput{ClusterName: new("shop"), NodegroupName: new("workers")}))
	assert.Equal(t, "ExpiredTokenException", code(h.describeCluster()))
	require.NoError(t, h.Apply("renewed"))
	assert.Empty(t, code(h.as("default", "us-west-2").describeCluster()))
}

func TestDenialsAreEnforcedAndSimulated(t *testing.T) {
	h := play(t, "two-terminals", instant).as("blog", "us-west-2")
	arn := must(h.describeCluster()).Cluster.Arn
	assert.Equal(t, "AccessDeniedException", code(h.deleteCluster()))
	last := h.Calls()[1]
	assert.Equal(t, []string{"blog", "DeleteCluster", "shop/control-plane"}, []string{last.Principal, last.Action, last.Label})

	dryRun := func(label string) string {
		return code(h.ec2.DeleteSecurityGroup(t.Context(), &ec2.DeleteSecurityGroupInput{GroupId: h.id(label), DryRun: new(true)}))
	}
	assert.Equal(t, "UnauthorizedOperation", dryRun("shop/control-plane/group"))
	assert.Equal(t, "DryRunOperation", dryRun("blog/control-plane/group"))
	assert.False(t, h.Calls()[3].Mutating)

	results := must(h.iam.SimulatePrincipalPolicy(t.Context(), &iam.SimulatePrincipalPolicyInput{
		PolicySourceArn: new("arn:aws:iam::111122223333:role/blog"), ActionNames: []string{"eks:DeleteCluster"}, ResourceArns: []string{*arn},
	})).EvaluationResults
	assert.Equal(t, iamtypes.PolicyEvaluationDecisionTypeImplicitDeny, results[0].EvalDecision)
}

func TestEmptyBucketThrottles(t *testing.T) {
	h := playYAML(t, `api: {throttle: {burst: 1, refill: 1}}`, frozen)
	assert.Empty(t, code(h.cfn.ListStacks(t.Context(), nil)))
	assert.Equal(t, "Throttling", code(h.cfn.ListStacks(t.Context(), nil)))
	assert.Empty(t, code(h.ec2.DescribeVpcs(t.Context(), nil)))
	assert.Equal(t, "RequestLimitExceeded", code(h.ec2.DescribeVpcs(t.Context(), nil)))
}

func TestBalancersActionsShareABucket(t *testing.T) {
	h := playYAML(t, `{}`, frozen)
	balancers := elbv2.NewFromConfig(h.config)
	for range 40 {
		assert.Empty(t, code(balancers.DescribeLoadBalancers(t.Context(), nil)))
	}
	assert.Equal(t, "Throttling", code(balancers.DescribeTargetGroups(t.Context(), nil)))
	assert.Empty(t, code(elb.NewFromConfig(h.config).DescribeLoadBalancers(t.Context(), nil)), "each generation has its own")
}

func TestStaleReadIsNeverRepeated(t *testing.T) {
	h := playYAML(t, `{clusters: {shop: {noStacks: true}}, api: {staleReads: 1}}`, instant)
	list := func() []string { return must(h.eks.ListClusters(t.Context(), &eks.ListClustersInput{})).Clusters }
	assert.Equal(t, []string{"shop"}, list())
	must(h.deleteCluster())
	assert.Equal(t, []string{"shop"}, list())
	assert.Empty(t, list())
}
