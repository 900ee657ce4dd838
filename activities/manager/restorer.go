package manager

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// RestorerKind is whatever would make the top object again. It has no
// resources, and is a kind so that its check can be skipped.
const RestorerKind = "restorer"

var (
	kustomization = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	helmRelease   = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	application   = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
)

func (d *Deletion) restorerKind() activities.Kind {
	return activities.Kind{
		Name: RestorerKind, Gate: true, Stake: "the record is restored and a new cluster is built",
		Find: func(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
			record, err := d.Record(ctx)
			// A record that cannot be read is a blocker already.
			if err != nil || !unasked(record) || d.skips(RestorerKind) {
				return nil, nil //nolint:nilerr // see above
			}
			owner, err := d.restorerOf(ctx, record)
			if owner != "" {
				scan.Block(Objection(
					"take it out of there or suspend that; if it will not restore it, add --skip-kind "+RestorerKind,
					"%s would restore %s, and a new cluster would be built", owner, record.Top))
			}
			return nil, err
		},
	}
}

// restorerOf fails only if it found none and could not look for all.
func (d *Deletion) restorerOf(ctx context.Context, record *Record) (string, error) {
	flux, fluxErr := d.fluxOwner(ctx, record.Top)
	argo, argoErr := d.argoOwner(ctx, record.Top)
	if owner := cmp.Or(controllerOf(record, record.Top), flux, argo); owner != "" {
		return owner, nil
	}
	return "", cmp.Or(fluxErr, argoErr)
}

func controllerOf(record *Record, o *Object) string {
	if owner := metav1.GetControllerOf(o); owner != nil && !record.Has(owner.UID) {
		return "the controller of " + owner.Kind + " " + owner.Name
	}
	return ""
}

// fluxOwner goes by Flux's labels, unless the owner that they name is seen to be gone or suspended.
func (d *Deletion) fluxOwner(ctx context.Context, o *Object) (string, error) {
	for _, kind := range []schema.GroupKind{kustomization, helmRelease} {
		namespace, name := o.GetLabels()[kind.Group+"/namespace"], o.GetLabels()[kind.Group+"/name"]
		if name == "" || cmp.Or(o.GetAnnotations()[kind.Group+"/reconcile"], o.GetLabels()[kind.Group+"/reconcile"]) == "disabled" {
			continue
		}
		owners, err := d.API.List(ctx, kind, namespace, Named(name))
		if err != nil {
			return "", err
		}
		// Where the kind is not served, Flux may run in another cluster.
		served, err := d.API.Serves(ctx, kind)
		if err != nil {
			return "", err
		}
		if !served || slices.ContainsFunc(owners, func(owner *Object) bool { return !owner.Deleting() && !owner.Flag("spec", "suspend") }) {
			return "Flux's " + kind.Kind + " " + namespace + "/" + name, nil
		}
	}
	return "", nil
}

func (d *Deletion) argoOwner(ctx context.Context, o *Object) (string, error) {
	tracked, _, _ := strings.Cut(o.GetAnnotations()["argocd.argoproj.io/tracking-id"], ":")
	// Argo CD may run in another cluster, so its own marks count even with no Application here.
	if name := cmp.Or(tracked, o.GetLabels()["argocd.argoproj.io/instance"]); name != "" {
		return "Argo CD's Application " + name, nil
	}
	// Helm charts set this label too.
	name := o.GetLabels()["app.kubernetes.io/instance"]
	if name == "" {
		return "", nil
	}
	owners, err := d.API.List(ctx, application, "", Named(name))
	if slices.ContainsFunc(owners, func(owner *Object) bool { return !owner.Deleting() }) {
		return "Argo CD's Application " + name, nil
	}
	return "", err
}
