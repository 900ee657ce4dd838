about: An Ingress's load balancer has deletion protection.
args: [delete, eks, shop, --region, us-west-2, --yes]
clusters:
  shop:
    groups: {workers: {}}
    controllers: {load-balancer: {}}
    exposed:
      web: {kind: ingress, protected: true}
expect:
  exit: [3]
  mentions: [k8s-store-web-]
  untouched: true
variants:
  override:
    args: [delete, eks, shop, --region, us-west-2, --yes, --override-protection]
    expect:
      gone: [shop]
  unread:
    about: The protection cannot be read, so it may be on.
    principals: {default: {deny: [{action: "elasticloadbalancing:DescribeLoadBalancerAttributes"}]}}
    expect: {exit: [3], mentions: [DescribeLoadBalancerAttributes], untouched: true}
