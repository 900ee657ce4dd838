package access_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/decom-project/decom/api/access"
	"github.com/decom-project/decom/plan"
)

type claims struct {
	jwt.Claims
	Email    string          `json:"email"`
	Verified json.RawMessage `json:"email_verified"`
	Groups   json.RawMessage `json:"groups"`
}

func newKey(t *testing.T) *ecdsa.PrivateKey {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	return key
}

func newIssuer(t *testing.T, key *ecdsa.PrivateKey) access.Provider {
	t.Helper()
	// One document serves as both the discovery document and the key set.
	issuer := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.NoError(t, json.NewEncoder(w).Encode(struct {
			Issuer     string            `json:"issuer"`
			KeysAt     string            `json:"jwks_uri"`
			Algorithms []string          `json:"id_token_signing_alg_values_supported"`
			Keys       []jose.JSONWebKey `json:"keys"`
		}{"https://" + r.Host, "https://" + r.Host + "/keys", []string{"ES256"}, []jose.JSONWebKey{{Key: key.Public()}}}))
	}))
	t.Cleanup(issuer.Close)
	ca := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600))
	return access.Provider{Name: "sso", Issuer: issuer.URL, Audience: "decom", Claim: "email", CAFile: ca}
}

func TestOIDCCallers(t *testing.T) {
	key := newKey(t)
	provider := newIssuer(t, key)
	everywhere := []string{"*"}
	policy, err := access.NewPolicy(nil, []access.Provider{provider}, []access.Grant{
		{To: []string{"sso:ci@example.com"}, Roles: []access.Role{access.Requester}, Accounts: everywhere, Names: everywhere},
		{Groups: []string{"sso:platform"}, Roles: []access.Role{access.Approver}, Accounts: everywhere, Names: everywhere},
	})
	require.NoError(t, err)
	signIn := func(key *ecdsa.PrivateKey, change func(*claims)) (access.Principal, error) {
		c := claims{
			Email: "ci@example.com", Verified: []byte("true"),
			Issuer: provider.Issuer, Subject: "1", Audience: jwt.Audience{"decom"}, Expiry: jwt.NewNumericDate(time.Now().Add(time.Hour)),
		}
		change(&c)
		signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, nil)
		require.NoError(t, err)
		token, err := jwt.Signed(signer).Claims(c).Serialize()
		require.NoError(t, err)
		return policy.Authenticate(t.Context(), token)
	}
	roles := func(change func(*claims)) [2]bool {
		who, err := signIn(key, change)
		require.NoError(t, err)
		return [2]bool{who.May(access.Requester, plan.Subject{Realm: plan.Account, Place: "111122223333", Name: "shop"}), who.May(access.Approver, plan.Subject{Realm: plan.Account, Place: "111122223333", Name: "shop"})}
	}
	assert.Equal(t, [2]bool{true, false}, roles(func(*claims) {}))
	assert.Equal(t, [2]bool{false, true}, roles(func(c *claims) { c.Email, c.Groups = "other@example.com", []byte(`["platform"]`) }))
	assert.Equal(t, [2]bool{true, true}, roles(func(c *claims) { c.Verified, c.Groups = []byte(`"true"`), []byte(`"platform"`) }), "claims as text")
	assert.Equal(t, [2]bool{false, false}, roles(func(c *claims) { c.Email, c.Groups = "platform", []byte(`["ci@example.com"]`) }), "a group is not a caller")

	for name, change := range map[string]func(*claims){
		"unverified address": func(c *claims) { c.Verified = []byte("false") },
		"the same, as text":  func(c *claims) { c.Verified = []byte(`"false"`) },
		"nothing said of it": func(c *claims) { c.Verified = nil },
		"another audience":   func(c *claims) { c.Audience = jwt.Audience{"wiki"} },
		"expired":            func(c *claims) { c.Expiry = jwt.NewNumericDate(time.Now().Add(-time.Hour)) },
		"another issuer":     func(c *claims) { c.Issuer += "/other" },
	} {
		_, err := signIn(key, change)
		require.ErrorIs(t, err, access.ErrBadToken, name)
	}
	_, err = signIn(newKey(t), func(*claims) {})
	require.ErrorIs(t, err, access.ErrBadToken, "another key")
}
