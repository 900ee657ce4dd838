about: Disks with the same labels, whose reclaim policies are Delete and Retain, among unattached ones of others.
args: [delete, gke, shop, --project, acme-prod, --location, us-central1-a, --yes]
google:
  clusters:
    shop:
      workloads: {db: {}}
      claims:
        scratch: {usedBy: db}
        cache: {regional: true}
        ledger: {usedBy: db, reclaim: Retain}
    blog: {claims: {scratch: {}}}
    # An earlier cluster of the same name, whose disk has the same name labels.
    old-shop: {name: shop, state: gone, claims: {scratch: {reclaim: Retain}}}
  resources:
    unattached: {kind: disks, name: gke-shop-data}
    once-attached:
      kind: disks
      labels: {goog-gke-volume: "", goog-k8s-cluster-name: shop, goog-k8s-cluster-location: us-central1-a}
expect:
  gone: [shop]
  stay: [shop/volumes]
  mentions: ["${shop/volumes/scratch}", "${shop/volumes/ledger}"]
variants:
  gke-deletes-disks:
    quirks: {gkeDeletesDisks: true}
  delete:
    args: &delete [delete, gke, shop, --project, acme-prod, --location, us-central1-a, --yes, --data, delete]
    expect: &deleted
      gone: [shop]
      stay: [shop/volumes/ledger]
  delete-other-outcomes:
    args: *delete
    quirks: {gkeDeletesDisks: true, noClusterIDLabel: true}
    expect: *deleted
  snapshot:
    args: &snapshot [delete, gke, shop, --project, acme-prod, --location, us-central1-a, --yes, --data, snapshot]
    expect: &backed-up
      gone: [shop]
      stay: [shop/volumes/ledger]
      backedUp: [shop/volumes/scratch, shop/volumes/cache]
  snapshot-other-outcomes:
    args: *snapshot
    quirks: {firstSnapshotFails: true, gkeDeletesDisks: true}
    expect: *backed-up
  delete-all:
    args: [delete, gke, shop, --project, acme-prod, --location, us-central1-a, --yes, --data, delete-all]
    expect:
      gone: [shop]
  unreachable:
    about: No volume can be set to Retain, and GKE would delete the disks.
    google: {clusters: {shop: {endpoint: refuse}}}
    quirks: {gkeDeletesDisks: true}
    expect: &exposed {exit: [3], mentions: [--skip-kind reclaim-policy], untouched: true}
  volumes-forbidden:
    principals: {default: {deny: [{action: container.persistentVolumes.list}]}}
    quirks: {gkeDeletesDisks: true}
    expect: *exposed
  unreachable-accepted:
    about: The user goes on, and the receipt says what GKE took.
    args: [delete, gke, shop, --project, acme-prod, --location, us-central1-a, --yes, --skip-kind, reclaim-policy]
    google: {clusters: {shop: {endpoint: refuse}}}
    quirks: {gkeDeletesDisks: true}
    expect:
      gone: [shop]
      stay: [shop/volumes/ledger]
      mentions: [has deleted what was to stay]
