package e2e

import (
	"encoding/base64"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/internal/cloudsim"
)

func TestServerRefusesAndStartsNothing(t *testing.T) {
	t.Parallel()
	s := newWorld(t, "no-stacks", cloudsim.Options{}).serve(callers)
	with := func(field string) string { return strings.TrimSuffix(shopApproved, "}") + "," + field + "}" }
	for _, c := range []struct {
		caller, body string
		status       int
		says         string
	}{
		{"", shopApproved, 401, "needs a token"},
		{"stranger", shopApproved, 401, "not valid"},
		{"no-role", shopRequest, 403, "no role"},
		{"viewer", shopRequest, 403, "role requester"},
		{"approver", shopApproved, 403, "role requester"},
		{"requester", shopApproved, 403, "role approver"},
		{"other-names", shopRequest, 403, "role requester"},
		{"requester", strings.TrimSuffix(shopRequest, "}") + `,"options":{"include":["eksctl-prod-cluster"]}}`, 403, "only some of its clusters"},
		// Only the server knows which account this is in.
		{"other-account", shopRequest, 403, "role requester"},
		{"other-account", `{"eks":{"name":"arn:aws:eks:us-west-2:111122223333:cluster/shop"}}`, 403, "role requester"},
		{"other-account", `{"eks":{"name":"shop","region":"us-west-2","account":"444455556666"}}`, 409, "credentials are for account"},
		{"admin", with(`"attended":true`), 400, "only the server"},
		{"admin", with(`"caller":{"name":"someone"}`), 400, "only the server"},
		{"admin", with(`"options":{"kep":["vpc-1"]}`), 400, "kep"},
		{"admin", with(`"options":{"keep":["` + strings.Repeat("x", 1<<20) + `"]}`), 413, "larger than"},
		{"admin", `{"eks":{"name":"sh*","region":"us-west-2"}}`, 400, "wildcards"},
		{"admin", `{"eks":`, 400, "JSON"},
		{"admin", shopApproved + shopApproved, 400, "JSON"},
		{"admin", "", 400, "no target"},
	} {
		status, answer := s.call(c.caller, "POST", "/v1/deletions", c.body)
		assert.Equal(t, c.status, status, "%s: %.100s: %s", c.caller, c.body, answer)
		assert.Contains(t, answer, c.says)
	}
	s.must(403, "viewer", "POST", "/v1/plans", shopRequest)
	s.must(403, "other-account", "POST", "/v1/plans", shopRequest)
	for _, query := range []string{"states=nonsense", "pageToken=AAAA", "unknown=1", "name=%ff"} {
		s.must(400, "admin", "GET", "/v1/deletions?"+query, "")
	}
	s.must(400, "admin", "POST", "/v1/deletions?requestId=%ff", shopApproved)
	s.must(400, "admin", "POST", shopPath+":cancel", `{"why":"none"}`)
	const connectGet = "/decom.v1.DeletionService/Get"
	assert.Contains(t, s.must(404, "admin", "POST", connectGet, `{"id":"`+shopID+`"}`), "no such deletion")
	assert.Contains(t, s.must(400, "admin", "POST", connectGet, `{"idd":"x"}`), "idd")
	for _, id := range []string{shopID, "gke/example.com:acme/us-central1-a/shop"} {
		for _, path := range []string{"/v1/deletions/" + id, "/v1/deletions/" + url.PathEscape(id), "/v1/deletions/" + url.QueryEscape(id)} {
			for _, read := range []string{"", "?brief=true", ":report", ":wait", ":resources"} {
				assert.Contains(t, s.must(404, "admin", "GET", path+read, ""), id+`\"`, path+read)
			}
			assert.Contains(t, s.must(404, "admin", "POST", path+":cancel", ""), id+`\"`, path)
		}
	}
	s.must(401, "", "GET", shopPath+":report", "")
	s.must(401, "", "GET", "/metrics", "")
	s.must(403, "requester", "GET", "/metrics", "")
	s.must(200, "", "GET", "/healthz", "")
	assert.Contains(t, s.must(200, "requester", "GET", "/openapi.json", ""), "/v1/deletions/{id}:wait")

	assert.JSONEq(t, "{}", s.must(200, "admin", "GET", "/v1/deletions", ""))
	for _, call := range s.Calls() {
		assert.Equal(t, "GetCallerIdentity", call.Action)
	}
	assert.NotContains(t, s.output(), tokenOf(""))
}

func TestRolesAndScopesOnAnOpenDeletion(t *testing.T) {
	t.Parallel()
	s := newWorld(t, "no-stacks", cloudsim.Options{}).serve(callers)
	assert.Contains(t, s.must(200, "requester", "POST", "/v1/deletions", shopRequest), shopID)
	s.settled(pb.State_STATE_AWAITING_APPROVAL)
	s.must(403, "requester", "POST", shopPath+":amend", `{"options":{"include":["eksctl-prod-cluster"]}}`)
	s.must(200, "requester", "POST", "/v1/deletions", shopRequest)
	assert.Contains(t, s.must(200, "viewer", "GET", shopPath, ""), "node-group", "a repeated request leaves the plan as it was")

	for _, outsider := range []string{"other-names", "other-account"} {
		for _, read := range []string{"", ":wait", ":resources", ":report"} {
			s.must(403, outsider, "GET", shopPath+read, "")
		}
		for _, change := range []string{":approve", ":amend", ":cancel"} {
			s.must(403, outsider, "POST", shopPath+change, "")
		}
		assert.JSONEq(t, "{}", s.must(200, outsider, "GET", "/v1/deletions", ""))
		require.ErrorContains(t, s.watch(outsider), "role viewer")
	}
	s.must(403, "viewer", "POST", shopPath+":cancel", "")
	s.must(403, "approver", "POST", shopPath+":amend", "")
	s.must(403, "requester", "POST", shopPath+":approve", "")
	s.must(403, "requester", "POST", shopPath+":amend", `{"approved":true}`)
	s.must(400, "requester", "POST", shopPath+":amend", `{"attended":true}`)
	s.must(400, "approver", "POST", shopPath+":approve", `{"caller":{"name":"someone"}}`)
	s.must(409, "approver", "POST", shopPath+":approve", `{"revision":7}`)
	assert.Contains(t, s.must(200, "viewer", "GET", "/metrics", ""), `decom_open_deletions{state="awaiting-approval"} 1`)
	s.requireUntouched()

	s.must(200, "approver", "POST", shopPath+":approve", `{"revision":1}`)
	receipt := s.settled(pb.State_STATE_DELETED)
	assert.Equal(t, "requester", receipt.GetRequestedBy())
	assert.Equal(t, "approver", receipt.GetApprovedBy())
	assert.Contains(t, s.must(200, "viewer", "GET", shopPath+":report?format=markdown", ""), "Approved by `approver`")
	s.must(400, "viewer", "GET", shopPath+":report?format=pdf", "")
	for format, want := range map[string]string{"html": "<dd>approver</dd>", "markdown": "### Critical path", "json": `"waitedFor"`} {
		assert.Contains(t, s.expect(0, s.client("viewer", "report", shopID, "-o", format)).output(), want)
	}
	s.expect(2, s.client("viewer", "report", shopID, "-o", "pdf"))
	s.require(cloudsim.Expectation{Gone: []string{"shop"}})
	assert.Contains(t, s.must(200, "viewer", "GET", "/metrics", ""), `decom_deletions_ended_total{state="deleted"} 1`)
}

func TestASecondPersonMustApprove(t *testing.T) {
	t.Parallel()
	s := newWorld(t, "protected", cloudsim.Options{}).serve(callers +
		`  - {to: [requester], roles: [approver], accounts: ["*"], names: ["*"]}` + "\nsecondPerson: true\n")
	assert.Contains(t, s.must(403, "admin", "POST", "/v1/deletions", shopApproved), "second person")
	s.must(200, "requester", "POST", "/v1/deletions", shopRequest)
	s.settled(pb.State_STATE_BLOCKED)
	s.must(403, "admin", "POST", shopPath+":amend", `{"options":{"overrideProtection":true},"approved":true}`)
	s.must(200, "admin", "POST", shopPath+":amend", `{"options":{"overrideProtection":true}}`)
	s.settled(pb.State_STATE_AWAITING_APPROVAL)
	for _, author := range []string{"requester", "admin"} {
		assert.Contains(t, s.must(403, author, "POST", shopPath+":approve", ""), "second person")
	}
	s.requireUntouched()

	s.expect(0, s.client("approver", "approve", shopID))
	assert.Contains(t, s.expect(0, s.client("viewer", "status", shopID)).output(), "Requested by requester\nWidened by admin\nApproved by approver\n")
}

func TestTheUIIsReadOnlyAndBehindTheToken(t *testing.T) {
	t.Parallel()
	s := newWorld(t, "no-stacks", cloudsim.Options{}).serve(callers)
	s.must(200, "requester", "POST", "/v1/deletions", shopRequest)
	s.settled(pb.State_STATE_AWAITING_APPROVAL)

	workflow := "/api/v1/namespaces/default/workflows/" + url.PathEscape(shopID)
	s.must(401, "", "GET", workflow, "")
	s.must(403, "other-account", "GET", workflow, "")
	assert.Contains(t, s.must(200, "viewer", "GET", workflow, ""), "DecomState")
	s.must(405, "admin", "POST", workflow+"/signal/approve", "{}")
	s.must(405, "admin", "POST", workflow+"/terminate", "{}")
	// This URL has the words by which the UI's own guard knows a query.
	assert.Contains(t, s.must(403, "admin", "POST", "/api/v1/namespaces/default/workflows/query/terminate", "{}"), "read-only")

	status := func(browser *http.Client, path string, form url.Values) int {
		response, err := browser.Get("http://" + s.address + path)
		if form != nil {
			require.NoError(t, err)
			response.Body.Close()
			response, err = browser.PostForm("http://"+s.address+path, form)
		}
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	newBrowser := func() *http.Client {
		jar, err := cookiejar.New(nil)
		require.NoError(t, err)
		return &http.Client{Jar: jar}
	}
	link, first, second := regexp.MustCompile(`/signin\S+`).FindString(s.stdout.String()), newBrowser(), newBrowser()
	assert.Equal(t, 200, status(first, link, nil))
	assert.Equal(t, 200, status(first, workflow, nil))
	assert.Equal(t, 401, status(first, shopPath, nil), "a session opens the API")
	assert.Equal(t, 401, status(second, link, nil), "the link works twice")
	assert.Equal(t, 401, status(second, "/signin", url.Values{"token": {tokenOf("requester")}}))
	assert.Equal(t, 401, status(second, workflow, nil))
	assert.Equal(t, 200, status(second, "/signin", url.Values{"token": {tokenOf("viewer")}}))
	s.settled(pb.State_STATE_AWAITING_APPROVAL)
}

// histories is every workflow's history as text, with the payloads decoded.
func (s *server) histories() string {
	s.t.Helper()
	const workflows = "/api/v1/namespaces/default/workflows"
	var all strings.Builder
	for _, id := range regexp.MustCompile(`"workflowId": *"([^"]+)"`).FindAllStringSubmatch(s.must(200, "admin", "GET", workflows, ""), -1) {
		history := s.must(200, "admin", "GET", workflows+"/"+url.PathEscape(id[1])+"/history", "")
		all.WriteString(history)
		for _, payload := range regexp.MustCompile(`"data": *"([^"]+)"`).FindAllStringSubmatch(history, -1) {
			decoded, err := base64.StdEncoding.DecodeString(payload[1])
			require.NoError(s.t, err)
			all.Write(decoded)
		}
	}
	return all.String()
}
