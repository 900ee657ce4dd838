package manager

import (
	"context"
	"time"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// SwitchKind is a part of the manager that would delete what is not the cluster's.
const SwitchKind = "manager-switch"

const (
	factAnnotation = "annotation"
	factOff        = "off"
	factWas        = "was"
)

// Switch is an annotation that turns such a part off for one cluster.
type Switch struct {
	On                   *Object
	Annotation, Off, Why string
}

// Switches is the kind that sets a switch before the manager is asked. Its find returns nil if none is needed.
func (d *Deletion) Switches(find func(context.Context, *activities.Scan) (*Switch, error)) activities.Kind {
	return activities.Kind{
		Name: SwitchKind, Activity: "SwitchOffInManager", UndoActivity: "SwitchOnInManager", Typical: time.Second, Vital: true, Safeguard: true,
		Doing: "setting",
		// The patch names the object's UID, so a retry can be quick.
		Policy: activities.Retry(500*time.Millisecond, 10*time.Second, 10),
		// It waits only for the management cluster.
		Patience: 15 * time.Minute,
		Find: func(ctx context.Context, scan *activities.Scan) ([]*pb.Resource, error) {
			s, err := find(ctx, scan)
			if s == nil || s.On.GetAnnotations()[s.Annotation] == s.Off {
				return nil, err
			}
			r := resourceOf(SwitchKind, s.On)
			r.Id, r.Name, r.Claim.Prepares = r.GetId()+"#"+s.Annotation, s.Annotation+"="+s.Off+" on "+s.On.String(), HandoverKey
			r.Evidence = &pb.Evidence{Basis: pb.Basis_BASIS_SERVES, Detail: s.Why}
			facts := r.GetClaim().GetFacts()
			facts[factAnnotation], facts[factOff], facts[factWas] = s.Annotation, s.Off, s.On.GetAnnotations()[s.Annotation]
			return []*pb.Resource{r}, nil
		},
		Observe: d.API.observe(func(r *pb.Resource, o *Object) *activities.Sighting {
			if o == nil || o.GetAnnotations()[activities.Fact(r, factAnnotation)] == activities.Fact(r, factOff) {
				return nil
			}
			return &activities.Sighting{}
		}),
		Delete: func(ctx context.Context, r *pb.Resource) error {
			return d.API.annotate(ctx, r, activities.Fact(r, factOff))
		},
		Undo: func(ctx context.Context, r *pb.Resource) error {
			// A manager that has been asked goes on, whether or not decom does.
			if record, err := d.read(ctx); err != nil || !unasked(record) {
				return err
			}
			return d.API.annotate(ctx, r, activities.Fact(r, factWas))
		},
	}
}

// annotate removes the annotation if value is empty.
func (a *API) annotate(ctx context.Context, r *pb.Resource, value string) error {
	o, err := a.lookUp(ctx, r)
	if o == nil {
		return err
	}
	annotations := map[string]*string{activities.Fact(r, factAnnotation): nil}
	if value != "" {
		annotations[activities.Fact(r, factAnnotation)] = &value
	}
	return a.patch(ctx, o, metadataPatch{Annotations: annotations})
}
