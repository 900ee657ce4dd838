about: Karpenter's nodes are drained and ended one by one, and the names share a zone.
args: [delete, eks, shop, --region, us-west-2, --yes]
clusters:
  shop:
    groups: {system: {}}
    controllers: {karpenter: {nodes: 40}, load-balancer: {}, external-dns: {}}
    workloads:
      web: {group: karpenter, replicas: 40}
    exposed:
      cart: {kind: ingress, dns: {zone: example.com}}
      help: {kind: ingress, dns: {zone: example.com}}
      search: {kind: ingress, dns: {zone: example.com}}
resources:
  example.com: {kind: zone}
expect:
  gone: [shop]
