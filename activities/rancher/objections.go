package rancher

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/decom-project/decom/activities"
	"github.com/decom-project/decom/activities/capi"
	"github.com/decom-project/decom/activities/manager"
	pb "github.com/decom-project/decom/api/decom/v1"
	deploy "github.com/decom-project/decom/deploy/rancher"
)

const (
	// An API server takes a moment to act on a new policy.
	policyDelay = 3 * time.Second
	// Rancher in a Docker container has one node, of this name. There it acts as the cluster's admin, whom no policy can tell from a person.
	dockerNode = "local-node"
)

func (Dialect) Objections(ctx context.Context, api *manager.API, record *manager.Record) ([]*pb.Blocker, error) {
	blockers := capi.Pauses(record)
	if management := record.First(managementCluster); management != nil && (management.GetName() == "local" || management.Flag("spec", "internal")) {
		return []*pb.Blocker{manager.Objection("nothing overrides that", "%s is the local cluster, in which Rancher itself runs", management)}, nil
	}
	twin, err := otherKeeper(ctx, api, record)
	if twin != nil {
		blockers = append(blockers, manager.Objection("remove one of the two from Rancher by hand", "%s manages the same cluster in the cloud", twin))
	}
	if err != nil {
		return nil, err
	}
	namesake, err := protectNamesake(ctx, api, record.First(provisioningCluster))
	return append(blockers, namesake...), err
}

// protectNamesake objects while Rancher would delete, with this record, what belongs to a Cluster API cluster of the same name.
func protectNamesake(ctx context.Context, api *manager.API, provisioning *manager.Object) ([]*pb.Blocker, error) {
	if provisioning == nil || !slices.Contains(provisioning.Hopeless, provisioningFinalizer) {
		return nil, nil
	}
	namesake, err := api.Get(ctx, capi.ClusterKind, provisioning.GetNamespace(), provisioning.GetName())
	if namesake == nil {
		return nil, err
	}
	var blockers []*pb.Blocker
	secret, err := api.Secret(ctx, provisioning.GetNamespace(), provisioning.GetName()+"-kubeconfig")
	if err != nil {
		return nil, err
	}
	if secret != nil && len(secret.OwnerReferences) == 1 && secret.OwnerReferences[0].UID == provisioning.GetUID() {
		blockers = append(blockers, manager.Objection("remove that owner reference",
			"the secret %s/%s is also that of Cluster API's %s, but only Rancher's cluster owns it, so it would be collected", secret.Namespace, secret.Name, namesake))
	}
	gap, err := guardGap(ctx, api)
	if capi.OwnedByRancher(namesake) {
		gap = "the guard policy does not cover it, since an earlier Rancher cluster is among its owners"
	}
	if gap != "" {
		blockers = append(blockers, manager.Objection("apply the guard policy, deploy/rancher/guard-policy.yaml, to the management cluster",
			"Rancher would also delete Cluster API's %s, which it does not own, because the names match; %s", namesake, gap))
	}
	return blockers, err
}

// guardGap says why the guard policy would not stop Rancher, or is empty.
func guardGap(ctx context.Context, api *manager.API) (string, error) {
	var shipped admissionv1.ValidatingAdmissionPolicy
	var shippedBinding admissionv1.ValidatingAdmissionPolicyBinding
	documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(deploy.GuardPolicy))
	if err := errors.Join(documents.Decode(&shipped), documents.Decode(&shippedBinding)); err != nil {
		return "", err
	}
	client, err := api.Typed(ctx)
	if err != nil {
		return "", err
	}
	policy, policyErr := client.AdmissionregistrationV1().ValidatingAdmissionPolicies().Get(ctx, shipped.Name, metav1.GetOptions{})
	binding, bindingErr := client.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings().Get(ctx, shippedBinding.Name, metav1.GetOptions{})
	_, nodeErr := client.CoreV1().Nodes().Get(ctx, dockerNode, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(policyErr) || apierrors.IsNotFound(bindingErr):
		return "the guard policy is not installed", nil
	case policyErr != nil || bindingErr != nil || nodeErr != nil && !apierrors.IsNotFound(nodeErr):
		return "", manager.Classify(errors.Join(policyErr, bindingErr, nodeErr))
	case nodeErr == nil:
		return "the guard policy cannot tell Rancher from a person when Rancher runs in a Docker container", nil
	case !samePolicy(shipped.Spec, policy.Spec) || !equality.Semantic.DeepEqual(shippedBinding.Spec, binding.Spec):
		return "the installed guard policy differs from the one that decom ships", nil
	}
	for _, created := range []metav1.Time{policy.CreationTimestamp, binding.CreationTimestamp} {
		if time.Since(created.Time).Abs() < policyDelay {
			return "", activities.Waiting("the new guard policy to take effect")
		}
	}
	return "", nil
}

// samePolicy fills in what the API server does, so that any other difference counts.
func samePolicy(shipped, installed admissionv1.ValidatingAdmissionPolicySpec) bool {
	match := shipped.MatchConstraints
	match.MatchPolicy, match.NamespaceSelector, match.ObjectSelector = new(admissionv1.Equivalent), &metav1.LabelSelector{}, &metav1.LabelSelector{}
	for i := range match.ResourceRules {
		match.ResourceRules[i].Scope = new(admissionv1.AllScopes)
	}
	return equality.Semantic.DeepEqual(shipped, installed)
}
