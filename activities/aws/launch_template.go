package aws

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// LaunchTemplateKind is a launch template outside any stack, such as Karpenter's.
const LaunchTemplateKind = "launch-template"

const launchTemplateType = "AWS::EC2::LaunchTemplate"

// LaunchTemplates is the kind for launch templates.
func (s *Scope) LaunchTemplates() activities.Kind {
	return activities.Kind{
		Name: LaunchTemplateKind, Activity: "DeleteLaunchTemplate", Typical: time.Second,
		// The delete is instant, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// It waits only for throttling.
		Patience: 15 * time.Minute,
		Needs:    s.needs("launch-template", "ec2:DeleteLaunchTemplate"),
		Find:     s.findLaunchTemplates,
		Observe: func(ctx context.Context, resources []*pb.Resource) (activities.Sightings, error) {
			// There is no filter for ids.
			templates, err := anyOf(ctx, s.describeLaunchTemplates, by("launch-template-name", mapped(resources, (*pb.Resource).GetName)...))
			return present(LaunchTemplateKind, templates, func(v ec2types.LaunchTemplate) (*string, []ec2types.Tag) { return v.LaunchTemplateId, v.Tags }), err
		},
		Delete: func(ctx context.Context, r *pb.Resource) error {
			_, err := s.ec2.DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: &r.Id})
			return err
		},
	}
}

func (s *Scope) describeLaunchTemplates(ctx context.Context, filters []ec2types.Filter) ([]ec2types.LaunchTemplate, error) {
	in := &ec2.DescribeLaunchTemplatesInput{Filters: filters, IncludeManagedResources: new(true)}
	return all(ctx, ec2.NewDescribeLaunchTemplatesPaginator(s.ec2, in),
		func(page *ec2.DescribeLaunchTemplatesOutput) []ec2types.LaunchTemplate { return page.LaunchTemplates })
}

func (s *Scope) findLaunchTemplates(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	set, err := s.stacks(ctx, scan)
	if err != nil {
		return nil, err
	}
	templates, err := anyOf(ctx, s.describeLaunchTemplates, s.byMarksOrProtection(karpenterTag, autoModeTag)...)
	if err != nil {
		return nil, err
	}
	record, err := s.record(ctx)
	if err != nil {
		return nil, err
	}
	recorded, err := s.recordedTemplates(ctx, record)
	if err != nil {
		return nil, err
	}
	return judgeEach(ctx, s, scan, append(templates, recorded...), func(template ec2types.LaunchTemplate) (*pb.Resource, thing) {
		r := activities.NewResource(LaunchTemplateKind, str(template.LaunchTemplateId), str(template.LaunchTemplateName))
		if id := (memberID{launchTemplateType, r.GetId()}); set.members[id].live() {
			scan.GoesWith(memberKey(id), plan.Label(r), ec2Tags(template.Tags))
			return nil, thing{}
		}
		if managedByEKS(template.Operator) {
			r.Parent = s.ControlPlaneKey()
		}
		return r, thing{tags: ec2Tags(template.Tags), created: template.CreateTime}
	})
}
