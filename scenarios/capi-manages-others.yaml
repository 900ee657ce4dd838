about: The cluster is itself a management cluster, and still holds a Cluster.
args: [delete, capi, shop, -n, team-a, --yes]
management:
  capi:
    shop: {kind: AWSCluster, namespace: team-a, manages: [tenant-1]}
expect:
  exit: [1, 3]
  mentions: [tenant-1]
  untouched: true
variants:
  self-hosted:
    about: The cluster is the management cluster that holds its own Cluster, and another.
    management:
      capi:
        shop: {manages: null, selfHosted: true}
        tenant-1: {kind: DockerCluster}
    expect: {exit: [1, 3], untouched: true}
  forbidden:
    about: RBAC forbids reading the Clusters in it.
    principals: {default: {deny: [{action: "kubernetes:read:clusters"}]}}
    expect: {exit: [3], mentions: [--skip-kind managed-cluster], untouched: true}
  nodes-forbidden:
    about: RBAC forbids reading its nodes, so it counts as unreachable.
    principals: {default: {deny: [{action: "kubernetes:read:nodes"}]}}
