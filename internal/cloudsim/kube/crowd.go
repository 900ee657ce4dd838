package kube

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

var (
	crowdPath = regexp.MustCompile(`^/api/v1/(namespaces/[^/]+/)?(nodes|pods)(?:/([^/]+))?`)
	wire      = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)
	toWire    = scheme.Codecs.EncoderForVersion(wire, corev1.SchemeGroupVersion)
)

// crowd answers for a crowded cluster's nodes and pods, straight from the world.
// It knows only what draining a whole cluster takes: listing, cordoning and
// deleting. Every pod is running on a node, so it ignores field selectors.
type crowd struct {
	world   *cloud.World
	cluster *cloud.Cluster
	owners  map[*cloud.Workload]metav1.OwnerReference

	// The rest is guarded by the world's lock.
	nodes       []*cloud.Instance
	pods        []*cloud.Pod
	podNamed    map[string]*cloud.Pod
	annotations map[*cloud.Instance]map[string]string
}

func newCrowd(world *cloud.World, cluster *cloud.Cluster, owners map[*cloud.Workload]metav1.OwnerReference) *crowd {
	if !cluster.Crowded {
		return nil
	}
	c := &crowd{world: world, cluster: cluster, owners: owners, podNamed: map[string]*cloud.Pod{}, annotations: map[*cloud.Instance]map[string]string{}}
	world.Do(func() {
		c.nodes = world.NodesOf(cluster)
		c.noticePods()
	})
	return c
}

// noticePods adds replacements at the end, so that a page's token stays a position.
func (c *crowd) noticePods() {
	for _, workload := range c.cluster.Workloads {
		for i := len(workload.Pods) - 1; i >= 0 && c.podNamed[workload.Pods[i].Name] == nil; i-- {
			pod := workload.Pods[i]
			c.pods, c.podNamed[pod.Name] = append(c.pods, pod), pod
		}
	}
}

func (c *crowd) serve(w http.ResponseWriter, r *http.Request, call cloud.Call) {
	body, err := io.ReadAll(r.Body)
	var answer runtime.Object
	c.world.Do(func() {
		if err == nil {
			answer, err = c.answer(r, body)
		}
		// The gateway has recorded a read, as a success.
		if call.Mutating || err != nil {
			c.world.Record(call, err)
		}
	})
	if err != nil {
		WriteStatus(w, cloud.AsError(err))
		return
	}
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
	_ = toWire.Encode(answer, w) // The client may be gone.
}

func (c *crowd) answer(r *http.Request, body []byte) (runtime.Object, error) {
	path := crowdPath.FindStringSubmatch(r.URL.Path)
	everything := path[1] == "" && path[3] == "" && !r.URL.Query().Has("labelSelector") && !r.URL.Query().Has("watch")
	switch verb := r.Method + " " + path[2]; {
	case verb == "GET nodes" && everything:
		list := &corev1.NodeList{}
		list.Items, list.Continue = pageOf(r, c.nodes, c.showNode)
		return list, nil
	case verb == "GET pods" && everything:
		c.noticePods()
		list := &corev1.PodList{}
		list.Items, list.Continue = pageOf(r, c.pods, c.showPod)
		return list, nil
	case verb == "PATCH nodes":
		return c.cordon(path[3], body)
	case verb == "DELETE pods":
		return c.deletePod(path[3], body)
	}
	return nil, cloud.Unknown("BadRequest", "%s %s in a crowded cluster", r.Method, r.URL.Path)
}

// pageOf leaves out the things that show returns nil for.
func pageOf[Thing, Item any](r *http.Request, things []Thing, show func(Thing) *Item) (items []Item, next string) {
	limit, _ := strconv.ParseUint(r.URL.Query().Get("limit"), 10, 31) // Zero is no limit, and the first page.
	from, _ := strconv.ParseUint(r.URL.Query().Get("continue"), 10, 31)
	for i := int(from); i < len(things); i++ {
		if limit > 0 && len(items) == int(limit) {
			return items, strconv.Itoa(i)
		}
		if item := show(things[i]); item != nil {
			items = append(items, *item)
		}
	}
	return items, ""
}

func (c *crowd) showNode(node *cloud.Instance) *corev1.Node {
	if node.Gone {
		return nil
	}
	shown := nodeObject(node, node.Cordoned)
	shown.Annotations = c.annotations[node]
	return shown
}

func (c *crowd) showPod(pod *cloud.Pod) *corev1.Pod {
	if pod.Gone {
		return nil
	}
	shown := podObject(pod, c.owners[pod.Workload])
	shown.Namespace, shown.Status.Phase = pod.Workload.Namespace, corev1.PodRunning
	if pod.Stopping {
		// An API server sets the two together.
		shown.DeletionTimestamp, shown.DeletionGracePeriodSeconds = new(metav1.Now()), new(int64(pod.Workload.Grace.Seconds()))
	}
	return shown
}

func (c *crowd) cordon(name string, body []byte) (runtime.Object, error) {
	var patch corev1.Node
	if err := json.Unmarshal(body, &patch); err != nil {
		return nil, err
	}
	for _, node := range c.nodes {
		if node.Name == name && !node.Gone {
			node.Cordoned, c.annotations[node] = patch.Spec.Unschedulable, patch.Annotations
			return c.showNode(node), nil
		}
	}
	return nil, cloud.Errorf(http.StatusNotFound, "NotFound", "nodes %q not found", name)
}

func (c *crowd) deletePod(name string, body []byte) (runtime.Object, error) {
	pod := c.podNamed[name]
	if pod == nil || pod.Gone {
		return nil, cloud.Errorf(http.StatusNotFound, "NotFound", "pods %q not found", name)
	}
	var options metav1.DeleteOptions
	if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, &options); err != nil {
		return nil, err
	}
	shown, grace := c.showPod(pod), pod.Workload.Grace
	if seconds := options.GracePeriodSeconds; seconds != nil {
		grace = time.Duration(*seconds) * time.Second
	}
	c.world.StopPod(pod, grace)
	return shown, nil
}
