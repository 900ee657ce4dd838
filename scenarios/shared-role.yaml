about: Another cluster's nodes use this cluster's node role.
args: [delete, eks, shop, --region, us-west-2, --yes]
clusters:
  shop:
    groups:
      workers: {}
  blog:
    groups:
      writers: {role: shop/groups/workers/stack/NodeInstanceRole}
expect:
  exit: [3]
  mentions: ["blog|${blog/groups/writers/nodes/profile}|${blog/groups/writers/nodes/scaling/1}"]
  gone: [shop]
  # The role keeps its stack, which imports from the cluster's.
  stay: [shop/groups/workers/stack, shop/stack]
  either: [shop/control-plane/group]
variants:
  others-unread:
    about: Another cluster's control plane uses this one's role, and the clusters cannot be listed.
    clusters:
      blog: {role: shop/stack/ServiceRole, groups: null}
    principals: {default: {deny: [{action: "eks:ListClusters"}]}}
    expect: &role-stays
      exit: [3]
      mentions: ["eks:ListClusters|other-cluster blog"]
      gone: [shop]
      stay: [shop/stack]
      either: [shop/groups/workers/stack, shop/control-plane/group]
  during-a-pause:
    about: That cluster is made while the deletion is paused.
    clusters: {blog: null}
    events:
      blog-arrives: {add: {clusters: {blog: {role: shop/stack/ServiceRole}}}}
    faults: [{when: {deleting: shop/groups/workers}, kill: true, apply: blog-arrives}]
    expect: *role-stays
  meanwhile:
    about: That cluster is made while the nodes go.
    clusters: {blog: null}
    events:
      blog-arrives: {add: {clusters: {blog: {role: shop/stack/ServiceRole}}}}
    faults: [{when: {deleting: shop/groups/workers}, apply: blog-arrives}]
    expect: *role-stays
