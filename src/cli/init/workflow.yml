name: rbtr

on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review]
  # A required check must also run in the merge queue.
  merge_group:

permissions: {}

concurrency:
  group: rbtr-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    permissions:
      contents: read # `write` also lets it resolve its own threads
      pull-requests: write # posts the review
      checks: read # shows the model the other checks' results
      issues: read # shows the model the issues that the pull request closes
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Not published yet: docs/action.md in rbtr-ci gives the lines that use your own copy.
      - uses: rbtr/action@v1 # zizmor: ignore[unpinned-uses]
        with:
          # With neither, only the checks run. The variable is PROVIDER/ID, as `rbtr-ci models` lists them.
          model: ${{ vars.RBTR_MODEL }}
          api-key: ${{ secrets.RBTR_API_KEY }} # zizmor: ignore[secrets-outside-env]
