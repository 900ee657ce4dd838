package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
	"github.com/decom-project/decom/internal/cloudsim/manager"
)

// sharedLabel covers the objects that belong to no one cluster.
const sharedLabel = "management"

// Management is a management cluster, with the clusters that it manages by label.
type Management struct {
	// Version is Cluster API's; v1beta2 unless set.
	Version string          `json:"version"`
	Down    []manager.Actor `json:"down"`
	// Apply lists YAML files, from the scenario's folder.
	Apply []string `json:"apply"`
	// ServiceAccount is the command's, as namespace/name.
	ServiceAccount string `json:"serviceAccount"`

	Rancher map[string]RancherCluster `json:"rancher"`
	CAPI    map[string]CAPICluster    `json:"capi"`

	// Vanished lists what went before the case begins, in the cloud or among the objects.
	Vanished []string `json:"vanished"`
	// Deleting says how many days ago an object's deletion began.
	Deleting map[string]int `json:"deleting"`
}

// Managed is what the clusters of both managers have. The keys that Cluster has too mean the same.
type Managed struct {
	Placement
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Network is the label of the user's own. Without one the manager has made a network.
	Network     string                `json:"network"`
	Endpoint    cloud.Reachability    `json:"endpoint"`
	OIDC        bool                  `json:"oidc"`
	Groups      map[string]NodeGroup  `json:"groups"`
	Workloads   map[string]Workload   `json:"workloads"`
	Controllers map[string]Controller `json:"controllers"`
	Exposed     map[string]Exposure   `json:"exposed"`
	// Finalizers are other people's, on its top object.
	Finalizers []string `json:"finalizers"`
	// Manages names the Cluster API Clusters that are kept inside it.
	Manages []string `json:"manages"`
}

// managed is a managed cluster being built.
type managed struct {
	*cluster
	record    *manager.Cluster
	namespace string
	// objectName is its name in the management cluster, which need not be its name in the cloud.
	objectName string
	// requested is when its objects were made: just before the first thing in the cloud.
	requested time.Time
}

// Inventory returns what the management cluster holds, or nil if there is none.
func (b *Builder) Inventory() *manager.Inventory { return b.inventory }

// planManagement makes the managed clusters pending, like any other block.
func (b *Builder) planManagement(spec *Management) {
	if spec == nil {
		return
	}
	b.inventory = &manager.Inventory{Version: cmp.Or(spec.Version, manager.V1Beta2), Down: spec.Down}
	if v := b.inventory.Version; v != manager.V1Beta1 && v != manager.V1Beta2 {
		b.failf("the management cluster's version is v1beta1 or v1beta2, not %q", v)
	}
	for _, actor := range spec.Down {
		if !actor.Known() {
			b.failf("%q cannot be down, since it has no stand-in", actor)
		}
	}
	if len(spec.Rancher) > 0 {
		b.addRancher()
	}
	for label, c := range spec.Rancher {
		b.pending[label] = func() { b.addRancherCluster(label, c) }
	}
	for label, c := range spec.CAPI {
		b.pending[label] = func() { b.addCAPICluster(label, c) }
	}
}

// ageManagement applies what happened before the case begins.
func (b *Builder) ageManagement(v *Variant) {
	if v.Management == nil {
		return
	}
	for _, label := range v.Management.Vanished {
		if lookup[cloud.Resource](b, label) != nil {
			b.world.Vanish(label)
		}
	}
	inOrder(v.Management.Deleting, func(label string, days int) {
		if o := lookup[*manager.Object](b, label); o != nil {
			o.DeletedAt, o.Deleting = time.Now().Add(-time.Duration(days)*day), true
			// What has outlived its owners is all that a user can name.
			o.Top = o.Top || !slices.ContainsFunc(o.Owners, func(owner manager.Owner) bool { return !owner.Gone })
		}
	})
	for name, event := range v.Events {
		for _, label := range event.Remove {
			if slices.ContainsFunc(b.inventory.Objects, func(o *manager.Object) bool { return o.Under(label) }) {
				b.failf("event %s: %q covers objects of the management cluster, which no event can remove", name, label)
			}
		}
	}
}

func (b *Builder) beginManaged(label string, spec Managed, usualNamespace string) *managed {
	b.place(spec.Placement, clusterAge)
	name := cmp.Or(spec.Name, label)
	c := &managed{
		cluster: &cluster{
			b: b, label: label, name: name, stack: b.byHand(label, name),
			controllers: map[string]*cloud.Workload{}, managers: map[string]*cloud.Object{},
			spec: Cluster{
				NoStacks: true, Network: spec.Network, Endpoint: spec.Endpoint, OIDC: spec.OIDC, Groups: spec.Groups,
				Workloads: spec.Workloads, Controllers: spec.Controllers, Exposed: spec.Exposed, manages: spec.Manages,
			},
		},
		record: &manager.Cluster{Label: label}, namespace: cmp.Or(spec.Namespace, usualNamespace), objectName: name, requested: b.born,
	}
	b.inventory.Clusters = append(b.inventory.Clusters, c.record)
	return c
}

// settle puts a cluster in the user's network, or else in one that its manager makes.
func (c *managed) settle(own func() *network) {
	if c.spec.Network == "" {
		c.network = own()
	} else {
		c.network = c.b.network(c.spec.Network)
	}
	c.b.networks[c.label] = c.network
}

// populate adds what runs in the cluster.
func (c *managed) populate() {
	c.moveIn()
	for _, name := range c.spec.manages {
		c.addObject(&cloud.Object{Kind: cloud.ManagedCluster, Namespace: "default", Name: name})
	}
}

// addAPI gives a cluster that EKS does not run its Kubernetes API, which is in no account.
func (c *managed) addAPI(nodeGroup *cloud.SecurityGroup) {
	m := c.b.meta(c.label+"/api", "Kubernetes::API", c.name)
	m.Scope, m.Name = cloud.Scope{}, c.name
	c.Cluster = add(c.b, &cloud.Cluster{Meta: m, Status: cloud.Active, Reachability: c.reachability(), Group: nodeGroup})
}

// serveThrough ends the API as soon as one of the things that it needs begins to go.
func (c *managed) serveThrough(needs ...cloud.Resource) {
	c.Parent = needs[0]
	c.b.world.React(0, func() bool {
		return !c.Gone && slices.ContainsFunc(needs, func(r cloud.Resource) bool { return r.Info().Gone || r.Info().Deleting })
	}, func() { c.Gone = true })
}

// addNode adds an instance that a Machine stands for.
func (c *managed) addNode(label, group string, groups []*cloud.SecurityGroup) *cloud.Instance {
	i := c.b.addInstance(label, c.network.private[0], groups)
	i.Cluster, i.NodeGroup = c.Cluster, group
	if spec := c.spec.Groups[group]; spec.Leaks {
		nodeGroup{NodeGroup: spec, cluster: c.cluster, name: group}.join(nil, nil)(i)
	}
	return i
}

// addEKSGroup adds a managed node group, which a controller makes again while its object lives.
func (c *managed) addEKSGroup(key, name string, role *cloud.Role, tended func() bool, made func(*cloud.NodeGroup)) {
	var group *cloud.NodeGroup
	provide := func() {
		label := c.b.again(c.label + "/groups/" + key + "/nodes")
		nodeGroup{NodeGroup: c.spec.Groups[key], cluster: c.cluster, name: name, label: label, stack: c.stack, role: role}.addManaged()
		group = lookup[*cloud.NodeGroup](c.b, label)
		made(group)
	}
	provide()
	c.b.world.React(cloud.ControllerTime, func() bool { return group.Gone && !c.Gone && !c.Deleting && tended() }, func() {
		c.b.resume(c.Scope)
		provide()
	})
}

// object adds one of the cluster's objects, in its namespace.
func (c *managed) object(part string, kind *manager.Kind, name string, finalizers ...string) *manager.Object {
	o := c.b.addManagerObject(c.label+"/objects/"+part, kind, c.namespace, name)
	o.Created, o.Cluster, o.Finalizers = c.requested, c.record, slices.Clone(finalizers)
	return o
}

// part adds an object that bears its Cluster API Cluster's name, under the owner that controls it.
func (c *managed) part(part string, kind *manager.Kind, name string, owner *manager.Object, finalizers ...string) *manager.Object {
	o := c.object(part, kind, name, finalizers...)
	o.Labels[manager.ClusterLabel], o.Owners = c.objectName, []manager.Owner{{Object: owner, Controller: true, Blocks: true}}
	return o
}

func (b *Builder) addManagerObject(label string, kind *manager.Kind, namespace, name string) *manager.Object {
	o := add(b, &manager.Object{
		Label: label, Type: kind.Name + "." + cmp.Or(kind.Group, "core"), ID: name, Name: name, Created: time.Now().Add(-2 * clusterAge),
		Kind: kind, Namespace: namespace, UID: b.world.UUID(label), Labels: tags{}, Annotations: tags{}, Fields: fields("spec: {}"),
	})
	b.inventory.Objects = append(b.inventory.Objects, o)
	return o
}

// shared returns an object that clusters have in common, and adds it on first mention.
func (b *Builder) shared(part string, kind *manager.Kind, namespace, name string, content func() string) *manager.Object {
	o, ok := b.labels[sharedLabel+"/"+part].(*manager.Object)
	if !ok {
		o = b.addManagerObject(sharedLabel+"/"+part, kind, namespace, name)
		o.Fields = content
	}
	return o
}

// addKubeconfig adds the secret by which a manager reaches its cluster.
func (c *managed) addKubeconfig(name, secretType string, owner manager.Owner) *manager.Object {
	secret := c.object("kubeconfig", manager.Secret, name+"-kubeconfig")
	secret.Labels[manager.ClusterLabel], secret.Owners = name, []manager.Owner{owner}
	c.Token = c.b.world.Hex(secret.Label, 40)
	secret.Fields = func() string {
		return secretFields(secretType, tags{"value": manager.Kubeconfig(name, c.Endpoint, c.CAPEM, c.Token)})
	}
	return secret
}

func secretFields(secretType string, data tags) string {
	encoded := map[string][]byte{}
	for key, value := range data {
		encoded[key] = []byte(value)
	}
	return fmt.Sprintf("type: %s\ndata: %s", secretType, asJSON(encoded))
}

// fields is YAML that is known when the cloud is built.
func fields(format string, args ...any) func() string {
	text := fmt.Sprintf(format, args...)
	return func() string { return text }
}

// asJSON is for maps and lists of text, which always encode. The result is YAML too.
func asJSON[T any](value T) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}

func idsOf[T cloud.Resource](resources []T) []byte {
	ids := []string{}
	for _, r := range resources {
		ids = append(ids, r.Info().ID)
	}
	return asJSON(ids)
}

// under returns what exists of one type under a label, but for what goes with something else.
func under[T cloud.Resource](b *Builder, label string) (found []cloud.Resource) {
	for _, r := range cloud.Where(b.world, func(r T) bool { return r.Info().Under(label) && r.Info().Parent == nil }) {
		found = append(found, r)
	}
	return found
}
