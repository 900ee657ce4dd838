package cloud

import (
	"fmt"
	"time"
)

// Instance is an EC2 instance, and a Kubernetes node if it has node labels.
type Instance struct {
	Meta
	Subnet    *Subnet
	Groups    []*SecurityGroup
	Profile   *InstanceProfile
	Group     *AutoScalingGroup
	KeyName   string
	Protected bool
	// StopProtected keeps it from being terminated too.
	StopProtected bool
	Spot          bool
	// Restarted is when it was last started after a stop, if it ever was.
	Restarted time.Time
	// OnEnd leaves something behind as the instance ends.
	OnEnd func()

	// Cluster is the cluster it has joined, as the node called Name.
	Cluster    *Cluster
	NodeGroup  string
	NodeLabels map[string]string
	Cordoned   bool
	// Unregistered is set when a client deletes the Node object.
	Unregistered bool

	pods []*Pod
}

func (i *Instance) settings() string {
	return fmt.Sprintf("protected %t, stop-protected %t, cordoned %t, unregistered %t", i.Protected, i.StopProtected, i.Cordoned, i.Unregistered)
}

// Protect sets disableApiTermination.
func (i *Instance) Protect(on bool) { i.Protected = on }

func (i *Instance) delete(w *World) error {
	if _, managed := i.Parent.(*Cluster); managed {
		return refuse("OperationNotPermitted", "The instance '%s' is managed by eks.amazonaws.com and may not be terminated.", i.ID)
	}
	if attribute := i.Protection(); attribute != "" {
		return refuse("OperationNotPermitted", "The instance '%s' may not be terminated. Modify its '%s' instance attribute and try again.", i.ID, attribute)
	}
	i.terminate(w)
	return nil
}

// Protection is an attribute that keeps it from being terminated, or "".
func (i *Instance) Protection() string {
	switch {
	case i.Protected:
		return "disableApiTermination"
	case i.StopProtected:
		return "disableApiStop"
	}
	return ""
}

func (i *Instance) terminate(w *World) {
	if i.Deleting || i.Gone {
		return
	}
	i.Deleting = true
	w.killPods(i)
	w.after(instanceTime, func() {
		if i.Gone {
			return
		}
		w.remove(i)
		if i.OnEnd != nil {
			i.OnEnd()
		}
		if g := i.Group; g != nil && !g.Gone && len(w.InstancesOf(g)) < g.Size {
			g.Launch()
		}
	})
}

// LaunchTemplate describes instances to be launched. Nothing holds it.
type LaunchTemplate struct{ Meta }

// KeyPair is an SSH key. Nothing holds it.
type KeyPair struct{ Meta }

// Deletion protections of an Auto Scaling group.
const (
	PreventNothing       = "none"
	PreventForceDeletion = "prevent-force-deletion"
	PreventAllDeletion   = "prevent-all-deletion"
)

// AutoScalingGroup keeps Size instances running.
type AutoScalingGroup struct {
	Meta
	Size       int
	Subnets    []*Subnet
	Template   Resource
	Protection string
	// Launch adds one instance.
	Launch func()
}

func (g *AutoScalingGroup) settings() string { return "protection " + g.Protection }

// Protect prevents all deletion, or none.
func (g *AutoScalingGroup) Protect(on bool) {
	g.Protection = PreventNothing
	if on {
		g.Protection = PreventAllDeletion
	}
}

// InstancesOf returns a group's instances.
func (w *World) InstancesOf(g *AutoScalingGroup) []*Instance {
	return Where(w, func(i *Instance) bool { return i.Group == g })
}

// DeleteAutoScalingGroup deletes a group as its API does.
func (w *World) DeleteAutoScalingGroup(g *AutoScalingGroup, force bool) error {
	switch {
	case g.Deleting:
		return nil
	case force && g.Protection == PreventForceDeletion:
		return g.protectionError()
	case !force && len(w.InstancesOf(g)) > 0:
		return refuse("ResourceInUse", "You cannot delete an AutoScalingGroup while there are instances still in the group.")
	}
	return g.delete(w)
}

func (g *AutoScalingGroup) delete(w *World) error {
	if g.Protection == PreventAllDeletion {
		return g.protectionError()
	}
	g.empty(w)
	w.removeAfter(autoScalingGroupTime, g)
	return nil
}

func (g *AutoScalingGroup) protectionError() error {
	return refuse("ValidationError", "Auto Scaling group %s has deletion protection %s.", g.ID, g.Protection)
}

// empty ignores the instances' termination protection, as Auto Scaling does.
func (g *AutoScalingGroup) empty(w *World) {
	g.Size = 0
	instances := w.InstancesOf(g)
	for _, i := range instances {
		i.Cordoned = true
	}
	for _, i := range instances {
		i.terminate(w)
	}
}
