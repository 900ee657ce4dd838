package googleapi

import (
	"path"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
	"github.com/decom-project/decom/internal/cloudsim/google"
)

func hubMethods() []method {
	const in, paged = " /gkehub/v1/projects/{project}/locations/{location}/", "pageSize pageToken"
	return []method{
		at("GET"+in+"memberships", "memberships.list", "gkehub.memberships.list", paged, func(r *request) (doc, error) {
			shown, next, err := page(r, r.Memberships(r.project, r.location), "pageSize")
			return sparse(doc{"resources": each(shown, membership), "nextPageToken": next}), err
		}),
		at("GET"+in+"memberships/{name}", "memberships.get", "gkehub.memberships.get", "", onMembership(func(_ *request, m *google.Membership) (doc, error) {
			return membership(m), nil
		})),
		at("DELETE"+in+"memberships/{name}", "memberships.delete", "gkehub.memberships.delete", "force requestId",
			onMembership(func(r *request, m *google.Membership) (doc, error) {
				return startedInHub(m.Delete(r.query.Get("force") == "true"))
			})),
		at("GET"+in+"features", "features.list", "gkehub.features.list", paged+" returnPartialSuccess", func(r *request) (doc, error) {
			shown, next, err := page(r, r.features(), "pageSize")
			return sparse(doc{"resources": each(shown, r.feature), "nextPageToken": next}), err
		}),
		at("GET"+in+"features/{name}", "features.get", "gkehub.features.get", "returnPartialSuccess", onFeature(func(r *request, f *google.Feature) (doc, error) {
			return r.feature(f), nil
		})),
		at("PATCH"+in+"features/{name}", "features.patch", "gkehub.features.update", "updateMask requestId", onFeature(patchFeature)),
		at("DELETE"+in+"features/{name}", "features.delete", "gkehub.features.delete", "force requestId", onFeature(func(r *request, f *google.Feature) (doc, error) {
			return startedInHub(r.DeleteFeature(f), nil)
		})),
		at("GET"+in+"operations/{name}", "operations.get", "gkehub.operations.get", "", func(r *request) (doc, error) {
			return startedInHub(r.operation(google.Hub))
		}),
	}
}

func onMembership(handle func(*request, *google.Membership) (doc, error)) func(*request) (doc, error) {
	return func(r *request) (doc, error) {
		if r.location == "-" {
			return nil, cloud.Invalid(invalidArgument, "Only a listing may leave its location open.")
		}
		m, err := subject(r, r.Memberships(r.project, r.location), "locations/"+r.location+"/memberships")
		if err != nil {
			return nil, err
		}
		return handle(r, m)
	}
}

// features are all global, wherever their members are.
func (r *request) features() []*google.Feature {
	if r.location != google.Global && r.location != "-" {
		return nil
	}
	return r.Features(r.project)
}

func onFeature(handle func(*request, *google.Feature) (doc, error)) func(*request) (doc, error) {
	return func(r *request) (doc, error) {
		f, err := subject(r, r.features(), "locations/"+r.location+"/features")
		if err != nil {
			return nil, err
		}
		return handle(r, f)
	}
}

func patchFeature(r *request, f *google.Feature) (doc, error) {
	if mask := r.query.Get("updateMask"); mask != "membershipSpecs" && mask != "membership_specs" {
		return nil, cloud.Unknown(invalidArgument, "the update mask %q", mask)
	}
	body, err := decode[struct {
		MembershipSpecs map[string]doc
		// The mask leaves these out.
		Name, CreateTime, UpdateTime    string
		MembershipStates, ResourceState doc
	}](r)
	if err != nil {
		return nil, err
	}
	for key := range body.MembershipSpecs {
		if e := f.EntryAt(key); e != nil {
			r.call.Label = e.Label
		}
		if err := r.authorize(); err != nil {
			return nil, err
		}
	}
	return startedInHub(r.Patch(f, body.MembershipSpecs))
}

func membership(m *google.Membership) doc {
	c, state := m.Cluster, "READY"
	if m.Deleting {
		state = "DELETING"
	}
	link := "//container.googleapis.com/" + path.Join("projects", c.Project.ID, "locations", c.Location, "clusters", c.Name)
	return sparse(doc{
		"name": m.Path(m.Project.ID), "uniqueId": m.UID, "externalId": c.SystemUID(), "createTime": timestamp(m.Created), "state": doc{"code": state},
		"labels": m.Tags, "endpoint": doc{"gkeCluster": sparse(doc{"resourceLink": link, "clusterMissing": c.Gone})},
	})
}

func featurePath(f *google.Feature) string {
	return path.Join("projects", f.Project.ID, "locations/global/features", f.Name)
}

func (r *request) feature(f *google.Feature) doc {
	specs, states := doc{}, doc{}
	for _, e := range f.Entries {
		if !e.Gone {
			specs[e.Key()], states[e.Key()] = e.Spec, e.State()
		} else if r.World.Quirks.RemovedKeyReadsEmpty && !e.Member.Gone {
			specs[e.Key()] = doc{}
		}
	}
	state := "ACTIVE"
	if f.Patches > 0 {
		state = "UPDATING"
	}
	return sparse(doc{
		"name": featurePath(f), "createTime": timestamp(f.Created), "resourceState": doc{"state": state},
		"membershipSpecs": specs, "membershipStates": states,
	})
}

// startedInHub gives a standard long-running operation, with a whole name and done.
func startedInHub(op *google.Operation, err error) (doc, error) {
	if err != nil {
		return nil, err
	}
	const types = "type.googleapis.com/google."
	var target string
	switch t := op.Target.(type) {
	case *google.Feature:
		target = featurePath(t)
	case *google.Membership:
		target = t.Path(t.Project.ID)
	}
	d := doc{
		"name": path.Join("projects", op.Project.ID, "locations", op.Location, "operations", op.Name), "done": op.Done(),
		"metadata": sparse(doc{
			"@type": types + "cloud.gkehub.v1.OperationMetadata", "apiVersion": "v1", "verb": op.Verb, "target": target,
			"createTime": timestamp(op.Started), "endTime": timestamp(op.Ended),
		}),
	}
	if op.Done() && op.Verb == "delete" {
		d["response"] = doc{"@type": types + "protobuf.Empty"}
	} else if op.Done() {
		d["response"] = doc{"@type": types + "cloud.gkehub.v1.Feature", "name": target}
	}
	return d, nil
}
