about: Two Clusters of one name, in one account and region, put the same tags on all that they own. The provider's collector goes by that tag.
args: [delete, capi, shop, -n, team-a, --yes]
management:
  capi:
    shop: {kind: AWSCluster, namespace: team-a, collects: true, groups: {workers: {leaks: true}}}
    namesake:
      kind: AWSCluster
      name: shop
      namespace: team-b
      endpoint: refuse
      groups: {workers: {}}
      exposed: {web: {kind: classic}}
expect: {gone: [shop], onlyTop: true}
variants:
  eks:
    about: For an AWSManagedControlPlane too, the provider releases addresses by that tag, even with its collector off.
    resources:
      corp: {kind: network}
      reserved: {kind: address, tags: {sigs.k8s.io/cluster-api-provider-aws/cluster/shop: owned}}
    management:
      capi:
        shop: {kind: AWSManagedControlPlane, collects: false}
        namesake: {network: corp}
