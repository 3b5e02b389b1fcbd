name: Pull request
on: pull_request
permissions:
  contents: read

jobs:
  jostle:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - run: cargo install --locked --path explorer
      - name: Replay the findings, then explore every world
        run: jostle campaign --for 1m --no-fuzz
      - name: Find the bug in a starter
        shell: bash
        working-directory: ${{ runner.temp }}
        run: |
          jostle init js
          jostle explore --first --exec "node jostle_adapter.mjs" && exit 1 || test $? = 1
          jostle replay --exec "node jostle_adapter.mjs" && exit 1 || test $? = 1
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: reports-${{ matrix.os }}
          path: reports
