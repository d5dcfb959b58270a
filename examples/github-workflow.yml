# Save as .github/workflows/reslint.yml, and name your copy of reslint under `uses`.
name: reslint

on:
  pull_request:
  merge_group:
  push:
    branches: [main] # saves the cache that a new pull request starts from

permissions:
  contents: read
  pull-requests: write # for the note

# A run for an older commit is of no use.
concurrency:
  group: reslint-${{ github.ref }}
  cancel-in-progress: true

jobs:
  reslint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the base commit too
      - uses: your-org/reslint@main
        with:
          # A push has nothing to compare with, and old findings should not fail it.
          args: ${{ github.event_name == 'push' && '--fail-on never' || '' }}
