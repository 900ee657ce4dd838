package google

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

// Role is a custom role, as gcloud reads it from a file.
type Role struct {
	Name                string   `json:"name"`
	Title               string   `json:"title"`
	Description         string   `json:"description"`
	Stage               string   `json:"stage"`
	Etag                string   `json:"etag"`
	IncludedPermissions []string `json:"includedPermissions"`

	// Holder is the name of the principal that it binds.
	Holder string `json:"-"`
}

// Permission matches the name of one permission. Custom roles have no wildcards.
var Permission = regexp.MustCompile(`^[a-z]+\.[a-zA-Z]+\.[a-zA-Z]+$`)

// ParseRole reads a role's YAML.
func ParseRole(document []byte, holder string) (*Role, error) {
	role := &Role{Holder: holder}
	if err := yaml.UnmarshalStrict(document, role); err != nil {
		return nil, fmt.Errorf("reading the role: %w", err)
	}
	if len(role.IncludedPermissions) == 0 {
		return nil, errors.New("the role has no includedPermissions")
	}
	for _, permission := range role.IncludedPermissions {
		if !Permission.MatchString(permission) {
			return nil, fmt.Errorf("the role includes %q, which is not the name of a permission", permission)
		}
	}
	return role, nil
}

// Allows judges a permission. For a change, changed is the label of its subject.
func (g *Cloud) Allows(p *cloud.Principal, permission, changed string) bool {
	return !p.Denied(permission) && !p.MayNotChange(changed) && (g.Role == nil || g.Role.Holder != p.Name || slices.Contains(g.Role.IncludedPermissions, permission))
}

// Token is the access token that stands and falls with a principal's key.
func Token(w *cloud.World, key *cloud.Key) string { return "ya29." + w.Hex("token/"+key.ID, 64) }

// Authenticate returns the holder of the bearer token in an Authorization header, and names it in the call.
func (g *Cloud) Authenticate(authorization string, call *cloud.Call) (*cloud.Principal, *cloud.Error) {
	token, _ := strings.CutPrefix(authorization, "Bearer ")
	for _, p := range g.World.Principals {
		for _, key := range p.Keys {
			if token == Token(g.World, key) {
				if call.Principal, call.AccessKey = p.Name, key.ID; !key.Expired {
					return p, nil
				}
			}
		}
	}
	return nil, cloud.Errorf(http.StatusUnauthorized, "UNAUTHENTICATED", "Request had invalid authentication credentials.")
}
