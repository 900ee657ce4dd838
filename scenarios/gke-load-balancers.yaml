about: Load balancers of every kind, beside a neighbour that has Services of the same names.
args: [delete, gke, shop, --project, acme-prod, --location, us-central1-a, --yes]
google:
  clusters:
    shop:
      workloads: {web: {}}
      exposed:
        web: {kind: classic}
        mail: {kind: classic, address: reserved}
        queue: {kind: classicInternal}
        ledger: {kind: internal}
        site: {kind: ingress, managedCertificate: true}
        old-site: {kind: classicIngress}
        api: {kind: gateway}
        cart: {kind: neg, negName: cart-backends}
        search: {kind: neg, negName: search-backends, undescribed: true}
        forgotten: {kind: neg, negName: forgotten-backends, abandoned: true}
    shop-2:
      exposed:
        web: {kind: classic}
        ledger: {kind: internal}
        site: {kind: ingress, managedCertificate: true}
        api: {kind: gateway}
        cart: {kind: neg, negName: cart-backends-2}
  resources:
    reserved: {kind: addresses, location: us-central1}
    office: {kind: firewalls, name: gke-shop-office}
expect:
  gone: [shop]
variants:
  real-api-server:
    google: {clusters: {shop: {endpoint: serve}}}
  autopilot-regional:
    args: [delete, gke, shop, --project, acme-prod, --location, us-central1, --yes]
    google: {clusters: {shop: {autopilot: true, location: us-central1, exposed: {queue: null, old-site: null}}}}
  shared-vpc:
    google: {clusters: {shop: {hostProject: acme-network, routes: true}, shop-2: {hostProject: acme-network, routes: true}}}
    quirks: {gkeLeavesRoutes: true}
  other-outcomes:
    quirks: {gkeDeletesBalancers: true, inUseFailsOperation: true, emptyFirstPage: true}
    api: {staleReads: 0.1, throttle: {burst: 5, refill: 1}}
  certificates-forbidden:
    about: The ManagedCertificate stays, so its controller would make the certificate again while the cluster lives.
    principals: {default: {deny: [{action: container.managedCertificates.list}]}}
    expect: {gone: [shop], mentions: ["ManagedCertificates: the cluster's RBAC"]}
  neg-in-use:
    about: Someone's own backend service uses one of the cluster's NEGs.
    google: {resources: {edge: {kind: backendServices, uses: [shop/balancers/cart]}}}
    expect:
      exit: [3]
      mentions: [edge]
      gone: [shop]
      stay: [shop/balancers/cart]
  unreachable:
    about: A firewall rule for the nodes has the hash of the UID in the NEGs' descriptions. One NEG has no description, nor has a certificate.
    google: {clusters: {shop: {endpoint: refuse}}}
    expect:
      exit: [3]
      mentions: [search-backends, mcrt-]
      gone: [shop]
      stay: [shop/balancers/search, shop/balancers/site/managed-certificate]
  unreachable-no-witness:
    about: Nothing outside the cluster ties the forgotten NEG to it.
    google: {clusters: {shop: {endpoint: refuse, exposed: {ledger: null}}, shop-2: null}}
    expect:
      exit: [3]
      mentions: [forgotten-backends]
      gone: [shop]
      stay: [shop/balancers/forgotten]
      either: [shop/balancers]
  killed:
    faults: [{when: {gone: shop/control-plane}, kill: true}]
  records-forbidden:
    about: The credentials may not read the record that alone proves the NEG with no description.
    principals: {default: {deny: [{action: container.thirdPartyObjects.list}]}}
    expect:
      exit: [3]
      mentions: [search-backends]
      gone: [shop]
      stay: [shop/balancers/search]
