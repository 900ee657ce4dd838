package aws

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"golang.org/x/mod/semver"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// StackKind is a CloudFormation stack.
const StackKind = "stack"

// factOnlyIAM is set on a stack that has only roles and policies, such as a service account's.
const factOnlyIAM = "only-iam"

// From this release on, eksctl protects every stack that it makes.
const eksctlProtectsSince = "v0.218.0"

// Stacks is the kind for the stacks that eksctl made, and those in their way.
func (s *Scope) Stacks() activities.Kind {
	return activities.Kind{
		Name: StackKind, Activity: "DeleteStack", Typical: 10 * time.Second, Rescan: true,
		// It outlives several workers if it must: a retry only rejoins the wait.
		Policy: activities.Retry(time.Second, 30*time.Second, 20),
		// A stack may wait out a control plane, and then retry a held VPC for 17 minutes.
		Patience: 90 * time.Minute,
		Needs:    s.needs("", "cloudformation:DeleteStack"),
		Find:     s.findStacks, Observe: observeEach(s.observeStack), Delete: s.deleteStack,
		LeavesNothing: func(r *pb.Resource) bool { return activities.Fact(r, factOnlyIAM) != "" },
	}
}

func (s *Scope) findStacks(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
	set, err := s.stacks(ctx, scan)
	if err != nil {
		return nil, err
	}
	listing, err := s.stackListing(ctx)
	if err != nil {
		return nil, err
	}
	found := mapped(set.stacks, func(stack *stack) *pb.Resource { return stack.resource })
	// resourceOf adds a stack that is someone else's.
	resourceOf := func(nameOrID string) *pb.Resource {
		if i := slices.IndexFunc(found, func(r *pb.Resource) bool { return r.GetName() == nameOrID || r.GetId() == nameOrID }); i >= 0 {
			return found[i]
		}
		described := cfntypes.Stack{StackId: &nameOrID, StackName: &nameOrID}
		if i := slices.IndexFunc(listing, func(l cfntypes.Stack) bool { return str(l.StackName) == nameOrID || str(l.StackId) == nameOrID }); i >= 0 {
			described = listing[i]
		}
		found = append(found, newStack(described).resource)
		return found[len(found)-1]
	}

	owned := slices.DeleteFunc(slices.Clone(set.stacks), func(stack *stack) bool { return !plan.Owned(stack.resource) })
	imports, err := each(ctx, owned, func(ctx context.Context, stack *stack) ([]stackImport, error) {
		return s.importsIn(ctx, scan, stack.Stack)
	})
	if err != nil {
		return nil, err
	}
	for _, i := range imports {
		importer := resourceOf(i.importer)
		if key := plan.Key(StackKind, i.exporter); !slices.Contains(importer.GetClaim().GetHolds(), key) {
			hold(importer, StackKind, i.exporter)
			importer.Description = join(importer.GetDescription(), "imports "+i.export)
		}
	}

	container, err := s.foreignContainer(ctx, set)
	if container != "" {
		r := resourceOf(container)
		r.Description = join(r.GetDescription(), "contains the cluster, and is not one that eksctl made for it")
		r.Claim.Blocker = containerBlocker(r.GetName(), plan.Describe(s.identity.GetTarget()))
	}
	for _, described := range listing {
		if slices.Contains(s.options.GetKeep(), str(described.StackName)) || slices.Contains(s.options.GetKeep(), str(described.StackId)) {
			resourceOf(str(described.StackId))
		}
	}
	return found, err
}

func containerBlocker(stack, what string) *pb.Blocker {
	return &pb.Blocker{
		Holder:          stack,
		Message:         fmt.Sprintf("stack %s contains %s, and is not one that eksctl made for this cluster", stack, what),
		Remedy:          "delete it with the tool that made it, or with --include " + stack + " delete the whole stack, or keep the stack and the rest of it",
		Flags:           []string{"--keep", stack},
		StopsEverything: true,
	}
}

// foreignContainer returns the id of a stack that is not the cluster's own and
// has the target as a member. CDK's clusters are custom resources with no tag
// that names their stack, so it asks by physical id.
func (s *Scope) foreignContainer(ctx context.Context, set *stackSet) (string, error) {
	named, err := s.namedCluster(ctx)
	if named.ours == nil {
		return "", err
	}
	target := memberID{controlPlaneType, s.cluster}
	if !s.wholeCluster() {
		target = memberID{nodeGroupType, s.cluster + "/" + s.nodeGroup}
	}
	if _, own := set.members[target]; own {
		return "", nil
	}
	listing, err := s.stackListing(ctx)
	if err != nil {
		return "", err
	}
	// Stacks with the cluster's tag have been read, and judged by more than a name.
	others := slices.DeleteFunc(mapped(listing, func(l cfntypes.Stack) string { return str(l.StackId) }), func(id string) bool {
		return slices.ContainsFunc(set.stacks, func(read *stack) bool {
			return read.resource.GetId() == id && (plan.Owned(read.resource) || s.madeByEksctl(read.Stack))
		})
	})
	if tagged := named.ours.Tags[stackIDTag]; s.wholeCluster() && slices.Contains(others, tagged) {
		return tagged, nil
	}
	if len(others) == 0 {
		return "", nil
	}
	out, err := s.cloudformation.DescribeStackResources(ctx, &cloudformation.DescribeStackResourcesInput{PhysicalResourceId: &target.id})
	if err != nil || len(out.StackResources) == 0 {
		return "", unlessGone(err)
	}
	for _, m := range out.StackResources {
		if s.standsFor(target, memberID{str(m.ResourceType), str(m.PhysicalResourceId)}) && slices.Contains(others, str(m.StackId)) &&
			m.ResourceStatus != cfntypes.ResourceStatusDeleteComplete {
			return str(m.StackId), nil
		}
	}
	// AWS answers with one stack only, and this one merely has something of the same name.
	members, err := each(ctx, others, s.listMembers)
	for _, m := range members {
		if m.live() && s.standsFor(target, m.memberID) {
			return m.stack, nil
		}
	}
	return "", err
}

func (s *Scope) standsFor(target, m memberID) bool {
	return m.id == target.id && (m.kind == target.kind || strings.HasPrefix(m.kind, "Custom::") || m.kind == "AWS::CloudFormation::CustomResource")
}

type stackImport struct{ exporter, export, importer string }

func (s *Scope) importsOf(ctx context.Context, stack cfntypes.Stack) ([]stackImport, error) {
	exports := nonEmpty(mapped(stack.Outputs, func(o cfntypes.Output) string { return str(o.ExportName) }))
	return each(ctx, exports, func(ctx context.Context, export string) ([]stackImport, error) {
		importers, err := all(ctx, cloudformation.NewListImportsPaginator(s.cloudformation, &cloudformation.ListImportsInput{ExportName: &export}),
			func(page *cloudformation.ListImportsOutput) []string { return page.Imports })
		return mapped(importers, func(importer string) stackImport { return stackImport{str(stack.StackId), export, importer} }), unlessGone(err)
	})
}

// describeStack goes by id, which no later stack of the same name can have. It
// returns nil for a stack that is gone.
func (s *Scope) describeStack(ctx context.Context, id string) (*cfntypes.Stack, error) {
	out, err := s.cloudformation.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &id})
	if err != nil || len(out.Stacks) == 0 || out.Stacks[0].StackStatus == cfntypes.StackStatusDeleteComplete {
		return nil, unlessGone(err)
	}
	return &out.Stacks[0], nil
}

func (s *Scope) observeStack(ctx context.Context, r *pb.Resource) (*activities.Sighting, error) {
	deleting := &activities.Sighting{Busy: "CloudFormation to delete its members"}
	if s.stillDeleting(ctx, r.GetId()) {
		return deleting, nil
	}
	stack, err := s.describeStack(ctx, r.GetId())
	s.stackPolls.note(r.GetId(), stack != nil && stack.StackStatus == cfntypes.StackStatusDeleteInProgress)
	s.observed.Store(r.GetId(), stack)
	if stack == nil {
		return nil, err
	}
	switch status := stack.StackStatus; status {
	case cfntypes.StackStatusDeleteInProgress:
		return deleting, nil
	case cfntypes.StackStatusDeleteFailed:
		members, err := s.listMembers(ctx, r.GetId())
		failure := "CloudFormation gave up: " + str(stack.StackStatusReason)
		for _, m := range members {
			if m.status == cfntypes.ResourceStatusDeleteFailed {
				failure = join(failure, m.id+": "+m.reason)
			}
		}
		return &activities.Sighting{Failure: failure, Protected: activities.Protected(stackTags(*stack))}, err
	case cfntypes.StackStatusCreateInProgress, cfntypes.StackStatusReviewInProgress:
		// A creation can hang for hours and a review never ends, so these are waited for only if CloudFormation insists.
		if refused, _ := s.refusedIn.Load(r.GetId()); refused == status {
			return &activities.Sighting{Busy: "the end of its " + string(status)}, nil
		}
	default:
		if strings.HasSuffix(string(status), "_IN_PROGRESS") {
			return &activities.Sighting{Busy: "the end of its " + string(status)}, nil
		}
	}
	return new(sighted(stackTags(*stack))), nil
}

// justObserved lets the look that precedes each delete stand in for a read, once.
func (s *Scope) justObserved(ctx context.Context, id string) (*cfntypes.Stack, error) {
	observed, _ := s.observed.LoadAndDelete(id)
	if stack, _ := observed.(*cfntypes.Stack); stack != nil {
		return stack, nil
	}
	return s.describeStack(ctx, id)
}

func (s *Scope) deleteStack(ctx context.Context, r *pb.Resource) error {
	stack, err := s.justObserved(ctx, r.GetId())
	if stack == nil {
		return err
	}
	// With an export in use, CloudFormation accepts the delete and quietly does nothing.
	imports, err := s.importsOf(ctx, *stack)
	if err != nil {
		return err
	}
	if len(imports) > 0 {
		return activities.HeldBy(imports[0].importer, "stack %s imports %s", imports[0].importer, imports[0].export)
	}
	if sdk.ToBool(stack.EnableTerminationProtection) {
		return activities.HeldBy("its termination protection", "its termination protection is on")
	}
	members, _, err := s.readStack(ctx, r.GetId())
	if err != nil {
		return err
	}
	if err := s.checkMembers(ctx, slices.DeleteFunc(members, func(m member) bool { return !m.live() || m.retained })); err != nil {
		return err
	}
	_, err = s.cloudformation.DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: stack.StackId})
	s.stackPolls.note(r.GetId(), err == nil)
	if err != nil && strings.Contains(err.Error(), string(stack.StackStatus)) {
		s.refusedIn.Store(r.GetId(), stack.StackStatus)
	}
	return err
}

// checkMembers makes sure, at the last moment, that a stack will take only what
// the plan showed, and that nothing will stop it halfway.
func (s *Scope) checkMembers(ctx context.Context, members []member) error {
	for _, m := range members {
		var err error
		switch {
		case s.mayHoldData(m.memberID) && !plan.Included(s.options, m.id):
			err = activities.HeldBy(m.id, "its member %s (%s) may hold data", m.id, m.kind)
		case m.kind == vpcType:
			err = s.checkVPCIsEmpty(ctx, m.id, members...)
		case m.kind == controlPlaneType && m.id == s.cluster:
			_, err = s.checkControlPlaneIsFree(ctx)
		}
		if err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(members, member.inEKS) {
		return nil
	}
	// CloudFormation deletes these by name, whoever has the name now.
	named, err := s.lookUpCluster(ctx)
	if err != nil {
		return err
	}
	if named.namesake != nil {
		return activities.HeldBy(s.cluster, "a new cluster has taken the name %s, and the stack would delete parts of it", s.cluster)
	}
	for _, m := range members {
		if name, ours := strings.CutPrefix(m.id, s.cluster+"/"); ours && m.kind == nodeGroupType {
			if err := s.checkNodeGroupIsSettled(ctx, name); err != nil {
				return err
			}
		}
	}
	return s.awaitUpdates(ctx, named.ours)
}

func (s *Scope) stackProtection() protection {
	return protection{
		action: "cloudformation:UpdateTerminationProtection",
		read: func(ctx context.Context, r *pb.Resource) (setting, error) {
			if activities.Fact(r, factLeaving) != "" {
				return setting{}, nil
			}
			// A listing leaves the flag out.
			stack, err := s.describeStack(ctx, r.GetId())
			if stack == nil || !sdk.ToBool(stack.EnableTerminationProtection) {
				return setting{}, err
			}
			// eksctl's own builds have suffixes such as -dev, which would sort before the release.
			version, _, _ := strings.Cut(stackTags(*stack)["alpha.eksctl.io/eksctl-version"], "-")
			automatic := s.madeByEksctl(*stack) && semver.Compare("v"+version, eksctlProtectsSince) >= 0
			return setting{name: "termination protection", value: "true", automatic: automatic}, nil
		},
		write: func(ctx context.Context, r *pb.Resource, value string) error {
			// Lifting follows a read, but by the time of an undo the stack may be past protecting.
			if value != "" {
				if stack, err := s.describeStack(ctx, r.GetId()); stack == nil || stack.StackStatus == cfntypes.StackStatusDeleteInProgress {
					return err
				}
			}
			_, err := s.cloudformation.UpdateTerminationProtection(ctx, &cloudformation.UpdateTerminationProtectionInput{
				StackName: &r.Id, EnableTerminationProtection: new(value != ""),
			})
			return err
		},
	}
}
