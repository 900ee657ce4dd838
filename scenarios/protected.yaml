about: The cluster has EKS deletion protection.
args: [delete, eks, shop, --region, us-west-2, --yes]
clusters:
  shop:
    protected: true
    oidc: true
    groups:
      workers: {}
events:
  protection-off:
    unprotect: [shop/control-plane]
  protection-on:
    protect: [shop/control-plane]
expect:
  exit: [3]
  mentions: [--override-protection]
  untouched: true
variants:
  override:
    args: [delete, eks, shop, --region, us-west-2, --yes, --override-protection]
    expect:
      gone: [shop]
  stop-protection:
    about: EC2 does not terminate an instance that it may not stop.
    clusters: {shop: {protected: false}}
    resources: {shop/pet: &pet {kind: instance, network: shop, stopProtected: true, tags: {kubernetes.io/cluster/shop: owned}}}
    expect: {exit: [3], mentions: [stop protection, --override-protection], untouched: true}
  both-overridden:
    args: [delete, eks, shop, --region, us-west-2, --yes, --override-protection]
    resources:
      shop/pet: *pet
      shop/prized-pet: {kind: instance, network: shop, protected: true, stopProtected: true, tags: {kubernetes.io/cluster/shop: owned}}
    expect: {gone: [shop]}
  decom-protect:
    about: The tag that no flag overrides.
    args: [delete, eks, shop, --region, us-west-2, --yes, --override-protection]
    clusters:
      shop: {protected: false, tags: {decom-protect: "true"}}
    expect:
      exit: [3]
      mentions: [decom-protect]
      untouched: true
  node-group-of-tagged-cluster:
    args: [delete, eks, shop, --region, us-west-2, --yes, --node-group, workers, --skip-kind, drain]
    clusters:
      shop: {protected: false, tags: {decom-protect: "true"}}
    expect: {exit: [3], mentions: [decom-protect, nothing is touched], untouched: true}
  during-a-pause:
    about: Someone switches the protection on while the deletion is paused.
    clusters:
      shop: {protected: false}
    faults: [{when: {deleting: shop/groups/workers}, kill: true, apply: protection-on}]
    expect: {exit: [3], mentions: [--override-protection], either: [shop/groups, shop/oidc, shop/control-plane]}
