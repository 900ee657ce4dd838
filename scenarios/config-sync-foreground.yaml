about: Deleting these RootSyncs and this RepoSync would delete what they manage, and one restores the others' annotation.
args: [delete, fleet-feature, configmanagement, --project, acme-prod, --location, global, --membership, shop, --yes]
google:
  clusters:
    shop:
      configSync:
        propagation: Foreground
        syncs:
          platform: {propagation: Foreground, syncedBy: root-sync}
          team: {namespace: store, propagation: Foreground, syncedBy: root-sync}
      workloads:
        web: {syncedBy: root-sync}
        ledger: {namespace: finance, syncedBy: platform}
        cart: {syncedBy: team}
      exposed: {web: {kind: internal, syncedBy: root-sync}}
expect:
  gone: [shop/configmanagement, shop/syncs]
variants:
  real-api-server:
    google: {clusters: {shop: {endpoint: serve}}}
  keep-manager:
    about: The controller that is kept would bring back the reconcilers, and they the annotation.
    args: [delete, fleet-feature, configmanagement, --project, acme-prod, --location, global, --membership, shop, --yes,
           --keep, shop/deployments/config-management-system/reconciler-manager]
    expect:
      gone: [shop/configmanagement/validatingwebhookconfiguration]
      either: [shop/configmanagement]
      stay: [shop/configmanagement/deployment/config-management-system/reconciler-manager]
