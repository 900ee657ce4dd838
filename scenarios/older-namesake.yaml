about: Leftovers carry the cluster's tag, but are older than it or in another VPC.
args: [delete, eks, shop, --region, us-west-2, --yes]
clusters:
  shop: {network: corporate, groups: {workers: {}}}
resources:
  corporate: {kind: network, ageDays: 400}
  elsewhere: {kind: network, ageDays: 400}
  older-group: {kind: securityGroup, name: k8s-elb-a0ld, network: corporate, ageDays: 90, tags: {kubernetes.io/cluster/shop: owned}}
  older-balancer:
    kind: classicBalancer
    name: a0ld
    network: corporate
    groups: [older-group]
    ageDays: 90
    tags: {kubernetes.io/cluster/shop: owned, kubernetes.io/service-name: store/web}
  restarted-instance: {kind: instance, network: corporate, ageDays: 90, restarted: true, tags: {kubernetes.io/cluster/shop: owned}}
  distant-group: {kind: securityGroup, name: k8s-elb-afar, network: elsewhere, tags: {kubernetes.io/cluster/shop: owned}}
  distant-instance: {kind: instance, network: elsewhere, groups: [distant-group], tags: {kubernetes.io/cluster/shop: owned}}
expect:
  gone: [shop]
  mentions: ["${older-balancer}", "${restarted-instance}", "${distant-group}"]
