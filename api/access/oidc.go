package access

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/sync/singleflight"
	"k8s.io/client-go/transport"
)

// providerTimeout bounds a caller's wait for a provider's keys.
const providerTimeout = 5 * time.Second

// ErrProviderDown says that a token could not be checked, not that it is bad.
var ErrProviderDown = errors.New("cannot reach the token's OIDC provider")

// Only asymmetric signatures: a provider's keys are public.
var signatures = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// Provider is an OIDC issuer whose tokens are accepted, such as a Kubernetes cluster.
type Provider struct {
	Name   string `yaml:"name"`
	Issuer string `yaml:"issuer"`
	// Audience must be in a token, so that one meant for another service is refused.
	Audience string `yaml:"audience"`
	// Claim names the caller: sub, the default, or email.
	Claim  string `yaml:"claim"`
	CAFile string `yaml:"caFile"`
	// TokenFile is for an issuer that shows its keys only to its own users, as Kubernetes does.
	TokenFile string `yaml:"tokenFile"`
}

type provider struct {
	Provider
	client      *http.Client
	discovering singleflight.Group
	verifier    atomic.Pointer[oidc.IDTokenVerifier]
}

type identity struct {
	name    string
	groups  []string
	expires time.Time
}

func newProvider(config Provider) (*provider, error) {
	config.Claim = cmp.Or(config.Claim, "sub")
	switch issuer, err := url.Parse(config.Issuer); {
	case err != nil || issuer.Scheme != "https" || issuer.Host == "":
		return nil, errors.New("its issuer must be an https URL")
	case config.Audience == "":
		return nil, errors.New("it needs an audience")
	case config.Claim != "sub" && config.Claim != "email":
		return nil, fmt.Errorf("its claim is %q; it must be sub or email", config.Claim)
	}
	// This transport reads the token's file again as Kubernetes rotates it.
	roundTripper, err := transport.New(&transport.Config{TLS: transport.TLSConfig{CAFile: config.CAFile}, BearerTokenFile: config.TokenFile})
	return &provider{Provider: config, client: &http.Client{Transport: roundTripper, Timeout: providerTimeout}}, err
}

// claimedIssuer only picks the provider to ask. It proves nothing.
func claimedIssuer(token string) string {
	var claims jwt.Claims
	if parsed, err := jwt.ParseSigned(token, signatures); err != nil || parsed.UnsafeClaimsWithoutVerification(&claims) != nil {
		return ""
	}
	return claims.Issuer
}

// discover is put off until the first token, so that a provider that is down stops only its own users.
func (p *provider) discover(ctx context.Context) error {
	if p.verifier.Load() != nil {
		return nil
	}
	_, err, _ := p.discovering.Do("", func() (any, error) {
		found, err := oidc.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), p.client), p.Issuer)
		if err == nil {
			p.verifier.Store(found.Verifier(&oidc.Config{ClientID: p.Audience}))
		}
		return nil, err
	})
	return err
}

func (p *provider) verify(ctx context.Context, token string) (identity, error) {
	if err := p.discover(ctx); err != nil {
		return identity{}, fmt.Errorf("%w %s: %w", ErrProviderDown, p.Name, err)
	}
	verified, err := p.verifier.Load().Verify(ctx, token)
	if err != nil {
		return identity{}, fmt.Errorf("%w for %s: %w", ErrBadToken, p.Name, err)
	}
	var claims struct {
		Email string `json:"email"`
		// Cognito, for one, sends this as text.
		EmailVerified json.RawMessage `json:"email_verified"`
		// Like the audience, this may be one name in place of a list.
		Groups *jwt.Audience `json:"groups"`
	}
	if err := verified.Claims(&claims); err != nil {
		return identity{}, fmt.Errorf("%w for %s: %w", ErrBadToken, p.Name, err)
	}
	name := verified.Subject
	if p.Claim == "email" {
		name = claims.Email
	}
	if name == "" || p.Claim == "email" && strings.Trim(string(claims.EmailVerified), `"`) != "true" {
		return identity{}, fmt.Errorf("%w for %s: it has no verified %s", ErrBadToken, p.Name, p.Claim)
	}
	who := identity{name: p.Name + ":" + name, expires: verified.Expiry}
	for _, group := range *cmp.Or(claims.Groups, &jwt.Audience{}) {
		who.groups = append(who.groups, p.Name+":"+group)
	}
	return who, nil
}
