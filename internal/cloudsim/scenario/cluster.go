package scenario

import (
	"cmp"
	"slices"
	"strings"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

// Cluster is an EKS cluster with all that its maker sets up for it.
type Cluster struct {
	Placement
	// Name is the cluster's label unless set.
	Name string `json:"name"`
	// NoStacks means that it was not made by eksctl: its roles and network are the user's.
	NoStacks bool `json:"noStacks"`
	// Role is the label of a role for its control plane to use in place of its own.
	Role string `json:"role"`
	// Network is the label of a network, or of a cluster whose network it shares.
	Network     string             `json:"network"`
	Endpoint    cloud.Reachability `json:"endpoint"`
	StackStatus string             `json:"stackStatus"`
	Protected   bool               `json:"protected"`
	Updating    bool               `json:"updating"`
	OIDC        bool               `json:"oidc"`
	Tags        map[string]string  `json:"tags"`
	// DualStack adds an OIDC provider for the issuer's other URL, which also answers over IPv6.
	DualStack bool `json:"dualStack"`

	Groups          map[string]NodeGroup      `json:"groups"`
	Fargate         []string                  `json:"fargate"`
	ServiceAccounts map[string]ServiceAccount `json:"serviceAccounts"`
	Workloads       map[string]Workload       `json:"workloads"`

	// Crowded has the simulator itself answer for nodes and pods.
	Crowded bool `json:"crowded"`

	Logging  bool `json:"logging"`
	AutoMode bool `json:"autoMode"`
	// Capabilities maps a name to a type: ACK, ARGOCD or KRO.
	Capabilities map[string]string `json:"capabilities"`

	// Behind an Endpoint that cannot be reached, these leave only their side in the cloud.
	Controllers map[string]Controller `json:"controllers"`
	Exposed     map[string]Exposure   `json:"exposed"`
	Claims      map[string]Claim      `json:"claims"`
	Databases   map[string]Database   `json:"databases"`

	// manages names the Cluster API Clusters that are kept inside it.
	manages []string
}

// serves reports whether the cluster has a real Kubernetes API.
func (c Cluster) serves() bool {
	return c.Endpoint == "" && len(c.Workloads)+len(c.Controllers)+len(c.Exposed)+len(c.Claims)+len(c.Databases)+len(c.manages) > 0
}

// ServiceAccount is an eksctl stack with a role for a Kubernetes service account.
type ServiceAccount struct {
	StackStatus string            `json:"stackStatus"`
	Members     map[string]Member `json:"members"`
}

// cluster is a cluster being built.
type cluster struct {
	*cloud.Cluster
	b           *Builder
	label, name string
	spec        Cluster
	stack       *stack
	network     *network
	// controlPlaneGroup and sharedGroup are eksctl's, and nil without it.
	controlPlaneGroup, sharedGroup *cloud.SecurityGroup
	controllers                    map[string]*cloud.Workload
	managers                       map[string]*cloud.Object
}

func (b *Builder) addCluster(label string, spec Cluster) {
	b.place(spec.Placement, clusterAge)
	c := &cluster{
		b: b, label: label, name: cmp.Or(spec.Name, label), spec: spec,
		controllers: map[string]*cloud.Workload{}, managers: map[string]*cloud.Object{},
	}
	c.stack = c.addStack("", "cluster", "EKS cluster (dedicated VPC: true, dedicated IAM: true)", nil)
	if spec.Network == "" {
		c.network = b.addNetwork(c.stack, nil)
	} else {
		c.network = b.network(spec.Network)
	}
	b.networks[label] = c.network
	var role *cloud.Role
	if spec.Role != "" {
		role = lookup[*cloud.Role](b, spec.Role)
	}
	if role == nil {
		role = c.stack.addRole("ServiceRole", trustService("eks"), "AmazonEKSClusterPolicy")
	}
	c.addControlPlaneAs(role)
	c.addFargate()
	if spec.AutoMode {
		c.addAutoMode()
	}
	if spec.Logging {
		c.addLogging()
	}
	c.stack.finish(spec.StackStatus)

	if spec.OIDC || len(spec.ServiceAccounts) > 0 {
		c.addServiceAccounts()
	}
	inOrder(spec.Capabilities, c.addCapability)
	inOrder(spec.Groups, c.addNodeGroup)
	c.moveIn()
}

// moveIn adds what runs in the cluster, and what that has made.
func (c *cluster) moveIn() {
	if c.spec.Crowded && len(c.spec.Controllers)+len(c.spec.Exposed)+len(c.spec.Claims)+len(c.spec.Databases) > 0 {
		c.b.failf("%s: a crowded cluster has workloads and nothing else inside it", c.label)
	}
	c.addControllers()
	if spec, ok := c.spec.Controllers[karpenter]; ok {
		c.addKarpenter(spec)
	}
	inOrder(c.spec.Workloads, func(name string, spec Workload) { c.addWorkload(name, spec) })
	inOrder(c.spec.Exposed, c.addExposure)
	inOrder(c.spec.Claims, c.addClaim)
	inOrder(c.spec.Databases, c.addDatabase)
	if c.spec.Controllers[balancerController].DeadWebhook {
		c.addObject(&cloud.Object{Kind: cloud.DeadWebhook, Name: "aws-load-balancer-webhook"})
	}
}

func inOrder[Spec any](blocks map[string]Spec, build func(name string, spec Spec)) {
	for _, name := range sortedKeys(blocks) {
		build(name, blocks[name])
	}
}

func (c *cluster) addCapability(name, kind string) {
	s := c.addStack("/capabilities/"+name, "capability-"+name, "IAM role for capability "+name, nil)
	role := s.addRole("Role1", trustService("capabilities.eks"))
	s.finish("")
	m := c.b.meta(c.label+"/capabilities/"+name, "AWS::EKS::Capability", c.name+"#"+name)
	m.Name, m.ARN = name, m.Scope.ARN("eks", "capability/"+c.name+"/"+strings.ToLower(kind)+"/"+name+"/"+c.b.world.UUID(m.Label))
	add(c.b, &cloud.Capability{Meta: m, Cluster: c.Cluster, Kind: kind, Role: role})
}

func (c *cluster) eksctlTags() tags {
	if c.spec.NoStacks {
		return nil
	}
	return tags{"alpha.eksctl.io/cluster-name": c.name, "alpha.eksctl.io/eksctl-version": "0.220.0"}
}

// addStack starts one of eksctl's stacks. Without eksctl its would-be members
// are the user's, so they are labelled outside the cluster.
func (c *cluster) addStack(part, suffix, description string, extra tags) *stack {
	if c.spec.NoStacks {
		return c.b.byHand(c.label+"-infra"+part, c.name)
	}
	s := c.b.addStack(c.label+part+"/stack", "eksctl-"+c.name+"-"+suffix, c.eksctlTags())
	tagged(s.Stack, extra, tags{"eksctl.cluster.k8s.io/v1alpha1/cluster-name": c.name})
	s.Description, s.Protected = description+" [created and managed by eksctl]", true
	return s
}

func (c *cluster) addControlPlaneAs(role *cloud.Role, extraGroups ...*cloud.SecurityGroup) {
	b, s, n := c.b, c.stack, c.network
	needs := []cloud.Resource{role}
	var autoRole *cloud.Role
	if c.spec.AutoMode {
		autoRole = s.addRole("AutoModeNodeRole", trustService("ec2"), "AmazonEKSWorkerNodeMinimalPolicy")
		needs = append(needs, autoRole)
	}
	if !c.spec.NoStacks {
		c.controlPlaneGroup = s.addGroup("ControlPlaneSecurityGroup", "Control plane to nodes", n.vpc)
		c.sharedGroup = s.addGroup("ClusterSharedNodeSecurityGroup", "Between all nodes", n.vpc)
		s.addRule("IngressInterNodeGroupSG", c.sharedGroup, c.sharedGroup, false, cloud.AllTraffic)
		needs, extraGroups = append(needs, c.controlPlaneGroup), append(extraGroups, c.controlPlaneGroup)
	}
	subnets := slices.Concat(n.public, n.private)
	for _, subnet := range subnets {
		needs = append(needs, subnet)
	}

	label := c.label + "/control-plane"
	m := b.meta(label, "AWS::EKS::Cluster", c.name)
	m.Name, m.ARN = c.name, b.scope.ARN("eks", "cluster/"+c.name)
	c.Cluster = tagged(add(b, &cloud.Cluster{
		Meta: m, Status: cloud.Active, Role: role, AutoRole: autoRole, Subnets: subnets, ExtraGroups: extraGroups,
		Protected: c.spec.Protected, Reachability: c.reachability(), Crowded: c.spec.Crowded,
		Issuer: "oidc.eks." + b.scope.Region + ".amazonaws.com/id/" + strings.ToUpper(b.world.Hex(label, 32)),
	}), c.spec.Tags)
	s.adopt("ControlPlane", c.Cluster, needs...)
	if c.spec.Updating {
		b.world.StartVersionUpdate(c.Cluster)
	}

	name := "eks-cluster-sg-" + c.name + "-" + b.world.Hex(label+"/group", 9)
	c.Group = b.addGroup(label+"/group", name, "EKS created security group for the control plane and managed workloads", n.vpc)
	tagged(c.Group, ownedBy(c.name), tags{"aws:eks:cluster-name": c.name, "Name": name})
	b.addRule(label+"/group/self", c.Group, c.Group, false, cloud.AllTraffic)
	for _, subnet := range n.private {
		b.addServiceInterface(c.Cluster, subnet, "amazon-eks", "Amazon EKS "+c.name, append(slices.Clone(extraGroups), c.Group)...)
	}
	if !c.spec.NoStacks {
		c.linkGroups()
		c.publishOutputs()
	}
}

func (c *cluster) reachability() cloud.Reachability {
	switch endpoint := c.spec.Endpoint; {
	case c.spec.serves():
		return cloud.Serving
	case endpoint == "":
		return cloud.Refusing
	case len(c.spec.Workloads) > 0 || !slices.Contains([]cloud.Reachability{cloud.Refusing, cloud.Hanging, cloud.Unauthorized}, endpoint):
		c.b.failf("%s: endpoint is refuse, hang or unauthorized, and only for a cluster without workloads", c.label)
	}
	return c.spec.Endpoint
}

// linkGroups adds the two rules between eksctl's shared group and EKS's own.
// They are the stack's members, but labelled with the group whose fate they share.
func (c *cluster) linkGroups() {
	in := c.b.addRule(c.Group.Label+"/IngressDefaultClusterToNodeSG", c.sharedGroup, c.Group, false, cloud.AllTraffic)
	out := c.b.addRule(c.Group.Label+"/IngressNodeToDefaultClusterSG", c.Group, c.sharedGroup, false, cloud.AllTraffic)
	member(c.stack, in, c.sharedGroup, c.Cluster)
	member(c.stack, out, c.sharedGroup, c.Cluster)
}

func (c *cluster) publishOutputs() {
	s := c.stack
	s.export("ARN", c.ARN)
	s.export("VPC", c.network.vpc.ID)
	s.export("SubnetsPublic", subnetIDs(c.network.public))
	s.export("SubnetsPrivate", subnetIDs(c.network.private))
	s.export("SecurityGroup", c.controlPlaneGroup.ID)
	s.export("SharedNodeSecurityGroup", c.sharedGroup.ID)
	s.export("ClusterSecurityGroupId", c.Group.ID)
	s.export("ServiceRoleARN", c.Role.ARN)
	s.output("ClusterStackName", s.name)
	s.output("FeatureNATMode", "Single")
}

func (c *cluster) addFargate() {
	if len(c.spec.Fargate) == 0 {
		return
	}
	role := c.stack.addRole("FargatePodExecutionRole", trustService("eks-fargate-pods"), "AmazonEKSFargatePodExecutionRolePolicy")
	c.stack.export("FargatePodExecutionRoleARN", role.ARN)
	for _, name := range c.spec.Fargate {
		m := c.b.meta(c.label+"/fargate/"+name, "AWS::EKS::FargateProfile", c.name+"|"+name)
		m.Name, m.ARN = name, m.Scope.ARN("eks", "fargateprofile/"+c.name+"/"+name+"/"+c.b.world.UUID(m.Label))
		profile := add(c.b, &cloud.FargateProfile{Meta: m, Cluster: c.Cluster, Role: role})
		c.b.addServiceInterface(profile, c.network.private[0], "amazon-eks", "fargate-ip-192-168-64-10", c.Group)
	}
}

func (c *cluster) addProvider(label, url string) *cloud.OIDCProvider {
	m := c.b.iam(c.label+label, "OIDCProvider", "oidc-provider", url)
	m.ID = m.ARN
	return tagged(add(c.b, &cloud.OIDCProvider{Meta: m, URL: url}), c.eksctlTags())
}

func (c *cluster) addServiceAccounts() {
	provider := c.addProvider("/oidc", c.Issuer)
	if c.spec.DualStack {
		c.addProvider("/oidc/dual-stack", strings.NewReplacer("oidc.eks.", "oidc-eks.", ".amazonaws.com/", ".api.aws/").Replace(c.Issuer))
	}
	for _, name := range sortedKeys(c.spec.ServiceAccounts) {
		spec := c.spec.ServiceAccounts[name]
		s := c.addStack("/accounts/"+name, "addon-iamserviceaccount-default-"+name, "IAM role for serviceaccount default/"+name,
			tags{"alpha.eksctl.io/iamserviceaccount-name": "default/" + name})
		role := s.addRole("Role1", trustPolicy("Federated", provider.ARN, "sts:AssumeRoleWithWebIdentity"), "AmazonS3ReadOnlyAccess")
		s.addPolicy("Policy1", role)
		s.output("Role1", role.ARN)
		s.addMembers(spec.Members)
		s.finish(spec.StackStatus)
	}
}
