package rancher

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/aws"
	"github.com/decom-project/decom/activities/capi"
	"github.com/decom-project/decom/activities/manager"
)

// A machine's state is a few kilobytes.
const maxStateSize = 8 << 20

var (
	ec2Machine      = schema.GroupKind{Group: "rke-machine.cattle.io", Kind: "Amazonec2Machine"}
	rkeControlPlane = schema.GroupKind{Group: "rke.cattle.io", Kind: "RKEControlPlane"}
	rkeBootstrap    = schema.GroupKind{Group: "rke.cattle.io", Kind: "RKEBootstrap"}

	// Any of these in a record shows that Rancher ran the cluster's machines.
	machineKinds = []schema.GroupKind{rkeControlPlane, capi.ClusterKind, ec2Machine}
)

func machinesCloud(record *manager.Record) manager.Cloud {
	for _, machine := range record.OfKind(capi.MachineKind) {
		if kind := capi.InfrastructureKind(machine); kind != ec2Machine {
			return manager.Cloud{Unseen: "decom cannot see into the provider of " + kind.Kind}
		}
	}
	machines := record.OfKind(ec2Machine)
	switch {
	case len(machines) == 0 && record.First(capi.MachineKind) != nil:
		return manager.Cloud{Unseen: "the objects that named its instances have gone", Stranded: "terminate those instances yourself"}
	case len(machines) == 0:
		return manager.Cloud{Unseen: "the record has no machines"}
	case slices.ContainsFunc(machines, func(m *manager.Object) bool { return m.Text("spec", "region") != machines[0].Text("spec", "region") }):
		return manager.Cloud{Unseen: "its machines are in several regions"}
	}
	return manager.Cloud{}
}

type machineFields struct {
	Spec struct {
		Region     string `json:"region"`
		VPC        string `json:"vpcId"`
		ProviderID string `json:"providerID"`
	} `json:"spec"`
	Status struct {
		Addresses []struct {
			Address string `json:"address"`
		} `json:"addresses"`
	} `json:"status"`
}

// readEC2 gathers the instances and key pairs of a cluster's machines. Their
// security group is not among them: all of Rancher's clusters in a VPC share it.
func readEC2(ctx context.Context, d *manager.Deletion, record *manager.Record) (*aws.Record, error) {
	read := &aws.Record{SelfManaged: true, Cluster: d.Identity.GetTarget().GetRancher().GetName(), Addresses: map[string][]string{}}
	present := map[string]bool{}
	for _, machine := range record.OfKind(ec2Machine) {
		present[machine.GetName()] = true
		fields, err := manager.Decode[machineFields](machine)
		if err != nil {
			return nil, err
		}
		state, err := readState(ctx, d.API, machine)
		if err != nil {
			return nil, err
		}
		read.Source, read.Created = machine.String(), record.Objects[0].GetCreationTimestamp().Time
		read.Region, read.VPC = cmp.Or(fields.Spec.Region, state.Region, read.Region), cmp.Or(read.VPC, fields.Spec.VPC)
		read.Supplied = append(read.Supplied, fields.Spec.VPC)
		instance := cmp.Or(state.InstanceID, read.NoteNode(fields.Spec.ProviderID))
		if instance == "" && machine.Parent != nil {
			instance = read.NoteNode(machine.Parent.Text("spec", "providerID"))
		}
		read.Add(aws.InstanceKind, instance, aws.Made{})
		if !state.ExistingKey {
			read.Add(aws.KeyPairKind, state.KeyName, aws.Made{})
		}
		if instance == "" {
			read.Addresses[machine.GetName()] = nil
			for _, address := range fields.Status.Addresses {
				read.Addresses[machine.GetName()] = append(read.Addresses[machine.GetName()], address.Address)
			}
		}
	}
	// An instance outlives an object that was removed by force, and has its name.
	for _, machine := range record.OfKind(capi.MachineKind) {
		if name := capi.InfrastructureName(machine); name != "" && !present[name] {
			read.Addresses[name] = nil
		}
	}
	return read, nil
}

// driverState is all that is read of a machine's state, which also holds keys.
type driverState struct {
	InstanceID  string `json:"InstanceId"`
	KeyName     string
	ExistingKey bool
	Region      string
}

func readState(ctx context.Context, api *manager.API, machine *manager.Object) (driverState, error) {
	secret, err := api.Secret(ctx, machine.GetNamespace(), stateSecretName(machine.GetName()))
	if secret == nil || len(secret.Data["extractedConfig"]) == 0 {
		return driverState{}, err
	}
	state, err := unpackState(secret.Data["extractedConfig"])
	if err != nil {
		// The error itself could quote a key.
		return state, &activities.Error{Message: "the secret " + secret.Name + " is not a machine's state", Remedy: "leave the cloud to Rancher with --skip-kind cloud"}
	}
	return state, nil
}

func unpackState(archive []byte) (driverState, error) {
	var config struct{ Driver driverState }
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return config.Driver, err
	}
	for files := tar.NewReader(io.LimitReader(unzipped, maxStateSize)); ; {
		file, err := files.Next()
		if err == io.EOF {
			return config.Driver, nil
		}
		if err != nil {
			return config.Driver, err
		}
		if path.Base(file.Name) == "config.json" && strings.Contains(file.Name, "machines/") {
			err = json.NewDecoder(files).Decode(&config)
			return config.Driver, err
		}
	}
}

// stateSecretName shortens a long name as Rancher does.
func stateSecretName(machine string) string {
	const longest, digits = 63, 5
	name := machine + "-machine-state"
	if len(name) <= longest {
		return name
	}
	sum, kept := sha256.Sum256([]byte(name)), longest-digits-1
	if last := name[kept-1]; last == '-' || last == '.' {
		kept--
	}
	return name[:kept] + "-" + hex.EncodeToString(sum[:])[:longest-kept-1]
}
