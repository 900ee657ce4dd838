// Package scenario reads scenario files and builds the cloud that they describe.
// docs/simulator.md explains the format.
package scenario

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"github.com/decom-project/decom/internal/cloudsim/awsapi"
	"github.com/decom-project/decom/internal/cloudsim/cloud"
	"github.com/decom-project/decom/internal/cloudsim/google"
)

// Default names a scenario's own variant, and the principal that commands run as.
const Default = cloud.DefaultPrincipal

// Scenario is one file: a case, and its variations.
type Scenario struct {
	Name string
	// Variants starts with the default one; the others follow by name.
	Variants []*Variant
	// Source is the YAML that it was read from.
	Source string
	// Folder holds its file, and is where the paths in it start.
	Folder string
}

// Variant is one complete case.
type Variant struct {
	Name  string `json:"-"`
	About string `json:"about"`
	// Args are the decom arguments that the case is meant for; ${label} stands for an id.
	Args []string `json:"args"`
	Contents
	Management *Management `json:"management"`
	// Earlier lists labels whose deletion was tried before the case begins.
	Earlier    []string             `json:"earlier"`
	API        awsapi.Options       `json:"api"`
	Quirks     cloud.Quirks         `json:"quirks"`
	Principals map[string]Principal `json:"principals"`
	Events     map[string]Event     `json:"events"`
	Faults     []Fault              `json:"faults"`
	Expect     Expectation          `json:"expect"`
}

// Contents is what exists in the cloud, by label.
type Contents struct {
	Clusters  map[string]Cluster  `json:"clusters"`
	Resources map[string]Resource `json:"resources"`
	Google    google.Spec         `json:"google"`
	// OtherStacks is a number of unrelated stacks.
	OtherStacks int `json:"otherStacks"`
}

// Principal is someone who calls the cloud.
type Principal struct {
	Account string         `json:"account"`
	Deny    []cloud.Denial `json:"deny"`
}

// Event is a change that someone other than the client makes.
type Event struct {
	Remove    []string `json:"remove"`
	Add       Contents `json:"add"`
	Protect   []string `json:"protect"`
	Unprotect []string `json:"unprotect"`
	// ExpireCredentials, RenewCredentials and AllowAll apply to every principal.
	ExpireCredentials bool `json:"expireCredentials"`
	RenewCredentials  bool `json:"renewCredentials"`
	AllowAll          bool `json:"allowAll"`
}

// Fault is something that happens once, when its trigger first holds.
type Fault struct {
	When Trigger `json:"when"`
	// Kill ends the command with SIGKILL. It then runs again, as it does after an Exit trigger.
	Kill bool `json:"kill"`
	// LoseState empties the command's state folder before it runs again.
	LoseState bool `json:"loseState"`
	// Apply names an event.
	Apply string `json:"apply"`
}

// Trigger has exactly one field set.
type Trigger struct {
	// Deleting holds when anything under a label has begun to go.
	Deleting string `json:"deleting"`
	// Gone holds when the resource with a label has gone.
	Gone string `json:"gone"`
	// Call holds once an action, such as eks:DeleteCluster, has been called.
	Call string `json:"call"`
	// Exit holds when the command ends with this code.
	Exit *int `json:"exit"`
}

// Expectation is the right outcome. Of the labels in Gone, Stay and Either, the
// longest that covers a resource decides; what none covers must stay unchanged.
type Expectation struct {
	// Exit lists the acceptable exit codes; by default only 0.
	Exit []int `json:"exit"`
	// Mentions must all be in the output; "a|b" accepts either.
	Mentions []string `json:"mentions"`
	Gone     []string `json:"gone"`
	Stay     []string `json:"stay"`
	Either   []string `json:"either"`
	// BackedUp lists volumes that must leave a snapshot, begun after their pods stopped and complete before they went.
	BackedUp []string `json:"backedUp"`
	// Refusals is how many calls may be refused, where only a refusal tells which outcome the cloud has.
	Refusals int `json:"refusals"`
	// Untouched forbids every mutating call.
	Untouched bool `json:"untouched"`
	// OnlyTop forbids deleting any of the management cluster's objects but a cluster's top one.
	OnlyTop bool `json:"onlyTop"`
	// Events lists the managed clusters whose top object must get an event.
	Events []string `json:"events"`
}

// Load reads a scenario file. A key that it does not know is an error.
func Load(path string) (*Scenario, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s, err := Parse(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s.Folder = filepath.Dir(path)
	return s, nil
}

// Parse reads a scenario from its YAML.
func Parse(name string, source []byte) (*Scenario, error) {
	whole, err := yaml.YAMLToJSONStrict(source)
	if err != nil {
		return nil, err
	}
	var file struct {
		Variants map[string]json.RawMessage `json:"variants"`
	}
	if err := json.Unmarshal(whole, &file); err != nil {
		return nil, err
	}
	base, err := jsonpatch.MergePatch(whole, []byte(`{"variants": null}`))
	if err != nil {
		return nil, err
	}
	first, err := decode(Default, base)
	if err != nil {
		return nil, err
	}
	s := &Scenario{Name: name, Variants: []*Variant{first}, Source: string(source)}
	for _, variant := range sortedKeys(file.Variants) {
		v, err := overlay(variant, base, file.Variants[variant])
		if err != nil {
			return nil, fmt.Errorf("variant %s: %w", variant, err)
		}
		s.Variants = append(s.Variants, v)
	}
	return s, nil
}

// overlay merges a variant into the base, except that an expectation is replaced whole.
func overlay(name string, base, patch []byte) (*Variant, error) {
	var keys map[string]json.RawMessage
	err := json.Unmarshal(patch, &keys)
	if keys["expect"] != nil {
		base, err = jsonpatch.MergePatch(base, []byte(`{"expect": null}`))
	}
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(base, patch)
	if err != nil {
		return nil, err
	}
	return decode(name, merged)
}

func decode(name string, document []byte) (*Variant, error) {
	v := &Variant{Name: name}
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		return nil, err
	}
	if len(v.Expect.Exit) == 0 {
		v.Expect.Exit = []int{0}
	}
	if bucket := v.API.Throttle; bucket != nil && (bucket.Burst < 1 || bucket.Refill <= 0) {
		return nil, errors.New("throttle needs a burst and a refill above zero")
	}
	for _, fault := range v.Faults {
		if _, ok := v.Events[fault.Apply]; !ok && fault.Apply != "" {
			return nil, fmt.Errorf("a fault applies %q, which is not under events", fault.Apply)
		}
		when := fault.When
		if count(when.Deleting != "", when.Gone != "", when.Call != "", when.Exit != nil) != 1 {
			return nil, errors.New("a fault's when needs exactly one of deleting, gone, call and exit")
		}
	}
	return v, nil
}

// Variant returns the variant with this name; an empty name is the default.
func (s *Scenario) Variant(name string) (*Variant, error) {
	var names []string
	for _, v := range s.Variants {
		if v.Name == name || name == "" {
			return v, nil
		}
		names = append(names, v.Name)
	}
	return nil, fmt.Errorf("scenario %s has no variant %q; it has %s", s.Name, name, strings.Join(names, ", "))
}

// NeedsKubernetes reports whether the variant runs a kube-apiserver.
func (v *Variant) NeedsKubernetes() bool {
	return v.Management != nil || v.Google.NeedsKubernetes() || slices.ContainsFunc(slices.Collect(maps.Values(v.Clusters)), Cluster.serves)
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

func (t Trigger) String() string {
	switch {
	case t.Exit != nil:
		return fmt.Sprint("exit ", *t.Exit)
	case t.Call != "":
		return "call " + t.Call
	case t.Gone != "":
		return "gone " + t.Gone
	}
	return "deleting " + t.Deleting
}
