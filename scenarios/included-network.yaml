about: No stack owns the network, and the user includes each part of it.
args: [delete, eks, shop, --region, us-west-2, --yes,
  --include, "${home/VPC}",
  --include, "${home/InternetGateway}",
  --include, "${home/NATGateway}",
  --include, "${home/NATIP}",
  --include, "${home/PublicRouteTable}",
  --include, "${home/PrivateRouteTableUSWEST2A}",
  --include, "${home/PrivateRouteTableUSWEST2B}",
  --include, "${home/SubnetPublicUSWEST2A}",
  --include, "${home/SubnetPublicUSWEST2B}",
  --include, "${home/SubnetPrivateUSWEST2A}",
  --include, "${home/SubnetPrivateUSWEST2B}",
  --include, "${home/s3}"]
clusters:
  shop: {noStacks: true, network: home, groups: {workers: {}}}
resources:
  home: {kind: network, ageDays: 31}
  home/s3: {kind: endpoint, network: home}
  office: {kind: network}
expect:
  gone: [shop, home]
variants:
  begun-again:
    about: The first run dies with its state as the network goes. Some of the ids now name nothing, but the VPC is still there.
    faults: [{when: {gone: home/NATIP}, kill: true, loseState: true}]
    expect: {exit: [3], mentions: ["vpc ${home/VPC}"], gone: [shop], either: [home]}
  misspelt:
    about: The cluster's name is wrong, and the network that the user includes is still in use.
    args: [delete, eks, shpo, --region, us-west-2, --yes,
      --include, "${home/VPC}", --include, "${home/NATGateway}", --include, "${home/NATIP}",
      --include, "${home/InternetGateway}", --include, "${home/PublicRouteTable}", --include, "${home/s3}"]
    expect: {exit: [3], mentions: [is in use by], untouched: true}
