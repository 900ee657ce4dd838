about: There is no EKS cluster, but a running kOps cluster carries the same tag.
args: [delete, eks, shop, --region, us-west-2, --yes]
resources:
  kops: {kind: network, tags: &marks {kubernetes.io/cluster/shop: owned, KubernetesCluster: shop}}
  kops-group: {kind: securityGroup, name: nodes.shop, network: kops, tags: *marks}
  kops-nodes: {kind: autoScalingGroup, name: nodes.shop, network: kops, groups: [kops-group], tags: *marks}
  kops-api: {kind: classicBalancer, name: api-shop, network: kops, groups: [kops-group], backends: kops-nodes, tags: *marks}
expect:
  exit: [3, 4]
  untouched: true
variants:
  leftovers:
    args: [delete, eks, shop, --region, us-west-2, --yes, --leftovers]
    expect:
      exit: [3]
      untouched: true
  shared-nodes:
    about: The live cluster's nodes say shared, and only its idle balancer says owned.
    args: [delete, eks, shop, --region, us-west-2, --yes, --leftovers]
    resources:
      kops-nodes: null
      kops-api: {backends: null}
      node: {kind: instance, network: kops, tags: {kubernetes.io/cluster/shop: shared}}
    expect:
      exit: [3]
      mentions: ["${node}"]
      untouched: true
  nodes-unread:
    about: The same, but the instances cannot be read.
    args: [delete, eks, shop, --region, us-west-2, --yes, --leftovers]
    resources:
      kops-nodes: null
      kops-api: {backends: null}
      node: {kind: instance, network: kops, tags: {kubernetes.io/cluster/shop: shared}}
    principals: {default: {deny: [{action: "ec2:DescribeInstances"}]}}
    expect:
      exit: [3]
      mentions: ["ec2:DescribeInstances", a live cluster of this name]
      untouched: true
