about: Three Fargate profiles, which EKS deletes only one at a time.
args: [delete, eks, shop, --region, us-west-2, --yes]
clusters:
  shop:
    groups:
      workers: {}
    fargate: [batch, jobs, preview]
expect:
  gone: [shop]
variants:
  lingering-interfaces:
    quirks: {fargateInterfacesLinger: true}
  keep-interface:
    about: EKS deletes a pod's interface with its profile, so the two cannot be parted.
    args: [delete, eks, shop, --region, us-west-2, --yes, --keep, "${shop/fargate/jobs/interface-us-west-2a}"]
    expect: {exit: [3], mentions: [it would stay], untouched: true}
