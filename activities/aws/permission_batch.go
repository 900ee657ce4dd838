package aws

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
)

const (
	// IAM tries every action on every resource, so an answer grows with the square of this.
	needsPerCall = 10
	// A batch serves several scans, so no one's cancellation ends it.
	batchTimeout = 2 * time.Minute
	// A plan goes on without the answer, so it does not wait long for an IAM that is down.
	simulationAttempts = 2
)

// permissionBatches joins the needs of all an account's scans into few calls of IAM's simulator.
type permissionBatches struct {
	mu      sync.Mutex
	waiting []*question
	asking  bool
}

type question struct {
	need
	principal string
	allowed   chan bool
}

// lacking returns the actions that IAM clearly refuses. A batch is believed
// only when it allows: IAM rejects some mixes of actions, so the rest are asked singly.
func (a *Account) lacking(ctx context.Context, principal string, needs []need) ([]string, error) {
	var doubtful []need
	for _, q := range a.permissions.ask(ctx, a, principal, needs) {
		select {
		case allowed := <-q.allowed:
			if !allowed {
				doubtful = append(doubtful, q.need)
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return each(ctx, doubtful, func(ctx context.Context, n need) ([]string, error) {
		results, err := a.simulate(ctx, principal, n)
		if slices.ContainsFunc(results, refuses) {
			return []string{n.action}, err
		}
		return nil, err
	})
}

// refuses is false if a condition on something that was not given, such as a tag, leaves the answer open.
func refuses(result iamtypes.EvaluationResult) bool {
	open := len(result.MissingContextValues) > 0 ||
		slices.ContainsFunc(result.ResourceSpecificResults, func(r iamtypes.ResourceSpecificResult) bool { return len(r.MissingContextValues) > 0 })
	return result.EvalDecision != iamtypes.PolicyEvaluationDecisionTypeAllowed && !open
}

func (b *permissionBatches) ask(ctx context.Context, a *Account, principal string, needs []need) []*question {
	questions := mapped(needs, func(n need) *question { return &question{n, principal, make(chan bool, 1)} })
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting = append(b.waiting, questions...); !b.asking {
		b.asking = true
		go func() {
			for round := b.take(); len(round) > 0; round = b.take() {
				a.answer(context.WithoutCancel(ctx), round)
			}
		}()
	}
	return questions
}

func (b *permissionBatches) take() (round []*question) {
	b.mu.Lock()
	defer b.mu.Unlock()
	round, b.waiting, b.asking = b.waiting, nil, len(b.waiting) > 0
	return round
}

func (a *Account) answer(ctx context.Context, round []*question) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	// Sorted, a batch has few different actions.
	slices.SortStableFunc(round, func(x, y *question) int {
		return cmp.Or(strings.Compare(x.principal, y.principal), strings.Compare(x.action, y.action))
	})
	var calls sync.WaitGroup
	for batch := range slices.Chunk(round, needsPerCall) {
		calls.Go(func() {
			// After an error nothing is allowed, and each is asked again.
			results, _ := a.simulate(ctx, batch[0].principal, mapped(batch, func(q *question) need { return q.need })...)
			for _, q := range batch {
				q.allowed <- q.principal == batch[0].principal && slices.ContainsFunc(results, q.allowedBy)
			}
		})
	}
	calls.Wait()
}

// allowedBy reads only the verdict on this very resource. The action's own is of all the batch's together.
func (n need) allowedBy(result iamtypes.EvaluationResult) bool {
	return str(result.EvalActionName) == n.action && slices.ContainsFunc(result.ResourceSpecificResults, func(r iamtypes.ResourceSpecificResult) bool {
		return str(r.EvalResourceName) == n.resource && r.EvalResourceDecision == iamtypes.PolicyEvaluationDecisionTypeAllowed
	})
}

func (a *Account) simulate(ctx context.Context, principal string, needs ...need) ([]iamtypes.EvaluationResult, error) {
	in := &iam.SimulatePrincipalPolicyInput{
		PolicySourceArn: &principal,
		ActionNames:     nonEmpty(mapped(needs, func(n need) string { return n.action })),
		ResourceArns:    nonEmpty(mapped(needs, func(n need) string { return n.resource })),
		// Most organisations have a policy that denies whatever is outside their regions.
		ContextEntries: []iamtypes.ContextEntry{{
			ContextKeyName: new("aws:RequestedRegion"), ContextKeyType: iamtypes.ContextKeyTypeEnumString, ContextKeyValues: []string{a.Region},
		}},
	}
	return all(ctx, iam.NewSimulatePrincipalPolicyPaginator(a.iam, in),
		func(page *iam.SimulatePrincipalPolicyOutput) []iamtypes.EvaluationResult {
			return page.EvaluationResults
		}, func(o *iam.Options) { o.Retryer = newRetryer(simulationAttempts) })
}
