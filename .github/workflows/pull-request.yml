name: Pull request
on: pull_request
permissions:
  contents: read

jobs:
  jostle:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --path explorer
      - name: Replay the findings, then explore every world
        run: jostle campaign --for 1m --no-fuzz
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: reports
