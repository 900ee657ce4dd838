package serve

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/decom-project/decom/api/access"
	"github.com/decom-project/decom/plan"
)

const secret = "c2lnbmluZy1rZXktb2YtdGhlLXRlc3RzLW9ubHkh"

// load reads a configuration as Run does, after save has had its way with each file.
func load(t *testing.T, text string, save func(string) string) (*access.Policy, error) {
	dir := t.TempDir()
	for name, content := range map[string]string{"decom.yaml": text, "ci-token": secret + "\n", "webhook-secret": secret, "short": "abc"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(save(content)), 0o600))
	}
	config, err := loadConfig(filepath.Join(dir, "decom.yaml"))
	if err != nil {
		return nil, err
	}
	if _, err := config.roles(); err != nil {
		return nil, err
	}
	if _, err := config.webhooks(); err != nil {
		return nil, err
	}
	return (&server{StateDir: dir, config: config}).policy(true)
}

func TestTheDocumentedConfigurationAsWindowsSavesIt(t *testing.T) {
	manual, err := os.ReadFile("../../docs/service.md")
	require.NoError(t, err)
	text := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(string(manual))[1]
	policy, err := load(t, text, func(content string) string { return "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n") })
	require.NoError(t, err)

	ci, err := policy.Authenticate(t.Context(), secret)
	require.NoError(t, err)
	assert.True(t, ci.May(access.Requester, plan.Subject{Realm: plan.Account, Place: "444455556666", Name: "preview-7"}))
	assert.False(t, ci.May(access.Approver, plan.Subject{Realm: plan.Account, Place: "444455556666", Name: "preview-7"}))
	assert.False(t, ci.May(access.Viewer, plan.Subject{Realm: plan.Account, Place: "444455556666", Name: "prod"}))
	assert.False(t, ci.May(access.Viewer, plan.Subject{Realm: plan.Account, Place: "", Name: "preview-7"}))
}

func TestMistakesInAConfigurationAreNamed(t *testing.T) {
	const ci = "tokens: [{name: ci, file: ci-token}]\n"
	for text, want := range map[string]string{
		"secondperson: true":                                                       `line 1: unknown key "secondperson"`,
		ci + "grants: [{to: [ci], name: [a]}]":                                     `line 2: unknown key "name"`,
		ci + ci:                                                                    "already defined",
		ci + "---\nsecondPerson: true":                                             "more than one",
		"retentionDays: 0":                                                         "retentionDays",
		"tokens: [{name: ci, file: short}]":                                        "too short",
		"tokens: [{name: admin, file: ci-token}]":                                  "kept for DECOM_TOKEN",
		"tokens: [{name: 'sso:me', file: ci-token}]":                               "letters, digits",
		"tokens: [{name: a, file: ci-token}, {name: b, file: ci-token}]":           "are the same",
		ci + "grants: [{to: [ci], roles: [viewer], names: [a]}]":                   "accounts, projects or managers",
		ci + "grants: [{to: [ci], roles: [root], accounts: ['*'], names: [a]}]":    `"root" is not a role`,
		ci + "grants: [{to: [cj], roles: [viewer], accounts: ['*'], names: [a]}]":  `"cj" is no token's name`,
		"oidc: [{name: sso, issuer: 'http://127.0.0.1', audience: decom}]":         "https",
		"oidc: [{name: sso, issuer: 'https://127.0.0.1'}]":                         "audience",
		"accounts: {111122223333: {role: 'arn:aws:iam::444455556666:role/decom'}}": "in that account",
		"webhooks: [{name: a, url: 'http://127.0.0.1', secretFile: short}]":        "at least 24 bytes",
	} {
		_, err := load(t, text, strings.Clone)
		if assert.ErrorContains(t, err, want, text) {
			assert.NotContains(t, err.Error(), secret)
		}
	}
}
