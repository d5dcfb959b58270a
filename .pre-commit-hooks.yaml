- id: reslint
  name: reslint
  description: Check that the Kubernetes releases a commit touches survive a zone or node loss
  entry: reslint hook
  language: python
  # pre-commit never passes a deleted file, and deleting a budget must be caught.
  always_run: true
  # A release is judged whole, so the files must not be dealt out to several processes.
  require_serial: true
  types: []
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
