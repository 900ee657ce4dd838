about: Classic, network and application load balancers from Services, an Ingress and a Gateway.
args: [delete, eks, shop, --region, us-west-2, --yes]
clusters:
  shop:
    groups: {workers: {}}
    controllers: {load-balancer: {}}
    exposed:
      legacy: {kind: classic}
      orders: {kind: network}
      web: {kind: ingress}
      api: {kind: gateway}
expect:
  gone: [shop]
variants:
  skip-target-groups:
    about: Deleting a Service would have its controller delete the target group too.
    args: [delete, eks, shop, --region, us-west-2, --yes, --skip-kind, target-group]
    clusters:
      shop: {network: corporate, exposed: {legacy: null, web: null, api: null}}
    resources:
      corporate: {kind: network, ageDays: 400}
    expect: {gone: [shop], stay: [shop/balancers/orders/targets]}
