package capi

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/aws"
	"github.com/decom-project/decom/activities/manager"
	pb "github.com/decom-project/decom/api/decom/v1"
)

const collectorAnnotation = "aws.cluster.x-k8s.io/external-resource-gc"

// awsKinds are all that decom can see into. AWSManagedCluster stands for nothing in the cloud.
var awsKinds = []schema.GroupKind{
	awsCluster, awsControlPlane, awsMachine, awsMachinePool, awsNodeGroup, awsFargateProfile, {Group: infrastructureGroup, Kind: "AWSManagedCluster"},
}

// networkOwner is the object that has the region and the network, or nil.
func networkOwner(record *manager.Record) *manager.Object {
	return record.First(awsControlPlane, awsCluster)
}

// outOfOrder says why the AWS provider will never finish: without the network's object, it does nothing about machines.
func outOfOrder(record *manager.Record) string {
	machines := record.OfKind(awsMachine, awsMachinePool, awsNodeGroup)
	switch owner := networkOwner(record); {
	case len(machines) == 0:
		return ""
	case owner == nil:
		return "the cluster's infrastructure object has gone before its machines"
	case owner.Deleting():
		return owner.String() + " is being deleted before its machines"
	}
	return ""
}

func (Dialect) Cloud(record *manager.Record) manager.Cloud {
	for _, o := range record.OfKind(ClusterKind, MachineKind, machinePool) {
		if kind := infrastructureOf(o).kind; kind.Kind != "" && !slices.Contains(awsKinds, kind) {
			return manager.Cloud{Unseen: "decom cannot see into the provider of " + kind.Kind}
		}
	}
	read, err := readAWS(record)
	switch {
	case err != nil:
		// Pin gives this error.
	case read.Region == "":
		return manager.Cloud{Unseen: "nothing in the record says where the cluster is"}
	case read.VPC == "" && len(read.Made) == 0 && read.SelfManaged:
		return manager.Cloud{Unseen: "the record names nothing that was made for the cluster"}
	}
	return manager.Cloud{}
}

func (dialect Dialect) Pin(ctx context.Context, d *manager.Deletion) (*pb.Identity, error) {
	read, err := awsRecord(ctx, d)
	if err != nil {
		return nil, err
	}
	record, err := d.Record(ctx)
	if err != nil {
		return nil, err
	}
	if err := noteIdentity(ctx, d.API, networkOwner(record), read); err != nil {
		return nil, err
	}
	return dialect.AWS.PinManaged(ctx, read, d.Identity.GetTarget().GetCapi().GetAccount(), d.Options)
}

// noteIdentity takes the account from the role that the provider assumes.
func noteIdentity(ctx context.Context, api *manager.API, owner *manager.Object, read *aws.Record) error {
	role := schema.GroupKind{Group: infrastructureGroup, Kind: "AWSClusterRoleIdentity"}
	if owner == nil || owner.Text("spec", "identityRef", "kind") != role.Kind {
		return nil
	}
	identity, err := api.Get(ctx, role, "", owner.Text("spec", "identityRef", "name"))
	if identity != nil {
		read.NoteAccount(identity.Text("spec", "roleARN"))
	}
	return err
}

func (dialect Dialect) Open(ctx context.Context, d *manager.Deletion) (*activities.Session, error) {
	session, err := dialect.AWS.OpenManaged(ctx, d.Identity.GetCloud(), d.Options, &aws.Manager{
		Work:       manager.HandoverKey,
		Record:     func(ctx context.Context) (*aws.Record, error) { return awsRecord(ctx, d) },
		Kubeconfig: func(ctx context.Context) (*rest.Config, error) { return dialect.Inside(ctx, d) },
	})
	if err != nil {
		return nil, err
	}
	session.Kinds = append(session.Kinds, d.Switches(func(ctx context.Context, scan *activities.Scan) (*manager.Switch, error) {
		record, err := d.Record(ctx)
		if err != nil || networkOwner(record) == nil {
			return nil, err
		}
		owner := networkOwner(record)
		if bucket := owner.Text("spec", "s3Bucket", "name"); bucket != "" {
			scan.Unchecked("the provider's S3 bucket %s, which decom cannot see", bucket)
		}
		stays := aws.Collectable(scan, d.Options)
		if stays == nil || owner.Deleting() {
			return nil, nil
		}
		off := &manager.Switch{
			On: owner, Annotation: collectorAnnotation, Off: "false",
			Why: "the provider would delete " + stays.GetId() + " for its tag alone, so decom does that part of its work",
		}
		// Even with its collector off it takes addresses, and an AWSCluster's classic balancers.
		if owner.Kind() == awsCluster || stays.GetKind() == aws.ElasticIPKind {
			off.Annotation, off.Off = pausedAnnotation, byDecom
		}
		return off, nil
	}))
	return session, nil
}

// awsRecord adds the other clusters that have the same tags, which hold no namespace.
func awsRecord(ctx context.Context, d *manager.Deletion) (*aws.Record, error) {
	record, err := d.Record(ctx)
	if err != nil {
		return nil, err
	}
	read, err := readAWS(record)
	if err != nil {
		return nil, err
	}
	owners, err := networkOwners(ctx, d.API)
	region := cmp.Or(d.Identity.GetCloud().GetTarget().GetEks().GetRegion(), read.Region)
	for _, owner := range owners {
		if record.Has(owner.GetUID()) || ClusterNameOf(owner) != d.Identity.GetTarget().GetCapi().GetName() {
			continue
		}
		namesake, err := readAWS(&manager.Record{Objects: []*manager.Object{owner}})
		if err != nil {
			return nil, err
		}
		// IAM has no regions.
		if namesake.Region == region || !namesake.SelfManaged {
			read.Namesakes = append(read.Namesakes, namesake)
		}
	}
	return read, err
}

func networkOwners(ctx context.Context, api *manager.API) ([]*manager.Object, error) {
	planes, err := api.List(ctx, awsControlPlane, "", metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	clusters, err := api.List(ctx, awsCluster, "", metav1.ListOptions{})
	return append(planes, clusters...), err
}

func (Dialect) Keeper(ctx context.Context, api *manager.API, cloud *pb.Identity) (*pb.Target, error) {
	if cloud.GetTarget().GetEks() == nil {
		return nil, nil
	}
	planes, err := api.List(ctx, awsControlPlane, "", metav1.ListOptions{})
	for _, plane := range planes {
		read, err := readAWS(&manager.Record{Objects: []*manager.Object{plane}})
		if err != nil {
			return nil, err
		}
		if !plane.Deleting() && read.Keeps(cloud) {
			return &pb.Target{Target: &pb.Target_Capi{Capi: &pb.Capi{Name: read.Provider, Namespace: plane.GetNamespace()}}}, nil
		}
	}
	return nil, err
}
