about: Policy Controller leaves one member of a fleet. The cluster stays, and its users have policies of their own.
args: [delete, fleet-feature, policycontroller, --project, acme-prod, --location, global, --membership, shop, --yes]
google:
  clusters:
    shop:
      policyController: {}
      policies: true
      workloads: {web: {}}
    blog: {policyController: {}, policies: true}
expect:
  gone: [shop/policycontroller, shop/policies]
variants:
  keep-a-constraint:
    about: Its definition would be collected with its template.
    args: [delete, fleet-feature, policycontroller, --project, acme-prod, --location, global, --membership, shop, --yes,
           --keep, shop/customresourcedefinitions/k8srequiredlabels.constraints.gatekeeper.sh]
    expect:
      gone: [shop/policycontroller/deployment, shop/policycontroller/validatingwebhookconfiguration]
      either: [shop/policycontroller, shop/policies]
      stay: [shop/policycontroller/customresourcedefinition/k8srequiredlabels.constraints.gatekeeper.sh]
  real-api-server:
    google: {clusters: {shop: {endpoint: serve}}}
  older-form:
    about: It is configured inside the configmanagement spec, beside a Config Sync that stays.
    google: {clusters: {shop: {policyController: {olderForm: true}, configSync: {}}}}
  other-outcomes:
    quirks: {removedKeyReadsEmpty: true, uninstallLeavesNamespace: true}
  unreachable:
    google: {clusters: {shop: {endpoint: refuse}}}
    expect: {exit: [3], untouched: true}
  killed:
    faults: [{when: {call: "gkehub:features.patch"}, kill: true}]
  wrong-location:
    args: [delete, fleet-feature, policycontroller, --project, acme-prod, --location, europe-west1, --membership, shop, --yes]
    expect: {exit: [4], untouched: true}
