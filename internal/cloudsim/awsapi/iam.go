package awsapi

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

var stsOperations = map[string]operation{
	"GetCallerIdentity": {getCallerIdentity, "", ""},
	"AssumeRole":        {assumeRole, "", "RoleArn RoleSessionName DurationSeconds ExternalId"},
}

var iamOperations = map[string]operation{
	"ListOpenIDConnectProviders":    {listProviders, "", ""},
	"GetOpenIDConnectProvider":      {getProvider, "OpenIDConnectProviderArn", ""},
	"DeleteOpenIDConnectProvider":   {deleteProvider, "OpenIDConnectProviderArn", ""},
	"GetRole":                       {getRole, "RoleName", ""},
	"ListRoles":                     {listRoles, "", "PathPrefix Marker MaxItems"},
	"DeleteRole":                    {deleteEntity("RoleName", (*cloud.World).DeleteRole), "RoleName", ""},
	"ListInstanceProfiles":          {listInstanceProfiles, "", "PathPrefix Marker MaxItems"},
	"GetInstanceProfile":            {getInstanceProfile, "InstanceProfileName", ""},
	"ListInstanceProfileTags":       {listInstanceProfileTags, "InstanceProfileName", "Marker MaxItems"},
	"DeleteInstanceProfile":         {deleteEntity("InstanceProfileName", (*cloud.World).DeleteInstanceProfile), "InstanceProfileName", ""},
	"ListAttachedRolePolicies":      {listAttachments(cloud.ManagedPolicy, "AttachedPolicies", attachedPolicy), "RoleName", "Marker MaxItems"},
	"ListRolePolicies":              {listAttachments(cloud.InlinePolicy, "PolicyNames", inlinePolicy), "RoleName", "Marker MaxItems"},
	"ListInstanceProfilesForRole":   {listAttachments(cloud.ProfileMembership, "InstanceProfiles", instanceProfile), "RoleName", "Marker MaxItems"},
	"DetachRolePolicy":              {detach(cloud.ManagedPolicy, "PolicyArn"), "RoleName", "PolicyArn"},
	"DeleteRolePolicy":              {detach(cloud.InlinePolicy, "PolicyName"), "RoleName", "PolicyName"},
	"RemoveRoleFromInstanceProfile": {detach(cloud.ProfileMembership, "InstanceProfileName"), "RoleName", "InstanceProfileName"},
	"SimulatePrincipalPolicy":       {simulatePolicy, "PolicySourceArn", "ActionNames.member.N ResourceArns.member.N Marker MaxItems " + contextParams},
}

func uniqueID(prefix string, w *cloud.World, key string) string {
	return prefix + strings.ToUpper(w.Hex(key, 17))
}

func getCallerIdentity(r *request) (document, error) {
	return join(text("Account", r.caller.Account), text("Arn", r.caller.SessionARN()),
		text("UserId", uniqueID("AROA", r.world, r.caller.RoleARN())+":cloudsim")), nil
}

// assumeRole hands out a principal's current key. Every principal trusts every other.
func assumeRole(r *request) (document, error) {
	for _, p := range r.world.Principals {
		if key := p.CurrentKey(); p.RoleARN() == r.get("RoleArn") {
			return element("Credentials", text("AccessKeyId", key.ID), text("SecretAccessKey", key.Secret),
				text("SessionToken", key.SessionToken), timestamp("Expiration", time.Now().Add(time.Hour))), nil
		}
	}
	return "", cloud.Errorf(http.StatusForbidden, "AccessDenied",
		"User: %s is not authorized to perform: sts:AssumeRole on resource: %s", r.caller.SessionARN(), r.get("RoleArn"))
}

func noSuchEntity(name string) error {
	return cloud.Errorf(http.StatusNotFound, "NoSuchEntity", "The entity %s cannot be found.", name)
}

func entity[T cloud.Resource](r *request, param string) (T, error) {
	found, ok := cloud.Find[T](r.world, r.scope, r.get(param))
	if !ok {
		return found, noSuchEntity(r.get(param))
	}
	return found, nil
}

func iamPage[T any](r *request, name string, all []T, position func(T) int, encode func(T) document) (document, error) {
	shown, next, err := page(r, paging{"Marker", "MaxItems", 1, 1000, validationError}, all, position)
	return members(name, shown, encode) + boolean("IsTruncated", next != "") + text("Marker", next), err
}

func listProviders(r *request) (document, error) {
	return members("OpenIDConnectProviderList", cloud.In[*cloud.OIDCProvider](r.world, r.scope),
		func(p *cloud.OIDCProvider) document { return text("Arn", p.ARN) }), nil
}

func getProvider(r *request) (document, error) {
	p, err := entity[*cloud.OIDCProvider](r, "OpenIDConnectProviderArn")
	if err != nil {
		return "", err
	}
	return join(text("Url", p.URL), timestamp("CreateDate", p.Created), tagMembers(p.Tags),
		members("ClientIDList", []string{"sts.amazonaws.com"}, escaped)), nil
}

func deleteProvider(r *request) (document, error) {
	p, err := entity[*cloud.OIDCProvider](r, "OpenIDConnectProviderArn")
	if err != nil {
		return "", err
	}
	return "", r.world.Delete(p)
}

const rolePath = "/"

func roleFields(w *cloud.World, role *cloud.Role) document {
	return join(text("RoleName", role.ID), text("Arn", role.ARN), text("Path", rolePath), text("RoleId", uniqueID("AROA", w, role.Label)),
		timestamp("CreateDate", role.Created), text("AssumeRolePolicyDocument", url.QueryEscape(role.TrustPolicy)))
}

func getRole(r *request) (document, error) {
	role, err := entity[*cloud.Role](r, "RoleName")
	if err != nil {
		return "", err
	}
	return element("Role", roleFields(r.world, role), tagMembers(role.Tags)), nil
}

func attachedPolicy(_ *cloud.World, a *cloud.Attachment) document {
	return text("PolicyName", a.Name) + text("PolicyArn", a.PolicyARN)
}

func inlinePolicy(_ *cloud.World, a *cloud.Attachment) document { return escaped(a.Name) }

func instanceProfile(w *cloud.World, a *cloud.Attachment) document {
	return profileFields(w, a.Profile)
}

func profileFields(w *cloud.World, p *cloud.InstanceProfile) document {
	held := cloud.Where(w, func(a *cloud.Attachment) bool { return a.Profile == p })
	return join(text("InstanceProfileName", p.ID), text("Arn", p.ARN), text("Path", p.Path), timestamp("CreateDate", p.Created),
		text("InstanceProfileId", uniqueID("AIPA", w, p.Label)),
		members("Roles", held, func(a *cloud.Attachment) document { return roleFields(w, a.Role) }))
}

func listRoles(r *request) (document, error) {
	roles := only(cloud.In[*cloud.Role](r.world, r.scope), func(*cloud.Role) bool { return strings.HasPrefix(rolePath, r.get("PathPrefix")) })
	return iamPage(r, "Roles", roles, bySerial, func(role *cloud.Role) document { return roleFields(r.world, role) })
}

func listInstanceProfiles(r *request) (document, error) {
	profiles := only(cloud.In[*cloud.InstanceProfile](r.world, r.scope), func(p *cloud.InstanceProfile) bool {
		return strings.HasPrefix(p.Path, r.get("PathPrefix"))
	})
	return iamPage(r, "InstanceProfiles", profiles, bySerial, func(p *cloud.InstanceProfile) document { return profileFields(r.world, p) })
}

func getInstanceProfile(r *request) (document, error) {
	p, err := entity[*cloud.InstanceProfile](r, "InstanceProfileName")
	if err != nil {
		return "", err
	}
	return element("InstanceProfile", profileFields(r.world, p), tagMembers(p.Tags)), nil
}

func listInstanceProfileTags(r *request) (document, error) {
	p, err := entity[*cloud.InstanceProfile](r, "InstanceProfileName")
	if err != nil {
		return "", err
	}
	keys := sortedKeys(p.Tags)
	return iamPage(r, "Tags", keys, byIndex(keys), func(key string) document { return text("Key", key) + element("Value", escaped(p.Tags[key])) })
}

func deleteEntity[T cloud.Resource](param string, remove func(*cloud.World, T) error) func(*request) (document, error) {
	return func(r *request) (document, error) {
		found, err := entity[T](r, param)
		if err != nil {
			return "", err
		}
		return "", remove(r.world, found)
	}
}

func listAttachments(kind cloud.AttachmentKind, name string, encode func(*cloud.World, *cloud.Attachment) document) func(*request) (document, error) {
	return func(r *request) (document, error) {
		role, err := entity[*cloud.Role](r, "RoleName")
		if err != nil {
			return "", err
		}
		return iamPage(r, name, r.world.AttachmentsOf(role, kind), bySerial, func(a *cloud.Attachment) document { return encode(r.world, a) })
	}
}

func detach(kind cloud.AttachmentKind, param string) func(*request) (document, error) {
	return func(r *request) (document, error) {
		role, err := entity[*cloud.Role](r, "RoleName")
		if err != nil {
			return "", err
		}
		for _, a := range r.world.AttachmentsOf(role, kind) {
			key := a.Name
			if kind == cloud.ManagedPolicy {
				key = a.PolicyARN
			}
			if key == r.get(param) {
				return "", r.world.Delete(a)
			}
		}
		return "", noSuchEntity(r.get(param))
	}
}

// contextParams feed a policy's conditions. No simulated policy has any.
const contextParams = "ContextEntries.member.N.ContextKeyName ContextEntries.member.N.ContextKeyType ContextEntries.member.N.ContextKeyValues.member.N"

func simulatePolicy(r *request) (document, error) {
	source := r.get("PolicySourceArn")
	if !strings.HasPrefix(source, "arn:aws:iam:") {
		return "", cloud.Invalid("InvalidInput", "Invalid Entity Arn: %s does not clearly define entity type and name.", source)
	}
	at := slices.IndexFunc(r.world.Principals, func(p *cloud.Principal) bool { return p.RoleARN() == source && p.Account == r.scope.Account })
	if at < 0 {
		return "", noSuchEntity(source)
	}
	resources := r.list("ResourceArns.member")
	if len(resources) == 0 {
		resources = []string{"*"}
	}
	// IAM is asked in its own region about resources in any.
	labels := map[string]string{}
	for _, arn := range resources {
		for _, found := range r.world.Named(arn) {
			labels[arn] = found.Info().Label
		}
	}
	// Each action has one result, with the strictest of its decisions on the resources.
	results := each(r.list("ActionNames.member"), func(action string) document {
		strictest := cloud.Allowed
		specific := members("ResourceSpecificResults", resources, func(arn string) document {
			decision := r.world.Principals[at].Decide(action, labels[arn], arn)
			if decision != cloud.Allowed && strictest != cloud.ExplicitDeny {
				strictest = decision
			}
			return text("EvalResourceName", arn) + text("EvalResourceDecision", string(decision))
		})
		return text("EvalActionName", action) + text("EvalResourceName", "*") + text("EvalDecision", string(strictest)) + specific
	})
	return iamPage(r, "EvaluationResults", results, byIndex(results), func(result document) document { return result })
}
