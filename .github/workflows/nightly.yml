name: Nightly
on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
      - run: cargo install --locked --path explorer && cargo install --locked cargo-fuzz
      - run: jostle campaign --for 5h --seed "$GITHUB_RUN_ID" --shard ${{ matrix.shard }}/${{ strategy.job-total }}
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: reports
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: fuzz-artifacts-${{ matrix.shard }}
          path: fuzz/artifacts
          if-no-files-found: ignore

  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: cargo install --locked --path explorer
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - run: jostle merge shards/*
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: reports
          path: reports
