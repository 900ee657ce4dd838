package fleet

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/kube"
	pb "github.com/decom-project/decom/api/decom/v1"
)

const (
	// savedNamespace is in each member's own cluster. decom never deletes it.
	savedNamespace = "decom-saved"
	savedLabel     = "decom/saved-from"
	savedKey       = "objects.yaml"
	// versionsNote lists the objects in a copy, so that a changed one is saved again.
	versionsNote = "decom/objects"
	// proofNote has the UIDs of the namespaces that were proved the fleet's, for a machine with no other record.
	proofNote = "decom/namespaces"
	// secretNote is set where a Secret of the same name has the objects' credentials.
	secretNote = "decom/has-secret"

	// A ConfigMap or a Secret holds 1 MiB, and its annotations 256 KiB.
	maxCopyBytes   = 1<<20 - 1024
	maxCopyObjects = 2000
)

func (m *member) readCopies(ctx context.Context, in *installation) (err error) {
	in.copies, err = in.api.List(ctx, configMaps, savedNamespace, savedLabel+"="+m.asked.GetFeature())
	return err
}

// version changes with an object's spec, and not with the annotation that decom sets.
func version(object kube.Object) string {
	return string(object.GetUID()) + "@" + strconv.FormatInt(object.GetGeneration(), 10)
}

// unsaved are the user's objects that no copy has, templates first: a constraint's kind comes from its template.
func (m *member) unsaved(in *installation) []kube.Object {
	saved := map[string]bool{}
	for _, held := range in.copies {
		for id := range strings.FieldsSeq(held.GetAnnotations()[versionsNote]) {
			uid, _, _ := strings.Cut(id, "@")
			saved[id], saved[uid] = true, true
		}
	}
	objects := slices.DeleteFunc(slices.Clone(in.objects), func(object kube.Object) bool {
		data := m.feature.owns(object.Resource.Group) && object.GetKind() != "ConfigManagement"
		// Being deleted raises an object's generation.
		return !data || saved[version(object)] || object.GetDeletionTimestamp() != nil && saved[string(object.GetUID())]
	})
	slices.SortStableFunc(objects, func(a, b kube.Object) int {
		return strings.Count(a.Resource.Group, constraintGroup) - strings.Count(b.Resource.Group, constraintGroup)
	})
	return objects
}

// manifest is an object as kubectl apply takes it, with nothing that a server or a controller set.
func manifest(object kube.Object) ([]byte, error) {
	clean := object.DeepCopy()
	delete(clean.Object, "status")
	delete(clean.Object, "metadata")
	annotations := object.GetAnnotations()
	delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
	// Restored, it is the user's, and must not pass for a sign of the fleet.
	delete(annotations, hubMark)
	delete(annotations, doomedNote)
	clean.SetName(object.GetName())
	clean.SetNamespace(object.GetNamespace())
	clean.SetLabels(object.GetLabels())
	if len(annotations) > 0 {
		clean.SetAnnotations(annotations)
	}
	document, err := yaml.Marshal(clean.Object)
	return append([]byte("---\n"), document...), err
}

// batch is as many objects as one copy holds.
type batch struct {
	yaml     []byte
	versions []string
}

func batches(objects []kube.Object) ([]batch, error) {
	var all []batch
	for _, object := range objects {
		document, err := manifest(object)
		if err != nil {
			return nil, err
		}
		if len(document) > maxCopyBytes {
			return nil, &activities.Error{
				Message: describe(object) + " is too large for a ConfigMap", Remedy: "save it yourself and delete it, or save nothing", Flags: []string{"--skip-kind", SaveKind},
			}
		}
		if n := len(all) - 1; n < 0 || len(all[n].yaml)+len(document) > maxCopyBytes || len(all[n].versions) == maxCopyObjects {
			all = append(all, batch{})
		}
		last := &all[len(all)-1]
		last.yaml, last.versions = append(last.yaml, document...), append(last.versions, version(object))
	}
	return all, nil
}

func newObject(resource schema.GroupVersionResource, kind, namespace, name string) kube.Object {
	object := kube.Object{Unstructured: &unstructured.Unstructured{}, Resource: resource}
	object.SetAPIVersion("v1")
	object.SetKind(kind)
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// credentialsOf reads the Secrets that sync objects name and that would go with the feature's namespaces.
// Only this step reads any, and by name, so a plan needs no access to Secrets.
func (m *member) credentialsOf(ctx context.Context, api *kube.API, objects []kube.Object) ([]kube.Object, error) {
	var found []kube.Object
	for _, object := range objects {
		for _, name := range secretsOf(object) {
			if !m.feature.has(object.GetNamespace()) || slices.ContainsFunc(found, func(secret kube.Object) bool { return secret.GetName() == name }) {
				continue
			}
			secret, err := api.Get(ctx, secrets, object.GetNamespace(), name)
			if err != nil {
				return nil, err
			}
			if secret != nil {
				found = append(found, *secret)
			}
		}
	}
	return found, nil
}

// copiesFor makes the Secrets and then the ConfigMaps, so that an object counts as
// saved only once its credentials are. Their names sort in the order to apply them in.
func (m *member) copiesFor(in *installation, public, private []kube.Object, now time.Time) ([]kube.Object, error) {
	plain, err := batches(public)
	secret, secretErr := batches(private)
	if err = cmp.Or(err, secretErr); err != nil {
		return nil, err
	}
	var proved []string
	for _, namespace := range in.namespaces {
		proved = append(proved, string(namespace.GetUID()))
	}
	var copies []kube.Object
	stamp := strings.ReplaceAll(now.UTC().Format("20060102-150405.000"), ".", "")
	hold := func(resource schema.GroupVersionResource, kind string, i int, data string, notes map[string]string) {
		held := newObject(resource, kind, savedNamespace, fmt.Sprintf("%s-%s-%03d", m.asked.GetFeature(), stamp, i+1))
		held.SetLabels(map[string]string{savedLabel: m.asked.GetFeature()})
		held.SetAnnotations(notes)
		held.Object["data"], held.Object["immutable"] = map[string]any{savedKey: data}, true
		copies = append(copies, held)
	}
	for i, b := range secret {
		hold(secrets, "Secret", i, base64.StdEncoding.EncodeToString(b.yaml), nil)
	}
	for i, b := range plain {
		notes := map[string]string{versionsNote: strings.Join(b.versions, " "), proofNote: strings.Join(proved, " ")}
		if i < len(secret) {
			notes[secretNote] = "true"
		}
		hold(configMaps, "ConfigMap", i, string(b.yaml), notes)
	}
	return copies, nil
}

func (m *member) observeSave(ctx context.Context, _ *pb.Resource) (*activities.Sighting, error) {
	in, err := m.inspect(ctx)
	if in == nil || len(m.unsaved(in)) == 0 {
		return nil, err
	}
	return &activities.Sighting{}, nil
}

func (m *member) save(ctx context.Context, _ *pb.Resource) error {
	in, err := m.inspect(ctx)
	if in == nil {
		return err
	}
	unsaved := m.unsaved(in)
	credentials, err := m.credentialsOf(ctx, in.api, unsaved)
	if err != nil {
		return err
	}
	copies, err := m.copiesFor(in, unsaved, credentials, time.Now())
	if len(copies) == 0 {
		return err
	}
	home, err := in.api.Get(ctx, namespaces, "", savedNamespace)
	if err != nil {
		return err
	}
	if home == nil {
		copies = slices.Insert(copies, 0, newObject(namespaces, "Namespace", "", savedNamespace))
	}
	for _, object := range copies {
		if err := in.api.Create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// checkSaved is asked again before each step that could remove the user's objects, so that no slip in the graph loses one.
func (m *member) checkSaved(in *installation) error {
	if unsaved := m.unsaved(in); len(unsaved) > 0 && !m.skips(SaveKind) {
		return activities.HeldBy(describe(unsaved[0]), "%s has not been saved", describe(unsaved[0]))
	}
	return nil
}

// wasProved reports whether a copy records that one of these very namespaces is the fleet's.
func (in *installation) wasProved() bool {
	return slices.ContainsFunc(in.copies, func(held kube.Object) bool {
		return slices.ContainsFunc(in.namespaces, func(namespace kube.Object) bool {
			return slices.Contains(strings.Fields(held.GetAnnotations()[proofNote]), string(namespace.GetUID()))
		})
	})
}

func (s *scope) restoreNotice() string {
	return fmt.Sprintf(`Your own objects are saved in each member's namespace %s. With %s installed again, restore them with: `+
		`kubectl get configmaps -n %[1]s -l %[3]s=%[4]s -o jsonpath='{range .items[*]}{.data.objects\.yaml}{end}' | kubectl apply -f -`,
		savedNamespace, s.feature.title, savedLabel, s.asked.GetFeature())
}
