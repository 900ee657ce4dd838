about: Keeping a forwarding rule keeps its Service, its target pool, its health check and its firewall rules.
args: [delete, gke, shop, --project, acme-prod, --location, us-central1-a, --yes, --keep, "${shop/balancers/web/rule}"]
google:
  clusters:
    shop:
      workloads: {web: {}}
      exposed:
        web: {kind: classic}
        cart: {kind: neg, negName: cart-backends}
  resources:
    office: {kind: firewalls, name: k8s-office, targets: shop}
expect:
  gone: [shop]
  stay: [shop/balancers/web, shop/balancers/shared]
  mentions: [k8s-office]
variants:
  shared-rule:
    about: GKE's controller would delete this rule with the last Service that uses it.
    args: [delete, gke, shop, --project, acme-prod, --location, us-central1-a, --yes, --keep, "${shop/balancers/shared/http-check-firewall}"]
    expect:
      gone: [shop]
      stay: [shop/balancers/shared/http-check-firewall]
  include:
    args: [delete, gke, shop, --project, acme-prod, --location, us-central1-a, --yes, --include, projects/acme-prod/global/firewalls/k8s-office]
    expect:
      gone: [shop, office]
  delete-denied:
    args: &plain [delete, gke, shop, --project, acme-prod, --location, us-central1-a, --yes]
    principals: {default: {deny: [{action: compute.targetPools.delete}]}}
    expect: {exit: [3], mentions: [compute.targetPools.delete], untouched: true}
  no-resource-manager:
    args: *plain
    principals: {default: {deny: [{action: resourcemanager.projects.get}]}}
    expect:
      gone: [shop]
  fresh-machine:
    about: The state is lost while GKE deletes the cluster. All that only the cluster could prove has gone by then.
    args: *plain
    faults: [{when: {deleting: shop/control-plane}, kill: true, loseState: true}]
    expect:
      exit: [0, 4]
      gone: [shop]
  config-sync:
    about: Config Sync would put the Services back.
    args: *plain
    google: {clusters: {shop: {configSync: {}, exposed: {web: {kind: internal, syncedBy: root-sync}, cart: {syncedBy: root-sync}}}}}
    expect:
      gone: [shop]
