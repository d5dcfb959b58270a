# Save as .github/workflows/reslint.yml, and name your copy of reslint under `uses`.
name: reslint

on: pull_request

permissions:
  contents: read
  pull-requests: write # for the note

# An older run must not overwrite a newer one's note.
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
