package aws

import (
	"cmp"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/stretchr/testify/assert"
)

func TestCallsShareABucketWhereAWSMakesThem(t *testing.T) {
	type call struct{ account, region, service, operation string }
	// Each of the two is made 50 times. So a shared bucket of 20, refilled at 5 a second, takes 16 s, and one each 6 s.
	for name, test := range map[string]struct {
		calls   []call
		seconds float64
	}{
		"a generation's reads":    {[]call{{service: elbv2.ServiceID, operation: "DescribeTags"}, {service: elbv2.ServiceID, operation: "DescribeTargetGroups"}}, 16},
		"a generation's changes":  {[]call{{service: elbv2.ServiceID, operation: "DeleteLoadBalancer"}, {service: elbv2.ServiceID, operation: "DeleteTargetGroup"}}, 60},
		"the two generations":     {[]call{{service: elbv2.ServiceID, operation: "DescribeTags"}, {service: elb.ServiceID, operation: "DescribeTags"}}, 6},
		"balancers of two places": {[]call{{service: elb.ServiceID, operation: "DescribeTags"}, {region: "eu-west-1", service: elb.ServiceID, operation: "DescribeTags"}}, 6},
		"all of Route 53":         {[]call{{service: route53.ServiceID, operation: "ListHostedZones"}, {region: "eu-west-1", service: route53.ServiceID, operation: "ListResourceRecordSets"}}, 16},
		"IAM from two regions":    {[]call{{service: iam.ServiceID, operation: "GetRole"}, {region: "eu-west-1", service: iam.ServiceID, operation: "GetRole"}}, 16},
		"IAM of two accounts":     {[]call{{service: iam.ServiceID, operation: "GetRole"}, {account: "2", service: iam.ServiceID, operation: "GetRole"}}, 6},
		"two of EC2's changes":    {[]call{{service: ec2.ServiceID, operation: "DeleteVolume"}, {service: ec2.ServiceID, operation: "DeleteSubnet"}}, 10},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var l limiters
				var calls sync.WaitGroup
				began := time.Now()
				for _, c := range test.calls {
					buckets := bucketsFor(cmp.Or(c.account, "1"), cmp.Or(c.region, "us-west-2"), c.service, c.operation)
					for range 50 {
						calls.Go(func() { assert.NoError(t, l.pace(t.Context(), buckets, func() error { return nil })) })
					}
				}
				calls.Wait()
				assert.InDelta(t, test.seconds, time.Since(began).Seconds(), 0.01)
			})
		})
	}
}
