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
      - uses: actions/checkout@v4
      - run: cargo install --locked --path explorer && cargo install --locked cargo-fuzz
      - run: jostle campaign --for 5h --seed "$GITHUB_RUN_ID" --shard ${{ matrix.shard }}/${{ strategy.job-total }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: reports

  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --path explorer
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: jostle merge shards/*
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: reports
