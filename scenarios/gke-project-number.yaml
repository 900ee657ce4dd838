about: A Gateway's parts name the cluster by its project's number, which cannot be looked up. Its firewall rule ties them to the nodes.
args: [delete, gke, shop, --project, acme-prod, --location, us-central1-a, --yes]
google:
  clusters:
    shop:
      exposed: {api: {kind: gateway}}
principals: {default: {deny: [{action: resourcemanager.projects.get}]}}
events:
  granted: {allowAll: true}
expect:
  gone: [shop]
variants:
  no-witness:
    earlier: &witness [shop/balancers/shared/gateway-firewall]
    expect:
      exit: [3]
      mentions: [resourcemanager.projects.get]
      gone: [shop]
      stay: [shop/balancers/api]
  granted:
    earlier: *witness
    faults: [{when: {exit: 3}, apply: granted}]
