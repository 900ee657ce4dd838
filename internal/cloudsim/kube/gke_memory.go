package kube

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
	"github.com/decom-project/decom/internal/cloudsim/google"
)

// memoryAPI serves a GKE cluster's objects with no API server. It costs nothing
// to start, and has no validation, defaulting, paging or watch.
type memoryAPI struct {
	world   *cloud.World
	cluster *google.Cluster
}

var errNoSuchResource = cloud.Errorf(http.StatusNotFound, "NotFound", "the server could not find the requested resource")

func (m memoryAPI) answer(w http.ResponseWriter, r *apiRequest) (err error) {
	var reply google.Doc
	m.world.Do(func() { reply, err = m.handle(r) })
	if err != nil {
		return err
	}
	status := http.StatusOK
	if r.Method == http.MethodPost {
		status = http.StatusCreated
	}
	writeJSON(w, status, reply)
	return nil
}

func (m memoryAPI) handle(r *apiRequest) (google.Doc, error) {
	o := m.cluster.Lookup(r.kind, r.namespace, r.name)
	switch {
	case r.plural == "":
		return m.discover(r)
	case r.kind.Kind == "":
		return nil, errNoSuchResource
	case r.URL.Query().Has("watch") || r.subresource != "" && !r.deletes():
		return nil, cloud.Unknown("BadRequest", "%s without a real API server", r.URL)
	case r.verb() == "list":
		return m.list(r)
	case r.verb() == "create" || o == nil && r.patchType() == types.ApplyYAMLPatchType:
		return m.create(r)
	case o == nil:
		return nil, cloud.Errorf(http.StatusNotFound, "NotFound", "%s %q not found", r.plural, r.name)
	case r.deletes():
		return remove(r, o)
	case r.mutating:
		return update(r, o)
	}
	return o.Served().Object, nil
}

func (m memoryAPI) discover(r *apiRequest) (google.Doc, error) {
	var groups []metav1.APIGroup
	var resources []metav1.APIResource
	for _, kind := range m.cluster.Kinds() {
		version := metav1.GroupVersionForDiscovery{GroupVersion: kind.GroupVersion().String(), Version: kind.Version}
		switch i := slices.IndexFunc(groups, func(g metav1.APIGroup) bool { return g.Name == kind.Group }); {
		case kind.Group == "":
		case i < 0:
			groups = append(groups, metav1.APIGroup{Name: kind.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version})
		case !slices.Contains(groups[i].Versions, version):
			groups[i].Versions = append(groups[i].Versions, version)
		}
		if version.GroupVersion == r.apiVersion {
			resources = append(resources, metav1.APIResource{
				Name: kind.Plural, SingularName: strings.ToLower(kind.Kind), Kind: kind.Kind, Namespaced: kind.Namespaced,
				Verbs: []string{"create", "delete", "get", "list", "patch", "update"},
			})
		}
	}
	if r.apiVersion == "v1" {
		resources = append(resources, metav1.APIResource{Name: "pods/eviction", Group: "policy", Version: "v1", Kind: "Eviction", Namespaced: true, Verbs: []string{"create"}})
	}
	switch path := strings.Trim(r.URL.Path, "/"); {
	case path == "version":
		return google.Doc{"major": "1", "minor": "34", "gitVersion": "v1.34.3-gke.1000"}, nil
	case path == "api":
		return google.Doc{"kind": "APIVersions", "versions": []string{"v1"}}, nil
	case path == "apis":
		return google.Doc{"kind": "APIGroupList", "apiVersion": "v1", "groups": groups}, nil
	case len(resources) > 0:
		return google.Doc{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": r.apiVersion, "resources": resources}, nil
	}
	return nil, errNoSuchResource
}

func (m memoryAPI) list(r *apiRequest) (google.Doc, error) {
	byLabel, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err != nil {
		return nil, cloud.Invalid("BadRequest", "%v", err)
	}
	byField, err := fields.ParseSelector(r.URL.Query().Get("fieldSelector"))
	if err != nil {
		return nil, cloud.Invalid("BadRequest", "%v", err)
	}
	items := []google.Doc{}
	for _, o := range m.cluster.List(r.kind, r.namespace) {
		served, values := o.Served(), fields.Set{}
		for _, term := range byField.Requirements() {
			values[term.Field], _, _ = unstructured.NestedString(served.Object, strings.Split(term.Field, ".")...)
		}
		if byLabel.Matches(labels.Set(served.GetLabels())) && byField.Matches(values) {
			items = append(items, served.Object)
		}
	}
	return google.Doc{"apiVersion": r.apiVersion, "kind": r.kind.Kind + "List", "metadata": google.Doc{"resourceVersion": "1"}, "items": items}, nil
}

func (r *apiRequest) patchType() types.PatchType {
	return types.PatchType(r.Header.Get("Content-Type"))
}

// decodeContent reads an object from JSON, YAML or protobuf.
func decodeContent(body []byte) (*unstructured.Unstructured, error) {
	content := &unstructured.Unstructured{Object: google.Doc{}}
	if yaml.Unmarshal(body, &content.Object) == nil {
		return content, nil
	}
	typed, kind, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if err == nil {
		content.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	}
	if err != nil {
		return nil, cloud.Invalid("BadRequest", "%v", err)
	}
	content.SetGroupVersionKind(*kind)
	return content, nil
}

// unstamp drops what an API server keeps by itself.
func unstamp(content *unstructured.Unstructured) *unstructured.Unstructured {
	for _, name := range []string{"resourceVersion", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields", "generation"} {
		unstructured.RemoveNestedField(content.Object, "metadata", name)
	}
	return content
}

func (m memoryAPI) create(r *apiRequest) (google.Doc, error) {
	content, err := decodeContent(r.body)
	if err != nil {
		return nil, err
	}
	content.SetNamespace(r.namespace)
	content.SetName(cmp.Or(content.GetName(), content.GetGenerateName()+m.world.Hex(strconv.Itoa(len(m.cluster.Objects)), 5)))
	if denial := m.cluster.Room(r.kind, r.namespace); denial != nil {
		return nil, denial
	}
	switch {
	case m.cluster.Lookup(r.kind, r.namespace, content.GetName()) != nil:
		return nil, cloud.Errorf(http.StatusConflict, "AlreadyExists", "%s %q already exists", r.plural, content.GetName())
	case r.dryRun:
		return content.Object, nil
	}
	return m.cluster.Create(r.kind, unstamp(content)).Served().Object, nil
}

// precondition refuses a change that was meant for another object, or another version of it.
func precondition(o *google.Object, uid, resourceVersion string) error {
	if uid != "" && uid != o.UID() || resourceVersion != "" && resourceVersion != o.Served().GetResourceVersion() {
		return cloud.Errorf(http.StatusConflict, "Conflict", "Operation cannot be fulfilled on %s %q: the object has been modified", o.Kind.Plural, o.Name)
	}
	return nil
}

func remove(r *apiRequest, o *google.Object) (google.Doc, error) {
	if wanted := r.deleteOptions().Preconditions; wanted != nil {
		if err := precondition(o, string(*cmp.Or(wanted.UID, new(types.UID))), *cmp.Or(wanted.ResourceVersion, new(string))); err != nil {
			return nil, err
		}
	}
	if !r.dryRun {
		o.Delete(r.propagation())
	}
	return google.Doc{"kind": "Status", "apiVersion": "v1", "status": metav1.StatusSuccess}, nil
}

func update(r *apiRequest, o *google.Object) (google.Doc, error) {
	body, err := patched(r, o)
	if err != nil {
		return nil, cloud.Errorf(http.StatusUnprocessableEntity, "Invalid", "%v", err)
	}
	content, err := decodeContent(body)
	if err != nil {
		return nil, err
	}
	if err := precondition(o, string(content.GetUID()), content.GetResourceVersion()); err != nil || r.dryRun {
		return content.Object, err
	}
	o.Update(unstamp(content))
	return o.Served().Object, nil
}

// patched returns the whole object that a PUT or a PATCH asks for. Applying is taken as merging.
func patched(r *apiRequest, o *google.Object) ([]byte, error) {
	current, err := json.Marshal(o.Served().Object)
	if err != nil || r.Method == http.MethodPut {
		return r.body, err
	}
	switch r.patchType() {
	case types.JSONPatchType:
		patch, err := jsonpatch.DecodePatch(r.body)
		if err != nil {
			return nil, err
		}
		return patch.Apply(current)
	case types.StrategicMergePatchType:
		typed, err := scheme.Scheme.New(o.Kind.GroupVersionKind)
		if err != nil {
			return nil, err
		}
		return strategicpatch.StrategicMergePatch(current, r.body, typed)
	}
	patch, err := sigsyaml.YAMLToJSON(r.body)
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(current, patch)
}
