package awsapi

import (
	"net/http"
	"time"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
)

var eksOperations = map[string]operation{
	"ListClusters":            {listClusters, "", "maxResults nextToken include"},
	"DescribeCluster":         {onCluster(describeCluster), "name", ""},
	"DeleteCluster":           {onCluster(deleteCluster), "name", ""},
	"UpdateClusterConfig":     {onCluster(updateClusterConfig), "name", "deletionProtection clientRequestToken"},
	"ListUpdates":             {onCluster(listUpdates), "name", "maxResults nextToken"},
	"DescribeUpdate":          {onCluster(describeUpdate), "name", "updateId"},
	"ListNodegroups":          {onCluster(listNodeGroups), "name", "maxResults nextToken"},
	"DescribeNodegroup":       {onCluster(describeNodeGroup), "name", "nodegroupName"},
	"DeleteNodegroup":         {onCluster(deleteNodeGroup), "name", "nodegroupName"},
	"ListFargateProfiles":     {onCluster(listProfiles), "name", "maxResults nextToken"},
	"DescribeFargateProfile":  {onCluster(describeProfile), "name", "fargateProfileName"},
	"DeleteFargateProfile":    {onCluster(deleteProfile), "name", "fargateProfileName"},
	"ListCapabilities":        {onCluster(listCapabilities), "name", "maxResults nextToken"},
	"DescribeCapability":      {onCluster(describeCapability), "name", "capabilityName"},
	"DescribeClusterVersions": {describeVersions, "", "maxResults nextToken"},
	"DeleteAddon":             {onCluster(deleteAddon), "name", "addonName preserve"},
	"DeleteCapability":        {onCluster(deleteCapability), "name", "capabilityName"},
}

var eksPaging = paging{"nextToken", "maxResults", 1, 100, "InvalidParameterException"}

func eksNotFound(kind, name string) error {
	return cloud.Errorf(http.StatusNotFound, "ResourceNotFoundException", "No %s found for name: %s.", kind, name)
}

func named[T cloud.Resource](all []T, kind, name string) (none T, err error) {
	for _, resource := range all {
		if resource.Info().Name == name {
			resource.Info().Notice()
			return resource, nil
		}
	}
	return none, eksNotFound(kind, name)
}

func onCluster(handle func(*request, *cloud.Cluster) (document, error)) func(*request) (document, error) {
	return func(r *request) (document, error) {
		cluster, err := named(cloud.In[*cloud.Cluster](r.world, r.scope), "cluster", r.get("name"))
		if err != nil {
			return "", err
		}
		return handle(r, cluster)
	}
}

func eksStatus(resource cloud.Resource) string {
	if resource.Info().Deleting {
		return cloud.Deleting
	}
	return cloud.Active
}

func epoch(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

func listClusters(r *request) (document, error) {
	return jsonPage(r, eksPaging, "clusters", cloud.In[*cloud.Cluster](r.world, r.scope), bySerial, nameOf)
}

type clusterView struct {
	Name                 string                       `json:"name"`
	ARN                  string                       `json:"arn"`
	CreatedAt            float64                      `json:"createdAt"`
	Version              string                       `json:"version"`
	Status               string                       `json:"status"`
	Endpoint             string                       `json:"endpoint"`
	RoleARN              string                       `json:"roleArn"`
	DeletionProtection   bool                         `json:"deletionProtection"`
	Tags                 map[string]string            `json:"tags"`
	CertificateAuthority map[string][]byte            `json:"certificateAuthority"`
	Identity             map[string]map[string]string `json:"identity"`
	VPCConfig            vpcConfigView                `json:"resourcesVpcConfig"`
	Logging              map[string][]loggingView     `json:"logging"`
	Compute              computeView                  `json:"computeConfig,omitzero"`
}

type loggingView struct {
	Types   []string `json:"types"`
	Enabled bool     `json:"enabled"`
}

type computeView struct {
	Enabled     bool     `json:"enabled"`
	NodePools   []string `json:"nodePools"`
	NodeRoleARN string   `json:"nodeRoleArn"`
}

type vpcConfigView struct {
	VPCID                  string   `json:"vpcId"`
	SubnetIDs              []string `json:"subnetIds"`
	SecurityGroupIDs       []string `json:"securityGroupIds"`
	ClusterSecurityGroupID string   `json:"clusterSecurityGroupId"`
	EndpointPublicAccess   bool     `json:"endpointPublicAccess"`
	EndpointPrivateAccess  bool     `json:"endpointPrivateAccess"`
}

const kubernetesVersion = "1.34"

type versionView struct {
	Version string `json:"clusterVersion"`
	Type    string `json:"clusterType"`
	Default bool   `json:"defaultVersion"`
	Status  string `json:"versionStatus"`
}

func describeVersions(r *request) (document, error) {
	versions := []string{kubernetesVersion}
	return jsonPage(r, eksPaging, "clusterVersions", versions, byIndex(versions), func(version string) versionView {
		return versionView{version, "eks", true, "STANDARD_SUPPORT"}
	})
}

// No simulated cluster has an add-on.
func deleteAddon(r *request, _ *cloud.Cluster) (document, error) {
	return "", eksNotFound("addon", r.get("addonName"))
}

func describeCluster(_ *request, c *cloud.Cluster) (document, error) {
	public := c.Reachability == cloud.Serving || c.Reachability == cloud.Unauthorized
	var compute computeView
	if c.AutoRole != nil {
		compute = computeView{true, []string{"general-purpose", "system"}, c.AutoRole.ARN}
	}
	return object("cluster", clusterView{
		Name: c.Name, ARN: c.ARN, CreatedAt: epoch(c.Created), Version: kubernetesVersion, Status: c.Status,
		Endpoint: c.Endpoint, RoleARN: c.Role.ARN, DeletionProtection: c.Protected, Tags: c.Tags,
		CertificateAuthority: map[string][]byte{"data": c.CAPEM},
		Identity:             map[string]map[string]string{"oidc": {"issuer": "https://" + c.Issuer}},
		Logging:              map[string][]loggingView{"clusterLogging": {{[]string{"api", "audit"}, c.Logging}}},
		Compute:              compute,
		VPCConfig: vpcConfigView{
			VPCID: c.Group.VPC.ID, SubnetIDs: each(c.Subnets, idOf), SecurityGroupIDs: each(c.ExtraGroups, idOf),
			ClusterSecurityGroupID: c.Group.ID, EndpointPublicAccess: public, EndpointPrivateAccess: !public,
		},
	})
}

func deleteCluster(r *request, c *cloud.Cluster) (document, error) {
	if err := r.world.Delete(c); err != nil {
		return "", err
	}
	return describeCluster(r, c)
}

func updateClusterConfig(r *request, c *cloud.Cluster) (document, error) {
	if !r.params.Has("deletionProtection") {
		return "", cloud.Invalid("InvalidParameterException", "The type for cluster update was not provided.")
	}
	update, err := r.world.UpdateProtection(c, r.get("deletionProtection") == "true")
	if err != nil {
		return "", err
	}
	return updateDocument(update)
}

func listUpdates(r *request, c *cloud.Cluster) (document, error) {
	return jsonPage(r, eksPaging, "updateIds", c.Updates, byIndex(c.Updates), func(u *cloud.Update) string { return u.ID })
}

func describeUpdate(r *request, c *cloud.Cluster) (document, error) {
	for _, update := range c.Updates {
		if update.ID == r.get("updateId") {
			return updateDocument(update)
		}
	}
	return "", eksNotFound("update", r.get("updateId"))
}

func updateDocument(u *cloud.Update) (document, error) {
	status := "InProgress"
	if u.Done {
		status = "Successful"
	}
	return object("update", struct {
		ID        string  `json:"id"`
		Type      string  `json:"type"`
		Status    string  `json:"status"`
		CreatedAt float64 `json:"createdAt"`
	}{u.ID, u.Type, status, epoch(u.Created)})
}

func listNodeGroups(r *request, c *cloud.Cluster) (document, error) {
	return jsonPage(r, eksPaging, "nodegroups", r.world.NodeGroupsOf(c), bySerial, nameOf)
}

type nodeGroupView struct {
	Name           string                 `json:"nodegroupName"`
	ARN            string                 `json:"nodegroupArn"`
	ClusterName    string                 `json:"clusterName"`
	CreatedAt      float64                `json:"createdAt"`
	Version        string                 `json:"version"`
	Status         string                 `json:"status"`
	NodeRole       string                 `json:"nodeRole"`
	Subnets        []string               `json:"subnets"`
	Tags           map[string]string      `json:"tags"`
	ScalingConfig  map[string]int         `json:"scalingConfig"`
	LaunchTemplate map[string]string      `json:"launchTemplate,omitempty"`
	RemoteAccess   map[string]string      `json:"remoteAccess,omitempty"`
	Health         map[string][]issueView `json:"health"`
	Resources      struct {
		AutoScalingGroups []map[string]string `json:"autoScalingGroups"`
		SSHGroup          string              `json:"remoteAccessSecurityGroup,omitempty"`
	} `json:"resources"`
}

type issueView struct {
	Code        string   `json:"code"`
	Message     string   `json:"message"`
	ResourceIDs []string `json:"resourceIds"`
}

func describeNodeGroup(r *request, c *cloud.Cluster) (document, error) {
	g, err := named(r.world.NodeGroupsOf(c), "node group", r.get("nodegroupName"))
	if err != nil {
		return "", err
	}
	size := g.Scaling.Size
	view := nodeGroupView{
		Name: g.Name, ARN: g.ARN, ClusterName: c.Name, CreatedAt: epoch(g.Created), Version: kubernetesVersion,
		Status: g.Status, NodeRole: g.Role.ARN, Subnets: each(g.Scaling.Subnets, idOf), Tags: g.Tags,
		ScalingConfig: map[string]int{"minSize": size, "maxSize": max(size, 1), "desiredSize": size},
		Health:        map[string][]issueView{"issues": {}},
	}
	view.Resources.AutoScalingGroups = []map[string]string{{"name": g.Scaling.ID}}
	if g.Template != nil {
		view.LaunchTemplate = map[string]string{"id": idOf(g.Template), "name": nameOf(g.Template), "version": "1"}
	}
	if g.SSHGroup != nil {
		view.RemoteAccess, view.Resources.SSHGroup = map[string]string{"ec2SshKey": "ops"}, g.SSHGroup.ID
	}
	if g.SSHGroupHeld {
		view.Health["issues"] = []issueView{{
			"Ec2SecurityGroupDeletionFailure", "DependencyViolation - resource has a dependent object", []string{g.SSHGroup.ID},
		}}
	}
	return object("nodegroup", view)
}

func deleteNodeGroup(r *request, c *cloud.Cluster) (document, error) {
	g, err := named(r.world.NodeGroupsOf(c), "node group", r.get("nodegroupName"))
	if err != nil {
		return "", err
	}
	if err := r.world.Delete(g); err != nil {
		return "", err
	}
	return describeNodeGroup(r, c)
}

func listProfiles(r *request, c *cloud.Cluster) (document, error) {
	return jsonPage(r, eksPaging, "fargateProfileNames", r.world.ProfilesOf(c), bySerial, nameOf)
}

func describeProfile(r *request, c *cloud.Cluster) (document, error) {
	p, err := named(r.world.ProfilesOf(c), "Fargate Profile", r.get("fargateProfileName"))
	if err != nil {
		return "", err
	}
	return object("fargateProfile", struct {
		Name        string              `json:"fargateProfileName"`
		ARN         string              `json:"fargateProfileArn"`
		ClusterName string              `json:"clusterName"`
		CreatedAt   float64             `json:"createdAt"`
		Status      string              `json:"status"`
		RoleARN     string              `json:"podExecutionRoleArn"`
		Selectors   []map[string]string `json:"selectors"`
		Tags        map[string]string   `json:"tags"`
	}{p.Name, p.ARN, c.Name, epoch(p.Created), eksStatus(p), p.Role.ARN, []map[string]string{{"namespace": p.Name}}, p.Tags})
}

func deleteProfile(r *request, c *cloud.Cluster) (document, error) {
	p, err := named(r.world.ProfilesOf(c), "Fargate Profile", r.get("fargateProfileName"))
	if err != nil {
		return "", err
	}
	if err := r.world.Delete(p); err != nil {
		return "", err
	}
	return describeProfile(r, c)
}
