package aws

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// pinSharedName is set if the nodes of a manager's cluster do not have their cluster tag to themselves.
const pinSharedName = "shared-name"

// pinning gathers what the account has of a manager's record.
type pinning struct {
	*Scope
	record *Record
	// proven says that the account is the record's: it has something whose id is unique in all of AWS.
	proven bool
	// since is the age of the oldest thing that was made for the cluster. The
	// record's own will not do: a move or a restore makes its objects anew.
	since time.Time
}

// PinManaged records the cluster that a manager's record stands for. It refuses
// an account that nothing ties to the record, unless the user has vouched for it.
func PinManaged(ctx context.Context, account *Account, record *Record, vouched bool) (*pb.Identity, error) {
	identity := &pb.Identity{
		Target: &pb.Target{Target: &pb.Target_Eks{Eks: &pb.Eks{Name: record.Cluster, Region: account.Region, Account: account.ID}}},
		Pins:   map[string]string{pinProvider: record.Provider, pinVPC: record.VPC, pinIssuer: record.Issuer},
	}
	p := &pinning{Scope: NewScope(account, identity, nil), record: record, proven: vouched || record.Account != "", since: record.Created}
	p.Manager = &Manager{Record: func(context.Context) (*Record, error) { return record, nil }}
	steps := []func(context.Context) error{p.instances, p.eksCluster, p.managerStacks, p.others}
	if record.SelfManaged {
		identity.Pins[pinSelfManaged], steps = "true", []func(context.Context) error{p.instances, p.balancers, p.others}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	if !p.proven {
		return nil, &activities.Error{
			General: true,
			Message: fmt.Sprintf("AWS account %s has nothing that %s records in %s, so it may be the wrong account, and an empty scan there would prove nothing",
				account.ID, record.Source, account.Region),
			Remedy: "use credentials for the cluster's account; or, if this is that account and all is gone, cancel and start again with --account " +
				account.ID + " --leftovers; or leave the cloud to the manager with --skip-kind cloud",
		}
	}
	pinned, err := json.Marshal(record)
	identity.Pins[pinRecord] = string(pinned)
	if identity.GetCreatedAt() == nil {
		identity.Pins[pinSince] = stamp(&p.since)
	}
	maps.DeleteFunc(identity.Pins, func(_, value string) bool { return value == "" })
	return identity, err
}

func (p *pinning) saw(created *time.Time) {
	if created != nil && created.Before(p.since) {
		p.since = *created
	}
}

func (p *pinning) instances(ctx context.Context) error {
	named, err := anyOf(ctx, p.describeInstances, by("tag:Name", slices.Collect(maps.Keys(p.record.Addresses))...))
	if err != nil {
		return err
	}
	for _, instance := range named {
		if slices.Contains(p.record.Addresses[ec2Tags(instance.Tags)["Name"]], str(instance.PrivateIpAddress)) {
			p.record.Add(InstanceKind, str(instance.InstanceId), Made{})
		}
	}
	instances, err := anyOf(ctx, p.describeInstances, by("instance-id", p.record.ids(InstanceKind)...))
	for _, instance := range instances {
		p.proven, p.identity.Pins[pinVPC] = true, cmp.Or(p.vpc(), str(instance.VpcId))
		p.saw(firstLaunch(instance))
		// Rancher's machines have whatever cluster tag their owner chose.
		for _, key := range slices.Sorted(maps.Keys(ec2Tags(instance.Tags))) {
			if name, ok := strings.CutPrefix(key, clusterTagPrefix); ok && p.record.SelfManaged && p.record.Provider == "" && plan.IsClusterName(name) {
				p.identity.GetTarget().GetEks().Name = name
				if ec2Tags(instance.Tags)[key] != "owned" {
					p.identity.Pins[pinSharedName] = "true"
				}
			}
		}
	}
	return err
}

func (p *pinning) eksCluster(ctx context.Context) error {
	cluster, err := p.describeCluster(ctx, p.cluster)
	if err != nil {
		return err
	}
	if cluster == nil || !p.mayBeRecorded(cluster) {
		p.identity.Pins[pinAbsent] = "true"
		return nil
	}
	network := networkOf(cluster)
	p.proven = p.proven || sameHost(p.record.Endpoint, str(cluster.Endpoint)) || p.record.VPC != "" && p.record.VPC == str(network.VpcId) ||
		overlap(p.record.Subnets, network.SubnetIds)
	return p.pinCluster(ctx, cluster)
}

// mayBeRecorded looks for a sign that the cluster with the record's name is another.
func (p *pinning) mayBeRecorded(cluster *ekstypes.Cluster) bool {
	record, network := p.record, networkOf(cluster)
	switch {
	case !record.Deleted.IsZero() && sdk.ToTime(cluster.CreatedAt).After(record.Deleted.Add(time.Second)):
		return false
	case sameHost(record.Endpoint, str(cluster.Endpoint)):
		return true
	case record.VPC != "" && network.VpcId != nil && record.VPC != str(network.VpcId):
		return false
	case record.Provider != "":
		// The provider takes on no cluster that lacks its tag.
		return p.providerTagged(cluster.Tags) || p.ownedInEitherName(cluster.Tags)
	}
	return record.VPC != "" || len(record.Subnets) == 0 || overlap(record.Subnets, network.SubnetIds)
}

func sameHost(a, b string) bool {
	bare := func(endpoint string) string {
		return strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(endpoint), "https://"), ":443")
	}
	return a != "" && bare(a) == bare(b)
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(id string) bool { return slices.Contains(b, id) })
}

func (p *pinning) managerStacks(ctx context.Context) error {
	listing, err := p.stackListing(ctx)
	var pinned []string
	for _, stack := range listing {
		made, named := p.record.Made[plan.Key(StackKind, str(stack.StackName))]
		late := !p.record.Deleted.IsZero() && sdk.ToTime(stack.CreationTime).After(p.record.Deleted.Add(time.Second))
		if late || !named && !p.madeByEksctl(stack) {
			continue
		}
		pinned = append(pinned, str(stack.StackId))
		if named && made.Member != "" && made.Member == output(stack, "VpcId") {
			p.saw(stack.CreationTime)
		}
	}
	p.identity.Pins[pinStacks] = strings.Join(pinned, " ")
	return err
}

// balancers dates a cluster by its API's balancer, which outlasts its nodes.
func (p *pinning) balancers(ctx context.Context) error {
	for _, name := range p.record.ids(ClassicLoadBalancerKind) {
		out, err := p.elb.DescribeLoadBalancers(ctx, &elb.DescribeLoadBalancersInput{LoadBalancerNames: []string{name}})
		if isGone(err) {
			continue
		}
		if err != nil {
			return err
		}
		for _, balancer := range out.LoadBalancerDescriptions {
			if str(balancer.VPCId) == p.vpc() {
				p.saw(balancer.CreatedTime)
			}
		}
	}
	if len(p.record.ids(LoadBalancerKind)) == 0 {
		return nil
	}
	balancers, err := p.describeLoadBalancers(ctx)
	for _, balancer := range balancers {
		if slices.Contains(p.record.ids(LoadBalancerKind), str(balancer.LoadBalancerArn)) {
			p.saw(balancer.CreatedTime)
		}
	}
	return err
}

// others looks for any other proof of the account. What is shared with it shows another owner.
func (p *pinning) others(ctx context.Context) error {
	if p.proven {
		return nil
	}
	own := func(owner *string) bool { return owner == nil || *owner == p.ID }
	groups, groupsErr := anyOf(ctx, p.describeSecurityGroups, by("group-id", p.record.ids(SecurityGroupKind)...))
	vpcs, vpcsErr := anyOf(ctx, p.describeVPCs, by("vpc-id", p.record.VPC))
	templates, templatesErr := p.recordedTemplates(ctx, p.record)
	p.proven = len(templates) > 0 ||
		slices.ContainsFunc(groups, func(group ec2types.SecurityGroup) bool { return own(group.OwnerId) }) ||
		slices.ContainsFunc(vpcs, func(vpc ec2types.Vpc) bool {
			// The user's own network may be lent to the cluster's account.
			return own(vpc.OwnerId) && (p.providerTagged(ec2Tags(vpc.Tags)) || p.record.Provider == "" && !slices.Contains(p.record.Supplied, p.record.VPC))
		})
	return cmp.Or(groupsErr, vpcsErr, templatesErr)
}

// recordedTemplates lists them all, since there is no filter for ids.
func (s *Scope) recordedTemplates(ctx context.Context, record *Record) ([]ec2types.LaunchTemplate, error) {
	ids := record.ids(LaunchTemplateKind)
	if len(ids) == 0 {
		return nil, nil
	}
	templates, err := s.describeLaunchTemplates(ctx, nil)
	return slices.DeleteFunc(templates, func(t ec2types.LaunchTemplate) bool { return !slices.Contains(ids, str(t.LaunchTemplateId)) }), err
}

// Keeps reports whether a record stands for the EKS cluster that an identity pins.
func (r *Record) Keeps(identity *pb.Identity) bool {
	eks, vpc := identity.GetTarget().GetEks(), identity.GetPins()[pinVPC]
	return !r.SelfManaged && r.Cluster == eks.GetName() && r.Region == eks.GetRegion() &&
		cmp.Or(r.Account, eks.GetAccount()) == eks.GetAccount() && (vpc == "" || cmp.Or(r.VPC, vpc) == vpc)
}
