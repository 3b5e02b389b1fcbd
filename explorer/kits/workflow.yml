# Replays the findings in reports/findings, then searches your engine for more.
name: Jostle
on:
  pull_request:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
permissions:
  contents: read

jobs:
  jostle:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    defaults:
      run:
        working-directory: @FOLDER@
    env:
      # A name or a URL for pip, such as git+https://…#subdirectory=explorer. Set it under Settings, Variables.
      JOSTLE_PACKAGE: ${{ vars.JOSTLE_PACKAGE }}
      BUDGET: ${{ github.event_name == 'pull_request' && '1m' || '1h' }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install "${JOSTLE_PACKAGE:?set the variable JOSTLE_PACKAGE to where you installed Jostle from}"
      # Install or build your engine here.
      - run: |
          @COMMANDS@
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: jostle-reports
          path: @REPORTS@
