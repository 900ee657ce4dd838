about: A cluster made by Terraform or the console. Its roles and network are the user's.
args: [delete, eks, shop, --region, us-west-2, --yes]
clusters:
  shop:
    noStacks: true
    oidc: true
    dualStack: true
    groups:
      workers: {}
      spot: {}
expect:
  gone: [shop]
  stay: [shop-infra]
variants:
  busy-group:
    clusters:
      shop:
        groups:
          spot: {status: UPDATING}
  target-kind-skipped:
    args: [delete, eks, shop, --region, us-west-2, --yes, --node-group, workers, --skip-kind, node-group]
    expect: {exit: [3], untouched: true}
