about: An EKS capability, and Auto Mode with its hidden instance.
args: [delete, eks, shop, --region, us-west-2, --yes]
clusters:
  shop:
    autoMode: true
    capabilities: {deploy: ARGOCD, resources: ACK}
expect:
  gone: [shop]
  stay: [shop/volumes]
  mentions: ["${shop/volumes/auto}"]
variants:
  group-named-by-a-rule:
    clusters:
      shop: {network: corporate}
    resources:
      corporate: {kind: network, ageDays: 400}
      partners: {kind: securityGroup, network: corporate}
      shop/partners-from-balancer: {kind: rule, of: partners, peer: shop/auto/group}
  keep-group:
    about: EKS deletes Auto Mode's group with the cluster, so the two cannot be parted.
    args: [delete, eks, shop, --region, us-west-2, --yes, --keep, "${shop/auto/group}"]
    expect: {exit: [3], mentions: [it would stay], untouched: true}
