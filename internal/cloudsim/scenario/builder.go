package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
	"github.com/decom-project/decom/internal/cloudsim/google"
	"github.com/decom-project/decom/internal/cloudsim/manager"
)

// Where things are unless a scenario says otherwise.
const (
	DefaultAccount = "111122223333"
	DefaultRegion  = "us-west-2"
)

const (
	day        = 24 * time.Hour
	clusterAge = 30 * day
)

type tags = map[string]string

// Builder turns a scenario's blocks into resources. Like the world, it may be
// used only inside the world's Do.
type Builder struct {
	// Google is the other cloud, which builds its own blocks.
	Google *google.Cloud

	world    *cloud.World
	labels   map[string]cloud.Resource
	networks map[string]*network
	// pending blocks are built on first mention, so their order does not matter.
	pending map[string]func()
	err     error
	// inventory is nil without a management cluster.
	inventory *manager.Inventory

	// scope and born apply to the next resource.
	scope cloud.Scope
	born  time.Time
	begun bool
}

// Build fills an empty world with a variant's principals and resources.
func Build(w *cloud.World, v *Variant) (*Builder, error) {
	b := &Builder{
		world: w, labels: map[string]cloud.Resource{}, networks: map[string]*network{},
		pending: map[string]func(){},
	}
	b.Google = google.New(w, b.register)
	principals := map[string]Principal{Default: {}}
	maps.Copy(principals, v.Principals)
	for _, name := range sortedKeys(principals) {
		p := &cloud.Principal{Name: name, Account: cmp.Or(principals[name].Account, DefaultAccount), Denials: principals[name].Deny}
		w.IssueKey(p)
		w.Principals = append(w.Principals, p)
	}
	b.planManagement(v.Management)
	b.addContents(v.Contents)
	b.ageManagement(v)
	for _, label := range v.Earlier {
		if r := lookup[cloud.Resource](b, label); r != nil {
			b.err = errors.Join(b.err, w.Delete(r))
		}
	}
	w.Begin()
	b.begun = true
	b.checkLabels(v)
	return b, b.err
}

// checkLabels catches the typing mistakes that would leave something unjudged.
func (b *Builder) checkLabels(v *Variant) {
	used := slices.Concat(v.Expect.Gone, v.Expect.Stay, v.Expect.Either, v.Expect.BackedUp, v.Expect.Events)
	for _, fault := range v.Faults {
		used = append(used, fault.When.Deleting, fault.When.Gone)
	}
	known := sortedKeys(b.labels)
	for _, event := range v.Events {
		used = slices.Concat(used, event.Remove, event.Protect, event.Unprotect)
		known = slices.Concat(known, sortedKeys(event.Add.Clusters), sortedKeys(event.Add.Resources), event.Add.Google.Labels())
	}
	for _, label := range used {
		if label != "" && !slices.ContainsFunc(known, func(k string) bool { return cloud.LabelUnder(k, label) }) {
			b.failf("nothing has the label %q", label)
		}
	}
	for _, text := range slices.Concat(v.Args, v.Expect.Mentions) {
		b.Expand(text)
	}
}

// Apply makes an event happen.
func (b *Builder) Apply(event Event) error {
	b.err = nil
	for _, label := range event.Remove {
		b.world.Vanish(label)
	}
	b.addContents(event.Add)
	for _, label := range slices.Concat(event.Protect, event.Unprotect) {
		if r := lookup[cloud.Protectable](b, label); r != nil {
			r.Protect(slices.Contains(event.Protect, label))
			cloud.AcceptSettings(r)
		}
	}
	for _, p := range b.world.Principals {
		if event.ExpireCredentials {
			p.CurrentKey().Expired = true
		}
		if event.RenewCredentials {
			b.world.IssueKey(p)
		}
		if event.AllowAll {
			p.Denials = nil
		}
	}
	return b.err
}

var reference = regexp.MustCompile(`\$\{([^}]*)}`)

// Expand replaces each ${label} by that resource's id, or a stack's name.
func (b *Builder) Expand(text string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		switch r := lookup[cloud.Resource](b, match[2:len(match)-1]).(type) {
		case nil:
			return match
		case *cloud.Stack:
			return r.Name
		default:
			return r.Info().Handle()
		}
	})
}

// Labelled returns the resource with this label, or nil.
func (b *Builder) Labelled(label string) cloud.Resource { return b.labels[label] }

func (b *Builder) addContents(contents Contents) {
	b.place(Placement{}, clusterAge)
	b.err = errors.Join(b.err, b.Google.Add(contents.Google, b.born))
	for label, c := range contents.Clusters {
		b.pending[label] = func() { b.addCluster(label, c) }
	}
	for label, r := range contents.Resources {
		b.pending[label] = func() { b.addResource(label, r) }
	}
	// The crowd comes first, so that a client must page through it.
	b.place(Placement{}, day)
	for i := range contents.OtherStacks {
		b.addStack(fmt.Sprint("other-stacks/", i), fmt.Sprint("service-", i), nil).finish("")
	}
	for _, label := range sortedKeys(b.pending) {
		b.ensure(label)
	}
}

// ensure builds the innermost pending blocks that could hold a label.
func (b *Builder) ensure(label string) {
	for root := label; root != ""; root = root[:max(strings.LastIndex(root, "/"), 0)] {
		if build := b.pending[root]; build != nil && b.labels[label] == nil {
			delete(b.pending, root)
			scope, born := b.scope, b.born
			build()
			b.scope, b.born = scope, born
		}
	}
}

func lookup[T cloud.Resource](b *Builder, label string) T {
	b.ensure(label)
	r, ok := b.labels[label].(T)
	if !ok {
		b.failf("the label %q names nothing, or the wrong kind of thing", label)
	}
	return r
}

func (b *Builder) failf(format string, args ...any) {
	b.err = errors.Join(b.err, fmt.Errorf(format, args...))
}

// Placement says where and when a block was made.
type Placement struct {
	Account string `json:"account"`
	Region  string `json:"region"`
	AgeDays int    `json:"ageDays"`
}

func (b *Builder) place(p Placement, usualAge time.Duration) {
	b.scope = cloud.Scope{Account: cmp.Or(p.Account, DefaultAccount), Region: cmp.Or(p.Region, DefaultRegion)}
	from := cmp.Or(b.world.Built, time.Now())
	if b.begun {
		from, usualAge = time.Now(), 0
	}
	b.born = from.Add(-cmp.Or(time.Duration(p.AgeDays)*day, usualAge))
}

// resume places what is made while the case runs.
func (b *Builder) resume(scope cloud.Scope) { b.scope, b.born = scope, time.Now() }

// again returns the label, or a free one below it for something that is made again.
func (b *Builder) again(label string) string {
	free := label
	for n := 2; b.labels[free] != nil; n++ {
		free = fmt.Sprint(label, "/again-", n)
	}
	return free
}

// meta describes the next resource, which is a little younger than the last.
func (b *Builder) meta(label, kind, id string) cloud.Meta {
	b.born = b.born.Add(time.Second)
	if now := time.Now(); b.born.After(now) {
		b.born = now
	}
	scope := b.scope
	if strings.HasPrefix(kind, "AWS::IAM::") || strings.HasPrefix(kind, "AWS::Route53::") {
		scope = scope.Global()
	}
	return cloud.Meta{Scope: scope, Label: label, Type: kind, ID: id, Tags: tags{}, Created: b.born}
}

// arnTypes gives, by the prefix of an EC2 id, the resource type in its ARN.
var arnTypes = map[string]string{
	"acl": "network-acl", "eigw": "egress-only-internet-gateway", "eipalloc": "elastic-ip", "eni": "network-interface",
	"i": "instance", "igw": "internet-gateway", "key": "key-pair", "lt": "launch-template", "nat": "natgateway",
	"pcx": "vpc-peering-connection", "rtb": "route-table", "sg": "security-group", "sgr": "security-group-rule",
	"subnet": "subnet", "vol": "volume", "vpc": "vpc", "vpce": "vpc-endpoint",
}

// ec2 is meta for a resource with an id such as subnet-0123456789abcdef0.
func (b *Builder) ec2(label, kind, prefix string, vpc *cloud.VPC) cloud.Meta {
	m := b.meta(label, "AWS::EC2::"+kind, prefix+"-0"+b.world.Hex(label, 16))
	m.VPC = vpc
	if resourceType := arnTypes[prefix]; resourceType != "" {
		m.ARN = b.scope.ARN("ec2", resourceType+"/"+m.ID)
	}
	return m
}

// generatedName is how CloudFormation names what a template leaves unnamed.
func (b *Builder) generatedName(prefix, label string) string {
	return prefix + "-" + strings.ToUpper(b.world.Hex(label, 12))
}

func add[T cloud.Resource](b *Builder, r T) T {
	b.register(r)
	return cloud.Add(b.world, r)
}

func (b *Builder) register(r cloud.Resource) {
	label := r.Info().Label
	if b.labels[label] != nil {
		b.failf("two things have the label %q", label)
	}
	b.labels[label] = r
}

func tagged[T cloud.Resource](r T, sets ...tags) T {
	for _, set := range sets {
		maps.Copy(r.Info().Tags, set)
	}
	return r
}

func ownedBy(clusterName string) tags { return tags{"kubernetes.io/cluster/" + clusterName: "owned"} }
