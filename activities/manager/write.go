package manager

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/kube"
)

// delete goes by UID, and in the background: in the foreground the garbage
// collector would take an object's children out of their manager's order.
func (a *API) delete(ctx context.Context, o *Object) error {
	objects, err := a.objects(ctx, o.Kind(), o.GetNamespace())
	if objects == nil {
		return err
	}
	err = objects.Delete(ctx, o.GetName(), metav1.DeleteOptions{
		Preconditions: metav1.NewUIDPreconditions(string(o.GetUID())), PropagationPolicy: new(metav1.DeletePropagationBackground),
	})
	return classifyWrite(err)
}

type metadataPatch struct {
	UID             types.UID          `json:"uid"`
	ResourceVersion string             `json:"resourceVersion,omitempty"`
	Finalizers      *[]string          `json:"finalizers,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
}

// patch fails, and is tried again, if o has changed or been replaced since it was read.
func (a *API) patch(ctx context.Context, o *Object, metadata metadataPatch) error {
	objects, err := a.objects(ctx, o.Kind(), o.GetNamespace())
	if objects == nil {
		return err
	}
	metadata.UID, metadata.ResourceVersion = o.GetUID(), o.GetResourceVersion()
	body, err := json.Marshal(map[string]metadataPatch{"metadata": metadata})
	if err != nil {
		return err
	}
	_, err = objects.Patch(ctx, o.GetName(), types.MergePatchType, body, metav1.PatchOptions{})
	return classifyWrite(err)
}

func classifyWrite(err error) error {
	if kube.WebhookFailed(err) {
		return &activities.Error{Message: "the management cluster says: " + err.Error(), Remedy: "mend that"}
	}
	return Classify(err)
}
