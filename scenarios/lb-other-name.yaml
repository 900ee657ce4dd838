about: The controller tags with another cluster name, and an Ingress shows a balancer that is not its own.
args: [delete, eks, shop, --region, us-west-2, --yes]
clusters:
  shop:
    network: corporate
    groups: {workers: {}}
    controllers: {load-balancer: {clusterName: kubernetes}}
    exposed:
      orders: {kind: network}
      web: {kind: ingress}
      portal: {kind: ingress, shows: front-door}
resources:
  corporate: {kind: network, ageDays: 400}
  front-door: {kind: applicationBalancer, network: corporate, tags: {team: platform}}
  office: {kind: network}
  # Another cluster's controller has the same wrong name, and an Ingress of the same name.
  twin:
    kind: applicationBalancer
    network: office
    tags: {elbv2.k8s.aws/cluster: kubernetes, ingress.k8s.aws/stack: store/web}
expect:
  gone: [shop]
variants:
  forbidden:
    about: RBAC forbids reading the Ingresses, so nothing can prove whose the balancers are.
    principals: {default: {deny: [{action: "kubernetes:read:ingresses"}]}}
    expect:
      exit: [3]
      mentions: ["${shop/balancers/web}"]
      gone: [shop]
      either: [shop/balancers]
  begun-again:
    about: The first run dies with its state, once the balancers that proved the groups have gone.
    faults: [{when: {gone: shop/balancers/web}, kill: true, loseState: true}]
    expect: {exit: [3], mentions: ["--keep ${shop/balancers/web/group}"], either: [shop]}
