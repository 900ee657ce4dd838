package google

import (
	"maps"
	"slices"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

// Where things are unless a scenario says otherwise.
const (
	DefaultProject = "acme-prod"
	DefaultZone    = "us-central1-a"
	appNamespace   = "store"
)

// Spec is the google block of a scenario, by label. docs/simulator-google.md explains it.
type Spec struct {
	Clusters  map[string]ClusterSpec  `json:"clusters"`
	Resources map[string]ResourceSpec `json:"resources"`
}

// ClusterSpec is a GKE cluster and all that it has made.
type ClusterSpec struct {
	Name     string `json:"name"`
	Project  string `json:"project"`
	Location string `json:"location"`
	// HostProject holds the network of a Shared VPC.
	HostProject string             `json:"hostProject"`
	Autopilot   bool               `json:"autopilot"`
	Routes      bool               `json:"routes"`
	Labels      map[string]string  `json:"labels"`
	Endpoint    cloud.Reachability `json:"endpoint"`
	// State is creating, repairing, repairs-at-delete, deleting, error or gone.
	State string `json:"state"`
	// Count makes so many clusters, with -01, -02 and so on after the label and the name.
	Count int `json:"count"`

	Workloads map[string]Workload `json:"workloads"`
	Exposed   map[string]Exposure `json:"exposed"`
	Claims    map[string]Claim    `json:"claims"`

	Membership       *MembershipSpec `json:"membership"`
	PolicyController *Installation   `json:"policyController"`
	ConfigSync       *ConfigSyncSpec `json:"configSync"`
	HelmGatekeeper   bool            `json:"helmGatekeeper"`
	// Policies adds a template and constraints of the cluster's users.
	Policies bool `json:"policies"`
}

// Workload is a user's Deployment.
type Workload struct {
	Namespace string `json:"namespace"`
	SyncedBy  string `json:"syncedBy"`
}

// Exposure is an object that has a load balancer, or a part of one.
type Exposure struct {
	Kind     string `json:"kind"`
	SyncedBy string `json:"syncedBy"`
	// NEGName replaces the generated name, and Undescribed leaves the NEGs' description empty.
	NEGName     string `json:"negName"`
	Undescribed bool   `json:"undescribed"`
	// Address is the label of an address that the user reserved.
	Address string `json:"address"`
	// ManagedCertificate gives an ingress a certificate that GKE has had issued. One in a cluster may have it.
	ManagedCertificate bool `json:"managedCertificate"`
	// Abandoned leaves the parts without their object.
	Abandoned bool `json:"abandoned"`
}

// Claim is a PersistentVolumeClaim with its volume and disk.
type Claim struct {
	Reclaim  string `json:"reclaim"`
	UsedBy   string `json:"usedBy"`
	Regional bool   `json:"regional"`
}

// MembershipSpec registers a cluster. A fleet feature implies the default one.
type MembershipSpec struct {
	Name     string `json:"name"`
	Project  string `json:"project"`
	Location string `json:"location"`
	// ThroughHub leaves the cluster's own fleet field empty, as older registrations do.
	ThroughHub bool `json:"throughHub"`
	// Bound gives it a subresource, so that its deletion needs force.
	Bound bool `json:"bound"`
}

// Installation is what the fleet has put into a cluster.
type Installation struct {
	EntryRemoved bool `json:"entryRemoved"`
	// Unmarked leaves only the marks that an installation by hand would have too.
	Unmarked bool `json:"unmarked"`
	// OlderForm configures Policy Controller inside the configmanagement spec.
	OlderForm bool `json:"olderForm"`
}

// ConfigSyncSpec is Config Sync, with the fleet's RootSync and the users' own.
type ConfigSyncSpec struct {
	EntryRemoved bool            `json:"entryRemoved"`
	Unmarked     bool            `json:"unmarked"`
	Propagation  string          `json:"propagation"`
	Syncs        map[string]Sync `json:"syncs"`
}

// Sync is a RootSync, or with a namespace a RepoSync.
type Sync struct {
	Namespace   string `json:"namespace"`
	Propagation string `json:"propagation"`
	SyncedBy    string `json:"syncedBy"`
}

// ResourceSpec is a Compute Engine resource beside the clusters.
type ResourceSpec struct {
	// Kind is its collection, such as disks.
	Kind        string            `json:"kind"`
	Name        string            `json:"name"`
	Project     string            `json:"project"`
	Location    string            `json:"location"`
	Description string            `json:"description"`
	Labels      map[string]string `json:"labels"`
	// Uses are the labels of what it holds. Each covers everything below it.
	Uses []string `json:"uses"`
	// Targets is the label of the cluster to whose nodes a firewall rule applies.
	Targets string `json:"targets"`
}

// Labels returns the labels of its blocks.
func (s Spec) Labels() []string {
	return slices.Concat(sortedKeys(s.Clusters), sortedKeys(s.Resources))
}

// NeedsKubernetes reports whether it runs a kube-apiserver.
func (s Spec) NeedsKubernetes() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.Clusters)), func(c ClusterSpec) bool { return c.Endpoint == cloud.Serving })
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
