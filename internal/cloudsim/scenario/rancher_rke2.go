package scenario

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"

	"github.com/decom-project/decom/internal/cloudsim/cloud"
	"github.com/decom-project/decom/internal/cloudsim/manager"
)

const rancherNodes = "rancher-nodes"

// addRKE2 builds a cluster as Rancher's EC2 node driver does. Every node has every role.
func (c rancherCluster) addRKE2() {
	b := c.b
	if c.spec.Network == "" || len(c.spec.Groups) == 0 {
		b.failf("%s: an rke2 cluster needs a network and a group", c.label)
		return
	}
	c.settle(nil)
	// The driver makes this group once in a VPC, for all clusters, and never deletes it.
	label := c.spec.Network + "/" + rancherNodes
	group, ok := b.labels[label].(*cloud.SecurityGroup)
	if !ok {
		group = tagged(b.addGroup(label, rancherNodes, "Rancher Nodes", c.network.vpc), tags{rancherNodes: "v0.15.0"})
		b.addRule(label+"/self", group, group, false, cloud.AllTraffic)
	}
	c.addAPI(group)

	root := c.addRoot(manager.RKEControlPlane, c.name, manager.RKECluster, "", manager.RKEControlPlaneFinalizer)
	root.Owners = []manager.Owner{{Object: c.provisioning, Controller: true, Blocks: true}}
	c.record.ControlPlane.Fields = fields("spec: {clusterName: %s, managementClusterName: %s}", c.objectName, c.management.Name)
	c.addKubeconfig(c.name, "Opaque", manager.Owner{Object: c.provisioning})

	subnet := c.network.private[0]
	driver := fmt.Sprintf("region: %s, zone: a, vpcId: %s, subnetId: %s, securityGroup: [%s], instanceType: t3.large", subnet.Region, subnet.VPC.ID, subnet.ID, rancherNodes)
	var pools []string
	inOrder(c.spec.Groups, func(pool string, spec NodeGroup) {
		config := c.object("machine-configs/"+pool, manager.Amazonec2Config, "nc-"+c.name+"-"+pool+"-"+b.world.Hex(c.label+pool, 5))
		config.Owners, config.Fields = []manager.Owner{{Object: c.provisioning, Controller: true, Blocks: true}}, fields("{%s}", driver)
		pools = append(pools, fmt.Sprintf("{name: %s, quantity: %d, etcdRole: true, controlPlaneRole: true, workerRole: true, machineConfigRef: {kind: Amazonec2Config, name: %s}}",
			pool, cmp.Or(spec.Nodes, usualNodes), config.Name))
		c.addDeployment(pool, spec, func(part, name string, owner *manager.Object) {
			c.addRKEMachine(part, name, pool, driver, owner)
		})
	})
	c.management.Annotations["provisioning.cattle.io/administrated"] = "true"
	c.provide(fmt.Sprintf("{cloudCredentialSecretName: %q, kubernetesVersion: v1.34.1+rke2r1, rkeConfig: {machinePools: [%s]}}", c.credential(), strings.Join(pools, ", ")))
	nodes := under[*cloud.Instance](b, c.label)
	c.serveThrough(nodes[0])
	c.populate()
}

// addRKEMachine records its instance's id nowhere but in the machine's state secret.
func (c rancherCluster) addRKEMachine(part, name, pool, driver string, owner *manager.Object) {
	b := c.b
	instance := tagged(c.addNode(c.label+"/groups/"+part, pool, []*cloud.SecurityGroup{c.Group}), tags{"Name": name})
	key := add(b, &cloud.KeyPair{Meta: b.ec2(instance.Label+"/key", "KeyPair", "key", nil)})
	key.Name = name + "-" + b.world.Hex(key.Label, 5)
	instance.KeyName = key.Name

	machine, infrastructure := c.addMachine(part, name, owner, manager.Amazonec2Machine, "rke2://"+name, manager.RKEMachineFinalizer)
	for _, label := range []string{controlPlaneLabel, "rke.cattle.io/control-plane-role", "rke.cattle.io/etcd-role", "rke.cattle.io/worker-role"} {
		machine.Labels[label] = "true"
	}
	infrastructure.Parts = []cloud.Resource{instance, key}
	infrastructure.Fields = fields("spec: {%s, providerID: %q, common: {cloudCredentialSecretName: %q}}\nstatus: {ready: true}", driver, "rke2://"+name, c.credential())

	archive, err := machineArchive(name, fmt.Appendf(nil, `{"ConfigVersion": 3, "DriverName": "amazonec2", "Name": %[1]q, "Driver": {"MachineName": %[1]q,
"Region": %q, "Zone": "a", "InstanceId": %q, "KeyName": %q, "ExistingKey": false, "VpcId": %q, "SubnetId": %q,
"SecurityGroupIds": [%q], "SecurityGroupNames": [%q]}}`, name, instance.Region, instance.ID, key.Name, instance.VPC.ID, instance.Subnet.ID, c.Group.ID, rancherNodes))
	b.err = errors.Join(b.err, err)
	state := c.object("states/"+part, manager.Secret, name+"-machine-state")
	state.Owners = []manager.Owner{{Object: infrastructure, Controller: true, Blocks: true}}
	state.Fields = fields("%s", secretFields("rke.cattle.io/machine-state", tags{"extractedConfig": archive}))
}

// machineArchive is the driver's store: a compressed tar file with a folder for the machine.
func machineArchive(name string, config []byte) (string, error) {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	files := tar.NewWriter(compressed)
	if err := files.WriteHeader(&tar.Header{Name: name + "/machines/" + name + "/config.json", Mode: 0o600, Size: int64(len(config))}); err != nil {
		return "", err
	}
	_, err := files.Write(config)
	err = errors.Join(err, files.Close(), compressed.Close())
	return archive.String(), err
}
