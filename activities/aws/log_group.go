package aws

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	logstypes "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/price"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// LogGroupKind is a CloudWatch log group.
const LogGroupKind = "log-group"

var insightsGroups = []string{"application", "dataplane", "host", "performance", "prometheus"}

// LogGroups is the kind for the groups that AWS writes a cluster's logs to. They are data.
func (s *Scope) LogGroups() activities.Kind {
	return activities.Kind{
		Name: LogGroupKind, Activity: "DeleteLogGroup", Typical: 15 * time.Second,
		// The delete is instant, so a retry can be quick.
		Policy: activities.Retry(time.Second, 10*time.Second, 10),
		// It waits only for throttling.
		Patience: 15 * time.Minute,
		// EKS makes the group again for a control plane's last lines.
		Linger: 15 * time.Second,
		Needs: func(r *pb.Resource) ([]string, string) {
			return []string{"logs:DeleteLogGroup"}, s.logGroupARN(r.GetId())
		},
		Find: s.findLogGroups,
		Observe: observeEach(func(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
			if group, err := s.lookUpLogGroup(ctx, r); group == nil {
				return nil, err
			}
			return &activities.Sighting{}, nil
		}),
		Delete: func(ctx context.Context, r *pb.Resource) error {
			if err := checkUnprotected(ctx, r, s.describeLogTags); err != nil {
				return err
			}
			// The name is all that the group has, and a namesake writes to it too.
			if named, err := s.lookUpCluster(ctx); named.namesake != nil || err != nil {
				return cmp.Or[error](err, activities.HeldBy(s.cluster, "a new cluster has taken the name %s, and writes to it", s.cluster))
			}
			_, err := s.logs.DeleteLogGroup(ctx, &cloudwatchlogs.DeleteLogGroupInput{LogGroupName: &r.Id})
			return err
		},
	}
}

func (s *Scope) logGroupARN(name string) string {
	return fmt.Sprintf("arn:%s:logs:%s:%s:log-group:%s", s.Partition, s.Region, s.ID, name)
}

func (s *Scope) describeLogGroups(ctx context.Context, prefix string) ([]logstypes.LogGroup, error) {
	return all(ctx, cloudwatchlogs.NewDescribeLogGroupsPaginator(s.logs, &cloudwatchlogs.DescribeLogGroupsInput{LogGroupNamePrefix: &prefix}),
		func(page *cloudwatchlogs.DescribeLogGroupsOutput) []logstypes.LogGroup { return page.LogGroups })
}

func (s *Scope) describeLogTags(ctx context.Context, names []string) (map[string]tags, error) {
	read := map[string]tags{}
	for _, name := range names {
		out, err := s.logs.ListTagsForResource(ctx, &cloudwatchlogs.ListTagsForResourceInput{ResourceArn: new(s.logGroupARN(name))})
		if err != nil {
			return nil, err
		}
		read[name] = out.Tags
	}
	return read, nil
}

func (s *Scope) lookUpLogGroup(ctx context.Context, r *pb.Resource) (*logstypes.LogGroup, error) {
	groups, err := s.describeLogGroups(ctx, r.GetId())
	if i := slices.IndexFunc(groups, func(group logstypes.LogGroup) bool { return str(group.LogGroupName) == r.GetId() }); i >= 0 {
		return &groups[i], nil
	}
	return nil, err
}

func (s *Scope) findLogGroups(ctx context.Context, _ *activities.Scan) ([]*pb.Resource, error) {
	named, err := s.namedCluster(ctx)
	if err != nil {
		return nil, err
	}
	controlPlane, insights := "/aws/eks/"+s.cluster+"/cluster", "/aws/containerinsights/"+s.cluster+"/"
	groups, err := each(ctx, []string{"/aws/eks/" + s.cluster + "/", insights}, s.describeLogGroups)
	if err != nil {
		return nil, err
	}
	return each(ctx, groups, func(ctx context.Context, group logstypes.LogGroup) ([]*pb.Resource, error) {
		r := activities.NewResource(LogGroupKind, str(group.LogGroupName), "")
		r.Claim.Data, r.Claim.Expendable = true, s.options.GetData() >= pb.Data_DATA_DELETE
		created := time.UnixMilli(sdk.ToInt64(group.CreationTime))
		r.CreatedAt, r.MonthlyUsd = timestamp(&created), price.Logs*float64(sdk.ToInt64(group.StoredBytes))/(1<<30)
		var t tags
		if r.GetClaim().GetExpendable() || plan.Included(s.options, r.GetId()) {
			read, err := s.describeLogTags(ctx, []string{r.GetId()})
			if err != nil {
				return nil, unlessGone(err)
			}
			t = read[r.GetId()]
		}
		_, rival := s.marks(t)
		stream, ofInsights := strings.CutPrefix(r.GetId(), insights)
		switch {
		case r.GetId() != controlPlane && (!ofInsights || !slices.Contains(insightsGroups, stream)):
			r.Description = "named after the cluster, but not one that AWS writes to"
		case rival != "":
			r.Description = "tagged " + rival
		case named.namesake != nil:
			r.Description = "a new cluster of that name writes to it"
		case created.Before(s.since().Add(-creationSlack)):
			r.Description = "older than the cluster, so it may have an earlier one's logs"
		default:
			r.Evidence, r.Claim.Unanchored = serviceSays("AWS writes the cluster's logs to it"), s.pin(pinSince) == ""
		}
		s.honourProtectTag(r, t)
		return []*pb.Resource{r}, nil
	})
}

func (s *Scope) logGroupProtection() protection {
	return protection{
		action: "logs:PutLogGroupDeletionProtection",
		read: func(ctx context.Context, r *pb.Resource) (setting, error) {
			group, err := s.lookUpLogGroup(ctx, r)
			if group == nil || !sdk.ToBool(group.DeletionProtectionEnabled) {
				return setting{}, err
			}
			return setting{name: "deletion protection", value: "true"}, nil
		},
		write: func(ctx context.Context, r *pb.Resource, value string) error {
			_, err := s.logs.PutLogGroupDeletionProtection(ctx, &cloudwatchlogs.PutLogGroupDeletionProtectionInput{
				LogGroupIdentifier: &r.Id, DeletionProtectionEnabled: new(value != ""),
			})
			return err
		},
	}
}
