package capi

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/decom-project/decom/activities/aws"
	"github.com/decom-project/decom/activities/manager"
)

// With this annotation, something other than the provider keeps the network.
const managedByAnnotation = "cluster.x-k8s.io/managed-by"

type withID struct {
	ID string `json:"id"`
}

type subnetSpec struct {
	NATGateway string `json:"natGatewayId"`
}

type balancerSpec struct {
	AdditionalSecurityGroups []string `json:"additionalSecurityGroups"`
}

type balancerStatus struct {
	ARN  string `json:"arn"`
	Name string `json:"name"`
}

// awsObject has the fields of interest of all the provider's kinds.
type awsObject struct {
	Spec struct {
		Region  string `json:"region"`
		Network struct {
			VPC                    withID            `json:"vpc"`
			Subnets                []subnetSpec      `json:"subnets"`
			SecurityGroupOverrides map[string]string `json:"securityGroupOverrides"`
		} `json:"network"`
		Balancer          balancerSpec `json:"controlPlaneLoadBalancer"`
		SecondaryBalancer balancerSpec `json:"secondaryControlPlaneLoadBalancer"`
		Endpoint          struct {
			Host string `json:"host"`
		} `json:"controlPlaneEndpoint"`

		EKSClusterName   string `json:"eksClusterName"`
		EKSNodegroupName string `json:"eksNodegroupName"`
		ProfileName      string `json:"profileName"`
		RoleName         string `json:"roleName"`

		InstanceID               string            `json:"instanceID"`
		ProviderID               string            `json:"providerID"`
		ProviderIDList           []string          `json:"providerIDList"`
		AdditionalSecurityGroups []withID          `json:"additionalSecurityGroups"`
		SecurityGroupOverrides   map[string]string `json:"securityGroupOverrides"`
	} `json:"spec"`
	Status struct {
		Network struct {
			SecurityGroups    map[string]withID `json:"securityGroups"`
			Balancer          balancerStatus    `json:"apiServerElb"`
			SecondaryBalancer balancerStatus    `json:"secondaryAPIServerELB"`
			NATGatewayIPs     []string          `json:"natGatewaysIPs"`
		} `json:"networkStatus"`
		Bastion      withID `json:"bastion"`
		OIDCProvider struct {
			ARN string `json:"arn"`
		} `json:"oidcProvider"`
		LaunchTemplateID string `json:"launchTemplateID"`
	} `json:"status"`
}

var ifTagged = aws.Made{IfTagged: true}

// readAWS gathers every cloud id in the provider's objects.
func readAWS(record *manager.Record) (*aws.Record, error) {
	read := &aws.Record{SelfManaged: true}
	owner := networkOwner(record)
	objects := record.OfKind(awsMachine, awsMachinePool, awsNodeGroup, awsFargateProfile)
	if owner != nil {
		objects = slices.Insert(objects, 0, owner)
	}
	if len(objects) == 0 {
		return read, nil
	}
	first := objects[0]
	read.Source, read.Provider, read.Created = first.String(), ClusterNameOf(first), first.GetCreationTimestamp().Time
	if cluster := record.First(ClusterKind); cluster != nil {
		read.Provider = cluster.GetName()
		// EKS's object may have gone before those of its node groups.
		if plane := referenceAt(cluster, "spec", "controlPlaneRef"); plane.kind == awsControlPlane {
			read.SelfManaged, read.Cluster, read.Endpoint = false, eksName(cluster.GetNamespace(), plane.name), cluster.Text("spec", "controlPlaneEndpoint", "host")
		}
	}
	if read.SelfManaged {
		read.Cluster = read.Provider
	}
	for _, o := range objects {
		fields, err := manager.Decode[awsObject](o)
		if err != nil {
			return nil, err
		}
		if o == owner {
			readNetwork(read, o, fields)
		}
		readCompute(read, o, fields)
	}
	return read, nil
}

// eksName is the provider's default, for a name that is short enough.
func eksName(namespace, name string) string {
	return namespace + "_" + strings.ReplaceAll(name, ".", "_")
}

func readNetwork(read *aws.Record, o *manager.Object, fields awsObject) {
	spec, status := fields.Spec, fields.Status
	read.Region, read.VPC = spec.Region, spec.Network.VPC.ID
	if o.Deleting() {
		read.Deleted = o.GetDeletionTimestamp().Time
	}
	if o.Kind() == awsControlPlane {
		read.SelfManaged, read.Cluster = false, cmp.Or(spec.EKSClusterName, eksName(o.GetNamespace(), o.GetName()))
		read.Endpoint = cmp.Or(spec.Endpoint.Host, read.Endpoint)
		read.Add(aws.OIDCProviderKind, status.OIDCProvider.ARN, aws.Made{})
		if _, issuer, found := strings.Cut(status.OIDCProvider.ARN, ":oidc-provider/"); found {
			read.Issuer = "https://" + issuer
		}
	}
	read.NoteAccount(status.OIDCProvider.ARN, status.Network.Balancer.ARN)
	read.Supplied = slices.Concat(slices.Sorted(maps.Values(spec.Network.SecurityGroupOverrides)),
		spec.Balancer.AdditionalSecurityGroups, spec.SecondaryBalancer.AdditionalSecurityGroups)

	_, external := o.GetAnnotations()[managedByAnnotation]
	add := func(kind, id string, made aws.Made) {
		if !external {
			read.Add(kind, id, made)
		} else if id != "" {
			read.Supplied = append(read.Supplied, id)
		}
	}
	add(aws.VPCKind, spec.Network.VPC.ID, ifTagged)
	add(aws.InstanceKind, status.Bastion.ID, aws.Made{})
	for _, role := range slices.Sorted(maps.Keys(status.Network.SecurityGroups)) {
		add(aws.SecurityGroupKind, status.Network.SecurityGroups[role].ID, ifTagged)
	}
	gateways := map[string]bool{}
	for _, subnet := range spec.Network.Subnets {
		gateways[subnet.NATGateway] = true
	}
	delete(gateways, "")
	read.NATGateways = len(gateways)
	for _, address := range status.Network.NATGatewayIPs {
		add(aws.ElasticIPKind, address, ifTagged)
	}
	for _, balancer := range []balancerStatus{status.Network.Balancer, status.Network.SecondaryBalancer} {
		if balancer.ARN != "" {
			add(aws.LoadBalancerKind, balancer.ARN, ifTagged)
		} else {
			add(aws.ClassicLoadBalancerKind, balancer.Name, ifTagged)
		}
	}
}

func readCompute(read *aws.Record, o *manager.Object, fields awsObject) {
	spec := fields.Spec
	read.Add(aws.RoleKind, spec.RoleName, ifTagged)
	read.Add(aws.LaunchTemplateKind, fields.Status.LaunchTemplateID, aws.Made{})
	read.Supplied = slices.AppendSeq(read.Supplied, maps.Values(spec.SecurityGroupOverrides))
	for _, group := range spec.AdditionalSecurityGroups {
		read.Supplied = append(read.Supplied, group.ID)
	}
	for _, id := range spec.ProviderIDList {
		read.NoteNode(id)
	}
	switch o.Kind() {
	case awsMachine:
		read.Add(aws.InstanceKind, cmp.Or(read.NoteNode(spec.ProviderID), spec.InstanceID), aws.Made{})
	case awsMachinePool:
		read.NoteAccount(spec.ProviderID)
		read.Add(aws.AutoScalingGroupKind, o.GetName(), ifTagged)
	case awsNodeGroup:
		read.Add(aws.NodeGroupKind, cmp.Or(spec.EKSNodegroupName, eksName(o.GetNamespace(), o.GetName())), aws.Made{})
	case awsFargateProfile:
		read.Add(aws.FargateProfileKind, cmp.Or(spec.ProfileName, eksName(o.GetNamespace(), o.GetName())), aws.Made{})
	}
}
