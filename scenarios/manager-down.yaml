about: Neither Rancher nor its operator is running.
args: [delete, rancher, "${shop/objects/management}", --yes, --manager-timeout, 3s]
management:
  down: [rancher, eks-operator]
  rancher:
    shop: {kind: eks, groups: {workers: {}}}
expect: {gone: [shop]}
variants:
  operator-lives:
    about: Rancher is not running, but its operator is, and rebuilds node groups until its config is deleted.
    management:
      down: [rancher]
  capa:
    about: Cluster API is running, and its AWS provider is not.
    args: [delete, capi, shop, -n, team-a, --yes, --manager-timeout, 3s]
    management:
      down: [capa]
      rancher: null
      capi:
        shop: {kind: AWSCluster, namespace: team-a, groups: {workers: {}}}
  cluster-api:
    about: No controller of Cluster API is running, so each finalizer has to be released in turn.
    args: [delete, capi, shop, -n, team-a, --yes, --manager-timeout, 1s]
    management:
      down: [cluster-api, kubeadm, capa]
      apply: [../deploy/rancher/rbac.yaml]
      serviceAccount: decom/decom
      rancher: null
      capi:
        shop: {kind: AWSManagedControlPlane, namespace: team-a, oidc: true, groups: {workers: {}}}
  rke2:
    about: Rancher is not running, and only the machines' secrets say which instances are theirs.
    args: [delete, rancher, shop, --yes, --manager-timeout, 1s]
    resources:
      corp: {kind: network}
    management:
      down: [rancher]
      apply: [../deploy/rancher/rbac.yaml]
      serviceAccount: decom/decom
      rancher:
        shop: {kind: rke2, network: corp}
  cloud-skipped:
    about: With the cloud skipped decom cannot take over, so it must not delete the AWSCluster before its machines.
    args: [delete, capi, shop, -n, team-a, --yes, --manager-timeout, 1s, --skip-kind, cloud]
    management:
      down: [cluster-api]
      rancher: null
      capi:
        shop: {kind: AWSCluster, namespace: team-a, groups: {workers: {}}}
    expect: {exit: [3], mentions: [not checked], either: [shop/objects/cluster], onlyTop: true}
  gateway-gone:
    about: The NAT gateway that would prove its address the cluster's has gone, and this provider is too old to record addresses.
    args: [delete, capi, shop, -n, team-a, --yes, --manager-timeout, 1s]
    management: &gateway-gone
      down: [capa]
      rancher: null
      capi:
        shop: {kind: AWSCluster, namespace: team-a, groups: {workers: {}}}
      vanished: [shop/network/NATGateway]
    expect: {exit: [3], mentions: ["--keep ${shop/network/NATIP}"], untouched: true}
  gateway-gone-included:
    args: [delete, capi, shop, -n, team-a, --yes, --manager-timeout, 1s, --include, "${shop/network/NATIP}"]
    management: *gateway-gone
  rke2-shell:
    about: Rancher's provisioning Cluster has gone, and its management Cluster looks like an imported one's.
    args: [delete, rancher, shop, --yes, --manager-timeout, 1s]
    resources:
      corp: {kind: network}
    management:
      down: [rancher]
      rancher:
        shop: {kind: rke2, network: corp}
      vanished: [shop/objects/provisioning]
  rke2-remains:
    about: Both of Rancher's Clusters were removed by force. Only Cluster API's objects lead to the instances.
    args: [delete, rancher, shop, --yes, --manager-timeout, 1s]
    resources: &corp
      corp: {kind: network}
    management: &remains
      down: [rancher]
      apply: [../deploy/rancher/rbac.yaml]
      serviceAccount: decom/decom
      rancher:
        shop: {kind: rke2, network: corp}
      vanished: [shop/objects/management, shop/objects/provisioning]
  rke2-remains-by-id:
    args: [delete, rancher, "${shop/objects/management}", --yes, --manager-timeout, 1s]
    resources: *corp
    management: *remains
  rke2-machines-remain:
    about: Cluster API's Cluster was removed by force too.
    args: [delete, rancher, shop, --yes, --manager-timeout, 1s]
    resources: *corp
    management:
      down: [rancher]
      rancher:
        shop: {kind: rke2, network: corp}
      vanished: [shop/objects/management, shop/objects/provisioning, shop/objects/cluster, shop/objects/control-plane]
  pool-gone:
    about: The object that named a node group's role was removed by force.
    args: [delete, capi, shop, -n, team-a, --yes, --manager-timeout, 1s]
    management: &pool-gone
      down: [capa]
      rancher: null
      capi:
        shop: {kind: AWSManagedControlPlane, namespace: team-a, groups: {workers: {}}}
      vanished: [shop/objects/node-groups/workers]
    expect: {exit: [3], mentions: ["--keep arn:aws:iam::111122223333:role/${shop/groups/workers/role}"], untouched: true}
  pool-gone-included:
    args: [delete, capi, shop, -n, team-a, --yes, --manager-timeout, 1s, --include, "arn:aws:iam::111122223333:role/${shop/groups/workers/role}"]
    management: *pool-gone
  pool-gone-kept:
    args: [delete, capi, shop, -n, team-a, --yes, --manager-timeout, 1s, --keep, "arn:aws:iam::111122223333:role/${shop/groups/workers/role}"]
    management: *pool-gone
    expect: {gone: [shop], stay: [shop/groups/workers/role]}
