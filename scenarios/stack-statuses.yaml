about: An eksctl stack in each of CloudFormation's 23 statuses.
args: [delete, eks, shop, --region, us-west-2, --yes]
clusters:
  shop:
    serviceAccounts:
      create-in-progress: {stackStatus: CREATE_IN_PROGRESS}
      create-failed: {stackStatus: CREATE_FAILED}
      create-complete: {stackStatus: CREATE_COMPLETE}
      rollback-in-progress: {stackStatus: ROLLBACK_IN_PROGRESS}
      rollback-failed: {stackStatus: ROLLBACK_FAILED}
      rollback-complete: {stackStatus: ROLLBACK_COMPLETE}
      delete-in-progress: {stackStatus: DELETE_IN_PROGRESS}
      delete-failed: {stackStatus: DELETE_FAILED}
      delete-complete: {stackStatus: DELETE_COMPLETE}
      update-in-progress: {stackStatus: UPDATE_IN_PROGRESS}
      update-complete-cleanup-in-progress: {stackStatus: UPDATE_COMPLETE_CLEANUP_IN_PROGRESS}
      update-complete: {stackStatus: UPDATE_COMPLETE}
      update-failed: {stackStatus: UPDATE_FAILED}
      update-rollback-in-progress: {stackStatus: UPDATE_ROLLBACK_IN_PROGRESS}
      update-rollback-failed: {stackStatus: UPDATE_ROLLBACK_FAILED}
      update-rollback-complete-cleanup-in-progress: {stackStatus: UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS}
      update-rollback-complete: {stackStatus: UPDATE_ROLLBACK_COMPLETE}
      review-in-progress: {stackStatus: REVIEW_IN_PROGRESS}
      import-in-progress: {stackStatus: IMPORT_IN_PROGRESS}
      import-complete: {stackStatus: IMPORT_COMPLETE}
      import-rollback-in-progress: {stackStatus: IMPORT_ROLLBACK_IN_PROGRESS}
      import-rollback-failed: {stackStatus: IMPORT_ROLLBACK_FAILED}
      import-rollback-complete: {stackStatus: IMPORT_ROLLBACK_COMPLETE}
expect:
  gone: [shop]
variants:
  strict:
    quirks: {creatingStackRefuses: true, unusedExportListsEmpty: true}
    # One request is how a client learns that a creation cannot be abandoned.
    expect: {gone: [shop], refusals: 1}
