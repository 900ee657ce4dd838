package googleapi

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
	"github.com/decom-project/decom/internal/cloudsim/google"
)

const (
	computeProject = " /compute/v1/projects/{project}/"
	listParams     = "filter maxResults pageToken"
)

// places are the patterns of a location in each scope.
var places = map[string]string{"global": "(?P<location>global)/", "regions": "(?P<location>regions/[^/]+)/", "zones": "(?P<location>zones/[^/]+)/"}

// serviceName is what the API and IAM call a collection in a scope, such as regionUrlMaps.
func serviceName(collection, scope string) string {
	titled := strings.ToUpper(collection[:1]) + collection[1:]
	switch usual := strings.Fields(google.Collections[collection].Scopes)[0]; {
	case collection == "addresses" || collection == "forwardingRules":
		if scope == google.Global {
			return scope + titled
		}
	case scope != usual:
		return strings.TrimSuffix(scope, "s") + titled
	}
	return collection
}

func computeMethods() (all []method) {
	for _, collection := range slices.Sorted(maps.Keys(google.Collections)) {
		kind := google.Collections[collection]
		if kind.Aggregated {
			all = append(all, at("GET"+computeProject+"aggregated/"+collection, collection+".aggregatedList",
				"compute."+collection+".list", listParams+" includeAllScopes", aggregatedList(collection)))
		}
		for scope := range strings.FieldsSeq(kind.Scopes) {
			all = append(all, collectionMethods(collection, scope)...)
		}
	}
	for scope, place := range places {
		name := strings.TrimSuffix(scope, "s") + "Operations"
		all = append(all,
			at("GET"+computeProject+place+"operations/{name}", name+".get", "compute."+name+".get", "", getOperation(false)),
			at("POST"+computeProject+place+"operations/{name}/wait", name+".wait", "compute."+name+".get", "", getOperation(true)))
	}
	return append(all, at("POST"+computeProject+places["global"]+"snapshots", "snapshots.insert", snapshotNeeds, "requestId", insertSnapshot))
}

const snapshotNeeds = "compute.disks.createSnapshot compute.snapshots.create"

func collectionMethods(collection, scope string) []method {
	name, in := serviceName(collection, scope), computeProject+places[scope]+collection
	iam := "compute." + strings.Replace(name, "regionDisks", "disks", 1)
	on := func(handle func(*request, *google.Resource) (doc, error)) func(*request) (doc, error) {
		return func(r *request) (doc, error) {
			found, err := subject(r, r.Resources(r.project, collection, r.location), r.location+"/"+collection)
			if err != nil {
				return nil, err
			}
			return handle(r, found)
		}
	}
	all := []method{
		at("GET"+in, name+".list", iam+".list", listParams, list(collection)),
		at("GET"+in+"/{name}", name+".get", iam+".get", "", on(func(r *request, found *google.Resource) (doc, error) { return r.describe(found), nil })),
	}
	if !google.Collections[collection].ReadOnly {
		needs := iam + ".delete"
		if collection == "firewalls" || collection == "routes" {
			needs += " compute.networks.updatePolicy"
		}
		all = append(all, at("DELETE"+in+"/{name}", name+".delete", needs, "requestId", on(func(r *request, found *google.Resource) (doc, error) {
			return r.started(r.Delete(found))
		})))
	}
	switch collection {
	case "disks":
		return append(all, at("POST"+in+"/{name}/createSnapshot", name+".createSnapshot", snapshotNeeds, "requestId", on(createSnapshot)))
	case "instanceGroups":
		return append(all, at("POST"+in+"/{name}/listInstances", name+".listInstances", iam+".list", "maxResults pageToken", on(listMembers)))
	case "networkEndpointGroups":
		return append(all, at("POST"+in+"/{name}/listNetworkEndpoints", name+".listNetworkEndpoints", iam+".get", "maxResults pageToken", on(listMembers)))
	}
	return all
}

func (r *request) matching(collection string) ([]*google.Resource, string, error) {
	matches, err := parseFilter(r.query.Get("filter"))
	if err != nil {
		return nil, "", err
	}
	found := slices.DeleteFunc(r.Resources(r.project, collection, r.location), func(resource *google.Resource) bool { return !matches(resource) })
	return page(r, found, "maxResults")
}

func list(collection string) func(*request) (doc, error) {
	return func(r *request) (doc, error) {
		shown, next, err := r.matching(collection)
		return sparse(doc{"items": each(shown, r.describe), "nextPageToken": next}), err
	}
}

func aggregatedList(collection string) func(*request) (doc, error) {
	return func(r *request) (doc, error) {
		shown, next, err := r.matching(collection)
		// A place with nothing in it has a warning instead, which is no error.
		empty := "regions/europe-north1"
		if !google.Collections[collection].LivesIn(empty) {
			empty = "zones/europe-north1-a"
		}
		items := map[string]doc{empty: {"warning": doc{"code": "NO_RESULTS_ON_PAGE", "message": "There are no results for scope '" + empty + "' on this page."}}}
		for _, resource := range shown {
			earlier, _ := items[resource.Place][collection].([]doc)
			items[resource.Place] = doc{collection: append(earlier, r.describe(resource))}
		}
		return sparse(doc{"items": items, "nextPageToken": next}), err
	}
}

func listMembers(r *request, group *google.Resource) (doc, error) {
	shown, next, err := page(r, group.Serving(), "maxResults")
	return sparse(doc{"nextPageToken": next, "items": each(shown, func(instance *google.Resource) doc {
		if group.Collection == "instanceGroups" {
			return doc{"instance": instance.Link(), "status": "RUNNING"}
		}
		return doc{"networkEndpoint": doc{"instance": instance.Name, "ipAddress": "10.8.0.5"}}
	})}), err
}

type snapshotBody struct {
	Name, Description, SourceDisk string
	Labels                        map[string]string
	StorageLocations              []string
}

var (
	resourceName = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)
	labelText    = regexp.MustCompile(`^[a-z][-_a-z0-9]{0,62}=[-_a-z0-9]{0,63}$`)
)

func createSnapshot(r *request, disk *google.Resource) (doc, error) {
	body, err := decode[snapshotBody](r)
	if err != nil {
		return nil, err
	}
	return r.snapshot(disk, "createSnapshot", body)
}

func insertSnapshot(r *request) (doc, error) {
	body, err := decode[snapshotBody](r)
	if err != nil {
		return nil, err
	}
	disk := r.Find(body.SourceDisk)
	if disk == nil || disk.Collection != "disks" {
		r.name = path.Base(body.SourceDisk)
		return nil, r.notFound("disks")
	}
	r.call.Resource, r.call.Label = disk.Name, disk.Label
	return r.snapshot(disk, "insert", body)
}

func (r *request) snapshot(disk *google.Resource, verb string, body snapshotBody) (doc, error) {
	if len(body.Labels) > 0 {
		r.needs = append(r.needs, "compute.snapshots.setLabels")
	}
	if err := r.authorize(); err != nil {
		return nil, err
	}
	if !resourceName.MatchString(body.Name) {
		return nil, cloud.Invalid(invalidArgument, "Invalid value for field 'resource.name': '%s'.", body.Name)
	}
	for key, value := range body.Labels {
		if !labelText.MatchString(key + "=" + value) {
			return nil, cloud.Invalid(invalidArgument, "Invalid value for field 'resource.labels': '%s=%s'.", key, value)
		}
	}
	return r.started(r.Snapshot(disk, google.Operation{Project: r.project, Location: r.location, Verb: verb}, body.Name, body.Description, body.Labels))
}

func (r *request) started(op *google.Operation, err error) (doc, error) {
	if err != nil {
		return nil, err
	}
	r.failure = op.Failure
	return computeOperation(op), nil
}

func getOperation(wait bool) func(*request) (doc, error) {
	return func(r *request) (doc, error) {
		op, err := r.operation(google.Compute)
		if err != nil {
			return nil, err
		}
		if wait && !op.Done() {
			r.awaited = op
		}
		return computeOperation(op), nil
	}
}
