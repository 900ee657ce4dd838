package aws

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"k8s.io/client-go/rest"

	"github.com/decom-project/decom/plan"
)

var regionOfZone = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d`)

// Manager is Rancher or Cluster API, as a Scope needs it.
type Manager struct {
	// Record is read once. It is empty when the manager's objects have gone.
	Record func(context.Context) (*Record, error)
	// Kubeconfig reaches a cluster that is not EKS's, or returns nil.
	Kubeconfig func(context.Context) (*rest.Config, error)
	// Work is the key of the manager's own work on the deletion.
	Work string
}

// Record is what a manager's objects say of a cluster in AWS.
type Record struct {
	// Source names the object that says most.
	Source string `json:"-"`
	Region string `json:"-"`
	// Account is empty unless an ARN gives it away.
	Account string `json:"-"`
	// Cluster is EKS's name for it or, if it is SelfManaged, the name in its tags.
	Cluster     string `json:"-"`
	SelfManaged bool   `json:"-"`
	// Provider is the name in the ownership tags of Cluster API's AWS provider.
	Provider string `json:"-"`
	// These tell the cluster from another of its name, where they are known.
	VPC, Endpoint, Issuer string    `json:"-"`
	Subnets               []string  `json:"-"`
	Created, Deleted      time.Time `json:"-"`
	// Addresses has, by Name tag, those of the instances whose ids the manager has lost.
	Addresses map[string][]string `json:"-"`
	// NATGateways is how many the network had.
	NATGateways int `json:"-"`

	// Made is by kind, and id or name. It and the next two are pinned as JSON, so their names are a stored format.
	Made map[string]Made `json:"made,omitempty"`
	// Supplied are the ids that the user gave the manager.
	Supplied []string `json:"supplied,omitempty"`
	// Uncreated says that the manager got no further than the network, and will delete nothing.
	Uncreated bool `json:"uncreated,omitempty"`

	// Namesakes are the manager's other clusters that have the same tags.
	Namesakes []*Record `json:"-"`
}

// Made is a resource that a record names.
type Made struct {
	// IfTagged says that the record names it whoever made it, and only the provider's tag tells.
	IfTagged bool `json:"ifTagged,omitempty"`
	// Member, for a stack, is an id that it must list to be the cluster's.
	Member string `json:"member,omitempty"`
	// Unused, for a stack, says that the manager deletes it by name although the record does not use it.
	Unused bool `json:"unused,omitempty"`
	// Abandoned says that the manager does not delete it.
	Abandoned bool `json:"abandoned,omitempty"`
}

// Add ignores an empty id.
func (r *Record) Add(kind, id string, made Made) {
	if id == "" {
		return
	}
	if r.Made == nil {
		r.Made = map[string]Made{}
	}
	r.Made[plan.Key(kind, id)] = made
}

// NoteAccount takes the account from any of these that is an ARN, unless it is known.
func (r *Record) NoteAccount(ids ...string) {
	for _, id := range ids {
		if parsed, err := arn.Parse(id); err == nil && r.Account == "" {
			r.Account = parsed.AccountID
		}
	}
}

// NoteNode takes an instance, and the region if it is not known, from a node's provider id.
func (r *Record) NoteNode(providerID string) (instance string) {
	parts := strings.Split(providerID, "/")
	if len(parts) < 2 || parts[0] != "aws:" || !strings.HasPrefix(parts[len(parts)-1], "i-") {
		return ""
	}
	if r.Region == "" {
		r.Region = regionOfZone.FindString(parts[len(parts)-2])
	}
	return parts[len(parts)-1]
}

// ids are those of one kind.
func (r *Record) ids(kind string) (ids []string) {
	for _, key := range slices.Sorted(maps.Keys(r.Made)) {
		if id, ok := strings.CutPrefix(key, kind+"/"); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// record joins what the manager says now to what it said when the deletion
// began. Without a manager it is empty.
func (s *Scope) record(ctx context.Context) (*Record, error) {
	return s.managerRecord.Get(func() (*Record, error) {
		joined := &Record{Made: map[string]Made{}}
		if s.Manager == nil {
			return joined, nil
		}
		now, err := s.Manager.Record(ctx)
		if err != nil {
			return nil, err
		}
		if pinned := s.pin(pinRecord); pinned != "" {
			if err := json.Unmarshal([]byte(pinned), joined); err != nil {
				return nil, err
			}
		}
		maps.Copy(joined.Made, now.Made)
		joined.Supplied, joined.Namesakes, joined.Addresses = append(joined.Supplied, now.Supplied...), now.Namesakes, now.Addresses
		joined.NATGateways = now.NATGateways
		return joined, nil
	})
}
