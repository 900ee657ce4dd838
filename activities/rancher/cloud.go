package rancher

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/smithy-go"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/aws"
	"github.com/decom-project/decom/activities/capi"
	"github.com/decom-project/decom/activities/manager"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// A management Cluster that sets none of these was imported.
var provisionerFields = []string{
	"eksConfig", "gkeConfig", "aksConfig", "aliConfig", "rancherKubernetesEngineConfig", "genericEngineConfig",
	"amazonElasticContainerServiceConfig", "azureKubernetesServiceConfig", "googleKubernetesEngineConfig",
}

var imported = manager.Cloud{Untouched: "the cluster was imported, and is only detached"}

// created is false for a config whose operator never began, perhaps because someone else's cluster has the name.
func created(config *manager.Object) bool {
	return !config.Flag("spec", "imported") && config.Text("status", "phase") != ""
}

func (Dialect) Cloud(record *manager.Record) manager.Cloud {
	config, management, provisioning := record.First(configKinds...), record.First(managementCluster), record.First(provisioningCluster)
	switch {
	case config != nil && config.Flag("spec", "imported"):
		return imported
	case config != nil && !created(config) && config.Text("status", "virtualNetwork") == "":
		return manager.Cloud{Untouched: "Rancher never created the cluster, so any that has its name is someone else's"}
	case config != nil && (config.Kind() == eksConfig || config.Kind() == gkeConfig):
		return manager.Cloud{}
	case config != nil:
		return manager.Cloud{Unseen: "decom cannot see into the cloud of " + config.GetKind()}
	case provisioning != nil && provisioning.Sets("spec", "rkeConfig"), administrated(record), record.First(machineKinds...) != nil:
		return machinesCloud(record)
	case management == nil:
		return manager.Cloud{Unseen: "what is left of the record does not say where the cluster is"}
	}
	i := slices.IndexFunc(provisionerFields, func(field string) bool { return management.Sets("spec", field) })
	if i < 0 || management.Flag("spec", provisionerFields[i], "imported") {
		return imported
	}
	if target := map[string]string{"eksConfig": "eks", "gkeConfig": "gke"}[provisionerFields[i]]; target != "" {
		return manager.Cloud{Unseen: "the config by which its operator would delete it has gone", Stranded: "delete it with decom delete " + target}
	}
	return manager.Cloud{Unseen: "decom cannot tell from the cluster's " + provisionerFields[i] + " what was made for it"}
}

func (dialect Dialect) Pin(ctx context.Context, d *manager.Deletion) (*pb.Identity, error) {
	record, err := d.Record(ctx)
	if err != nil {
		return nil, err
	}
	if config := record.First(gkeConfig); config != nil {
		return dialect.pinGKE(ctx, config)
	}
	read, err := awsRecord(ctx, d)
	if err != nil {
		return nil, err
	}
	return dialect.AWS.PinManaged(ctx, read, d.Identity.GetTarget().GetRancher().GetAccount(), d.Options)
}

func (dialect Dialect) Open(ctx context.Context, d *manager.Deletion) (*activities.Session, error) {
	if d.Identity.GetCloud().GetTarget().GetGke() != nil {
		return dialect.openGKE(ctx, d)
	}
	return dialect.AWS.OpenManaged(ctx, d.Identity.GetCloud(), d.Options, &aws.Manager{
		Work:       manager.HandoverKey,
		Record:     func(ctx context.Context) (*aws.Record, error) { return awsRecord(ctx, d) },
		Kubeconfig: func(ctx context.Context) (*rest.Config, error) { return dialect.Inside(ctx, d) },
	})
}

func awsRecord(ctx context.Context, d *manager.Deletion) (*aws.Record, error) {
	record, err := d.Record(ctx)
	if err != nil {
		return nil, err
	}
	if config := record.First(eksConfig); config != nil {
		return readEKS(config, record.First(managementCluster))
	}
	return readEC2(ctx, d, record)
}

func (Dialect) Inside(ctx context.Context, d *manager.Deletion) (*rest.Config, error) {
	return capi.Dialect{}.Inside(ctx, d)
}

func (dialect Dialect) Classify(err error) *activities.Error {
	if _, ofAWS := errors.AsType[*smithy.OperationError](err); ofAWS {
		return dialect.AWS.Classify(err)
	}
	return dialect.GKE.Classify(err)
}

func (Dialect) Keeper(ctx context.Context, api *manager.API, cloud *pb.Identity) (*pb.Target, error) {
	kind, keeps, pools := eksConfig, keepsEKS, "nodeGroups"
	if cloud.GetTarget().GetGke() != nil {
		kind, keeps, pools = gkeConfig, keepsGKE, "nodePools"
	}
	configs, err := api.List(ctx, kind, configNamespace, metav1.ListOptions{})
	for _, config := range configs {
		// An operator also makes an imported cluster's nodes again, if its spec has any.
		rebuilds := created(config) || config.Flag("spec", "imported") && config.Sets("spec", pools)
		if rebuilds && !config.Deleting() && keeps(config, cloud) {
			return &pb.Target{Target: &pb.Target_Rancher{Rancher: &pb.Rancher{Name: config.GetName()}}}, nil
		}
	}
	return nil, err
}
