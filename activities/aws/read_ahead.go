package aws

import (
	"context"

	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// readAhead begins the reads that other kinds will make of a stack and its roles.
// Each has a rate limit of its own, which would lie idle until every stack had been judged.
// It decides nothing: each answer, or error, waits for the kind that asks for it.
func (s *Scope) readAhead(ctx context.Context, stack *stack) {
	// A crowd uses its rate limits up anyway.
	if activities.Crowded(ctx) || !s.madeByEksctl(stack.Stack) {
		return
	}
	subject := newStack(stack.Stack).resource
	go func() { _, _ = s.scannedSetting(ctx, subject) }()
	for _, m := range stack.members {
		if m.kind != roleType || !m.live() {
			continue
		}
		go func() {
			if role, _ := s.scannedRole(ctx, m.id); role != nil {
				_, _ = s.scannedProfiles(ctx, m.id)
				_, _ = s.scannedPolicies(ctx, m.id)
			}
		}()
	}
}

func (s *Scope) scannedSetting(ctx context.Context, subject *pb.Resource) (setting, error) {
	return s.settings.Get(subject.GetKey(), func() (setting, error) { return s.protections()[subject.GetKind()].read(ctx, subject) })
}

func (s *Scope) scannedRole(ctx context.Context, name string) (*iamtypes.Role, error) {
	return s.roles.Get(name, func() (*iamtypes.Role, error) { return s.getRole(ctx, name) })
}

func (s *Scope) scannedProfiles(ctx context.Context, role string) ([]string, error) {
	return s.roleProfiles.Get(role, func() ([]string, error) { return s.profilesWith(ctx, role) })
}

func (s *Scope) scannedPolicies(ctx context.Context, role string) ([]attachment, error) {
	return s.rolePolicies.Get(role, func() ([]attachment, error) { return s.policiesOf(ctx, role) })
}
