about: The record has vanished and the operator loops on node groups that are gone. The cluster and three stacks remain.
args: [delete, rancher, "${shop/objects/config}", --yes]
management:
  rancher:
    shop: {kind: eks, operatorLoops: true, groups: {workers: {}}}
  vanished: [shop/objects/management, shop/objects/provisioning, shop/objects/kubeconfig, shop/groups/workers/nodes]
  deleting: {shop/objects/config: 1}
expect: {gone: [shop]}
variants:
  by-display-name:
    args: [delete, rancher, shop, --yes]
  config-gone:
    about: The config was removed by force, so Rancher would delete its record and leave the cluster running.
    args: [delete, rancher, shop, --yes]
    management: {vanished: [shop/objects/config, shop/objects/endpoint], deleting: null}
    expect: {exit: [3], mentions: [decom delete eks, --skip-kind cloud], untouched: true}
  machine-object-gone:
    about: One machine's object was removed by force, and its instance runs on.
    args: [delete, rancher, shop, --yes]
    resources: &corp
      corp: {kind: network}
    management:
      rancher: &rke2
        shop: {kind: rke2, network: corp, operatorLoops: null}
      vanished: [shop/objects/instances/workers/1, shop/objects/states/workers/1]
      deleting: null
    expect: {exit: [3], mentions: [has the name of a machine], untouched: true}
  machine-objects-gone:
    args: [delete, rancher, shop, --yes]
    resources: *corp
    management:
      rancher: *rke2
      vanished: [shop/objects/instances/workers/1, shop/objects/instances/workers/2, shop/objects/states/workers/1, shop/objects/states/workers/2]
      deleting: null
    expect: {exit: [3], mentions: [may still be running], untouched: true}
