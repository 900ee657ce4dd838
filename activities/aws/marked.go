package aws

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/decom-project/decom/activities"
)

var logGroupOfCluster = regexp.MustCompile(`^/aws/(?:eks|containerinsights)/([^/]+)/`)

// tagged is a resource as a search for cluster names sees it.
type tagged struct {
	id   string
	tags tags
}

// Marks lists everything in the region that has any cluster's name on it. It
// only finds names: what is whose is for the kinds to say.
func (a *Account) Marks(ctx context.Context) (marks []activities.Mark, unread []string) {
	s := NewScope(a, nil, nil)
	readers := map[string]func(context.Context) ([]activities.Mark, error){
		InstanceKind: s.instanceMarks, LogGroupKind: s.logGroupMarks,
		StackKind: marksIn(s.taggedStacks), AutoScalingGroupKind: marksIn(s.taggedGroups),
		LoadBalancerKind: marksIn(s.taggedBalancers), ClassicLoadBalancerKind: marksIn(s.taggedClassicBalancers),
		TargetGroupKind: marksIn(s.taggedTargetGroups), InstanceProfileKind: marksIn(s.taggedProfiles), OIDCProviderKind: marksIn(s.taggedProviders),
		VolumeKind:           ec2Marks(s.describeVolumes, func(v ec2types.Volume) (*string, []ec2types.Tag) { return v.VolumeId, v.Tags }),
		SnapshotKind:         ec2Marks(s.describeSnapshots, func(v ec2types.Snapshot) (*string, []ec2types.Tag) { return v.SnapshotId, v.Tags }),
		SecurityGroupKind:    ec2Marks(s.describeSecurityGroups, func(v ec2types.SecurityGroup) (*string, []ec2types.Tag) { return v.GroupId, v.Tags }),
		NetworkInterfaceKind: ec2Marks(s.describeInterfaces, func(v ec2types.NetworkInterface) (*string, []ec2types.Tag) { return v.NetworkInterfaceId, v.TagSet }),
		LaunchTemplateKind:   ec2Marks(s.describeLaunchTemplates, func(v ec2types.LaunchTemplate) (*string, []ec2types.Tag) { return v.LaunchTemplateId, v.Tags }),
		KeyPairKind:          ec2Marks(s.describeKeyPairs, func(v ec2types.KeyPairInfo) (*string, []ec2types.Tag) { return v.KeyPairId, v.Tags }),
	}
	var mu sync.Mutex
	var reading sync.WaitGroup
	for kind, read := range readers {
		reading.Go(func() {
			found, err := read(ctx)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				unread = append(unread, "cannot read "+kind+" resources: "+Classify(err).Message)
			}
			for _, mark := range found {
				mark.Kind, mark.Target = kind, a.target(mark.Cluster)
				marks = append(marks, mark)
			}
		})
	}
	reading.Wait()
	return marks, unread
}

// marks has one for each cluster that the tags name.
func (t tagged) marks() (marks []activities.Mark) {
	for _, key := range slices.Sorted(maps.Keys(t.tags)) {
		mark := activities.Mark{ID: t.id, Text: key + "=" + t.tags[key]}
		if slices.Contains(nameTags, key) || slices.Contains(eksctlClusterTags, key) {
			mark.Cluster = t.tags[key]
		}
		for _, prefix := range []string{clusterTagPrefix, providerTagPrefix} {
			if name, found := strings.CutPrefix(key, prefix); found {
				mark.Cluster, mark.Shared = name, t.tags[key] != "owned"
			}
		}
		if mark.Cluster != "" {
			marks = append(marks, mark)
		}
	}
	return marks
}

func marksIn(list func(context.Context) ([]tagged, error)) func(context.Context) ([]activities.Mark, error) {
	return func(ctx context.Context) ([]activities.Mark, error) {
		things, err := list(ctx)
		return slices.Concat(mapped(things, tagged.marks)...), err
	}
}

func ec2Marks[Item any](describe func(context.Context, []ec2types.Filter) ([]Item, error), read func(Item) (*string, []ec2types.Tag)) func(context.Context) ([]activities.Mark, error) {
	return marksIn(func(ctx context.Context) ([]tagged, error) {
		items, err := describe(ctx, nil)
		return mapped(items, func(item Item) tagged {
			id, list := read(item)
			return tagged{str(id), ec2Tags(list)}
		}), err
	})
}

func (s *Scope) instanceMarks(ctx context.Context) (marks []activities.Mark, err error) {
	instances, err := s.describeInstances(ctx, nil)
	for _, instance := range instances {
		for _, mark := range (tagged{str(instance.InstanceId), ec2Tags(instance.Tags)}).marks() {
			mark.AtWork = atWork(instance)
			marks = append(marks, mark)
		}
	}
	return marks, err
}

func (s *Scope) logGroupMarks(ctx context.Context) (marks []activities.Mark, err error) {
	groups, err := each(ctx, []string{"/aws/eks/", "/aws/containerinsights/"}, s.describeLogGroups)
	for _, group := range groups {
		if match := logGroupOfCluster.FindStringSubmatch(str(group.LogGroupName)); match != nil {
			marks = append(marks, activities.Mark{ID: str(group.LogGroupName), Cluster: match[1], Text: "its name"})
		}
	}
	return marks, err
}

func (s *Scope) taggedStacks(ctx context.Context) (things []tagged, err error) {
	stacks, err := s.stackListing(ctx)
	for _, stack := range stacks {
		things = append(things, tagged{str(stack.StackName), stackTags(stack)})
	}
	return things, err
}

func (s *Scope) taggedGroups(ctx context.Context) ([]tagged, error) {
	groups, err := s.describeGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{MaxRecords: new(int32(100))})
	return mapped(groups, func(group astypes.AutoScalingGroup) tagged {
		return tagged{str(group.AutoScalingGroupName), groupTags(group)}
	}), err
}

// withTags lists things whose tags take calls of their own.
func withTags[Item any](ctx context.Context, list func(context.Context) ([]Item, error), id func(Item) string,
	describe func(context.Context, []string) (map[string]tags, error),
) ([]tagged, error) {
	items, err := list(ctx)
	if err != nil {
		return nil, err
	}
	read, err := readTags(ctx, mapped(items, id), describe)
	return mapped(items, func(item Item) tagged { return tagged{id(item), read[id(item)]} }), err
}

func (s *Scope) taggedBalancers(ctx context.Context) ([]tagged, error) {
	return withTags(ctx, s.describeLoadBalancers, func(b elbv2types.LoadBalancer) string { return str(b.LoadBalancerArn) }, s.describeV2Tags)
}

func (s *Scope) taggedClassicBalancers(ctx context.Context) ([]tagged, error) {
	return withTags(ctx, s.describeClassicLoadBalancers, func(b elbtypes.LoadBalancerDescription) string { return str(b.LoadBalancerName) }, s.describeClassicTags)
}

func (s *Scope) taggedTargetGroups(ctx context.Context) ([]tagged, error) {
	return withTags(ctx, s.targetGroupListing, func(group elbv2types.TargetGroup) string { return str(group.TargetGroupArn) }, s.describeV2Tags)
}

func (s *Scope) taggedProfiles(ctx context.Context) ([]tagged, error) {
	profiles, err := s.listProfiles(ctx)
	if err != nil {
		return nil, err
	}
	return each(ctx, profiles, func(ctx context.Context, listed iamtypes.InstanceProfile) ([]tagged, error) {
		// Tags take a call for each profile. Karpenter names its own CLUSTER_NUMBER.
		if !strings.Contains(str(listed.InstanceProfileName), "_") {
			return nil, nil
		}
		out, err := s.iam.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: listed.InstanceProfileName})
		if err != nil || out.InstanceProfile == nil || iamTags(out.InstanceProfile.Tags)[regionTag] != s.Region {
			return nil, unlessGone(err)
		}
		return []tagged{{str(listed.InstanceProfileName), iamTags(out.InstanceProfile.Tags)}}, nil
	})
}

func (s *Scope) taggedProviders(ctx context.Context) ([]tagged, error) {
	listed, err := s.iam.ListOpenIDConnectProviders(ctx, nil)
	if err != nil {
		return nil, err
	}
	return each(ctx, listed.OpenIDConnectProviderList, func(ctx context.Context, provider iamtypes.OpenIDConnectProviderListEntry) ([]tagged, error) {
		if !s.ofRegionsEKS(str(provider.Arn)) {
			return nil, nil
		}
		out, err := s.iam.GetOpenIDConnectProvider(ctx, &iam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: provider.Arn})
		if err != nil {
			return nil, unlessGone(err)
		}
		return []tagged{{str(provider.Arn), iamTags(out.Tags)}}, nil
	})
}
