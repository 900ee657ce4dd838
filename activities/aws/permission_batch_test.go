package aws

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// simulator is IAM's, with a policy that forbids every action on one resource.
type simulator struct {
	// refusesMixes rejects a call with several actions. lenient calls an action
	// allowed if it is on any resource, and terse gives no verdict for each.
	refusesMixes, lenient, terse bool
	calls                        atomic.Int32
}

const forbidden = "arn:aws:ec2:::vpc/production"

func (s *simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.calls.Add(1)
	list := func(name string) (values []string) {
		for i := 1; r.FormValue(fmt.Sprint(name, ".member.", i)) != ""; i++ {
			values = append(values, r.FormValue(fmt.Sprint(name, ".member.", i)))
		}
		return values
	}
	actions, resources := list("ActionNames"), list("ResourceArns")
	if s.refusesMixes && len(actions) > 1 {
		http.Error(w, "<ErrorResponse><Error><Code>InvalidInput</Code></Error></ErrorResponse>", http.StatusBadRequest)
		return
	}
	var results, specific strings.Builder
	overall := "allowed"
	for _, resource := range resources {
		decision := "allowed"
		if resource == forbidden {
			if decision = "explicitDeny"; !s.lenient || len(resources) == 1 {
				overall = decision
			}
		}
		if !s.terse {
			fmt.Fprintf(&specific, "<member><EvalResourceName>%s</EvalResourceName><EvalResourceDecision>%s</EvalResourceDecision></member>", resource, decision)
		}
	}
	for _, action := range actions {
		fmt.Fprintf(&results, "<member><EvalActionName>%s</EvalActionName><EvalDecision>%s</EvalDecision><ResourceSpecificResults>%s</ResourceSpecificResults></member>",
			action, overall, &specific)
	}
	fmt.Fprintf(w, "<SimulatePrincipalPolicyResponse><SimulatePrincipalPolicyResult><EvaluationResults>%s"+
		"</EvaluationResults></SimulatePrincipalPolicyResult></SimulatePrincipalPolicyResponse>", &results)
}

func TestAnIAMThatIsDownIsNotWaitedFor(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(server.Close)
	account := &Account{iam: iam.New(iam.Options{
		Region: "us-west-2", BaseEndpoint: &server.URL, Credentials: sdk.AnonymousCredentials{}, Retryer: newRetryer(attemptsAfterErrors),
	})}
	_, err := account.simulate(t.Context(), "arn:aws:iam:::role/decom", need{"ec2:DeleteVpc", forbidden})
	require.Error(t, err)
	assert.EqualValues(t, 2, calls.Load())
}

func TestABatchOfPermissionsBlocksOnlyTheDeletionThatLacksOne(t *testing.T) {
	const deletions, actions = 6, 10
	for name, s := range map[string]*simulator{
		"usual": {}, "refuses mixes": {refusesMixes: true}, "lenient": {lenient: true}, "terse": {terse: true, lenient: true},
	} {
		server := httptest.NewServer(s)
		t.Cleanup(server.Close)
		account := &Account{iam: iam.New(iam.Options{Region: "us-west-2", BaseEndpoint: &server.URL, Credentials: sdk.AnonymousCredentials{}})}
		var scans sync.WaitGroup
		for d := range deletions {
			var needs []need
			for a := range actions {
				needs = append(needs, need{fmt.Sprint("ec2:Delete", a), fmt.Sprint("arn:aws:ec2:::vpc/", d, "-", a)})
			}
			var want []string
			if d == 3 {
				needs[7].resource, want = forbidden, []string{"ec2:Delete7"}
			}
			scans.Go(func() {
				lacking, err := account.lacking(t.Context(), "arn:aws:iam:::role/decom", needs)
				if assert.NoError(t, err, name) {
					assert.Equal(t, want, lacking, name)
				}
			})
		}
		scans.Wait()
		if name == "usual" {
			assert.EqualValues(t, deletions*actions/needsPerCall+1, s.calls.Load())
		}
	}
}
