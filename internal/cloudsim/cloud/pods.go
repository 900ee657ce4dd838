package cloud

import (
	"fmt"
	"slices"
	"time"
)

// Workload is a Deployment, StatefulSet or DaemonSet, and stands in for its controller.
type Workload struct {
	Cluster                *Cluster
	Namespace, Name        string
	DaemonSet, StatefulSet bool
	Labels                 map[string]string
	Image                  string
	Args                   []string
	// Manager is the Application or Kustomization that restores its replicas.
	Manager  *Object
	Replicas int
	Grace    time.Duration
	// MinAvailable is its disruption budget; zero means that it has none.
	MinAvailable int
	// PinnedTo is the only node group that its pods can run on, if there is one.
	PinnedTo string
	// Pods holds every pod it has had.
	Pods []*Pod
}

// Pod is one pod on one node.
type Pod struct {
	Workload              *Workload
	Name                  string
	Node                  *Instance
	Ready, Stopping, Gone bool
}

// Harm is a pod that did not get the end it was entitled to.
type Harm struct {
	Pod  *Pod
	What string
	// BudgetOnly marks a broken budget, which cannot be helped when the whole cluster goes.
	BudgetOnly bool
}

func (h Harm) String() string {
	return fmt.Sprintf("pod %s/%s %s", h.Pod.Workload.Namespace, h.Pod.Name, h.What)
}

// Healthy counts the pods that a budget counts.
func (l *Workload) Healthy() int {
	healthy := 0
	for _, p := range l.Pods {
		if p.Ready && !p.Stopping {
			healthy++
		}
	}
	return healthy
}

// Running reports whether a controller that runs as this workload is at work.
func (l *Workload) Running() bool { return !l.Cluster.Gone && l.Replicas > 0 && l.Healthy() > 0 }

func (l *Workload) wanted() []*Pod {
	return slices.DeleteFunc(slices.Clone(l.Pods), func(p *Pod) bool { return p.Stopping })
}

// Scale sets a workload's replicas. Spare pods get their grace period, and no budget applies.
func (w *World) Scale(l *Workload, replicas int) {
	l.Replicas = replicas
	pods := l.wanted()
	for _, p := range pods[min(replicas, len(pods)):] {
		w.endPod(p, l.Grace)
	}
	w.Reschedule(l)
}

func (w *World) endPod(p *Pod, grace time.Duration) {
	p.Stopping = true
	w.after(grace, func() { p.Gone = true })
}

// Budgets do not cover a pod that is still pending.
func (p *Pod) heldByBudget() bool { return p.Ready && p.Workload.Healthy() <= p.Workload.MinAvailable }

// NodesOf returns the instances that are a cluster's nodes.
func (w *World) NodesOf(c *Cluster) []*Instance {
	return Where(w, func(i *Instance) bool { return i.Cluster == c && !i.Unregistered })
}

// StartPod runs one more of a workload's pods on a node.
func (w *World) StartPod(l *Workload, node *Instance) {
	suffix := w.Hex(fmt.Sprint(l.Cluster.Label, l.Name, len(l.Pods)), 8)
	pod := &Pod{Workload: l, Name: l.Name + "-" + suffix, Node: node}
	l.Pods, node.pods = append(l.Pods, pod), append(node.pods, pod)
	w.after(podStartTime, func() { pod.Ready = true })
}

// StopPod handles a client's deletion or eviction of a pod.
func (w *World) StopPod(p *Pod, grace time.Duration) {
	if p.Gone {
		return
	}
	if grace < p.Workload.Grace {
		w.Harms = append(w.Harms, Harm{Pod: p, What: fmt.Sprintf("got %s of its %s grace period", grace, p.Workload.Grace)})
		p.Gone = grace == 0
	}
	if p.Stopping {
		return
	}
	if p.heldByBudget() {
		w.Harms = append(w.Harms, Harm{Pod: p, What: "was deleted against its disruption budget", BudgetOnly: true})
	}
	w.endPod(p, grace)
	w.Reschedule(p.Workload)
}

// Reschedule replaces a Deployment's missing pods, as far as nodes will take them.
func (w *World) Reschedule(l *Workload) {
	nodes := slices.DeleteFunc(w.NodesOf(l.Cluster), func(n *Instance) bool {
		return n.Cordoned || n.Deleting || l.PinnedTo != "" && n.NodeGroup != l.PinnedTo
	})
	if l.DaemonSet || len(nodes) == 0 {
		return
	}
	for range l.Replicas - len(l.wanted()) {
		w.StartPod(l, nodes[len(l.Pods)%len(nodes)])
	}
}

// drain is what EKS does for a managed group: evict until a deadline, then go on regardless.
func (w *World) drain(nodes []*Instance, deadline time.Duration, then func()) {
	for _, n := range nodes {
		n.Cordoned = true
	}
	held := false
	for _, n := range nodes {
		for _, p := range n.pods {
			switch {
			case p.Stopping || p.Workload.DaemonSet:
			case p.heldByBudget():
				held = true
			default:
				w.StopPod(p, p.Workload.Grace)
			}
		}
	}
	if held && w.now < deadline {
		w.after(retryInterval, func() { w.drain(nodes, deadline, then) })
		return
	}
	then()
}

func (w *World) killPods(node *Instance) {
	for _, p := range node.pods {
		if !p.Gone && !p.Workload.DaemonSet {
			w.Harms = append(w.Harms, Harm{Pod: p, What: "was killed with its node " + node.ID})
		}
		p.Stopping, p.Gone = true, true
		w.Reschedule(p.Workload)
	}
}
