about: external-dns's records point at the load balancers, beside another cluster's with the same owner id.
args: [delete, eks, shop, --region, us-west-2, --yes]
clusters:
  shop:
    groups: {workers: {}}
    controllers: {load-balancer: {}, external-dns: {}}
    exposed:
      web: {kind: ingress, dns: {zone: example.com}}
      legacy: {kind: classic, dns: {zone: example.com, style: legacy}}
      orders: {kind: network, dns: {zone: example.org, style: cname}}
  blog:
    endpoint: refuse
    exposed:
      a-web-log: {kind: ingress, dns: {zone: example.com}}
resources:
  example.com: {kind: zone}
  example.org: {kind: zone}
  # Someone made this one by hand, so it has no TXT sibling.
  vanity: {kind: records, zone: example.com, style: manual, of: shop/balancers/web}
expect:
  gone: [shop]
variants:
  private:
    clusters:
      shop: {endpoint: refuse}
  zones-unread:
    about: A record that outlived its balancer could be taken over, so the balancers stay while the zones cannot be listed.
    clusters:
      shop: {endpoint: refuse}
    principals: {default: {deny: [{action: "route53:ListHostedZones"}]}}
    expect:
      exit: [3]
      mentions: [ListHostedZones]
      stay: [shop/balancers]
      either: [shop, shop/balancers/web/nodes-rule, shop/balancers/legacy/nodes-rule, shop/balancers/orders/nodes-rule]
  balancer-gone:
    about: Someone deleted a balancer in the console, and no controller runs. Its Service still shows the hostname, and its record still points there.
    clusters: &no-controller
      shop: {controllers: {load-balancer: null}}
    earlier: [shop/balancers/orders]
    expect:
      exit: [3]
      mentions: ["--keep ${example.org}/orders.example.org"]
      gone: [shop]
      stay: [shop/records/orders]
  balancer-gone-included:
    args: [delete, eks, shop, --region, us-west-2, --yes, --include, "${example.org}/orders.example.org"]
    clusters: *no-controller
    earlier: [shop/balancers/orders]
