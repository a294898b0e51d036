# Save as .github/workflows/gate.yml
name: gate

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the merge base must be there
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install the project, with benchgate among its requirements
        run: pip install -r requirements-dev.txt
      - name: Gate the change, by the rules of the branch that it would join
        env:
          BASE: origin/${{ github.base_ref }}
        run: benchgate gate --policy-from "$BASE" --out .benchgate/verdict.html
      - name: Keep the scorecards and the report
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: benchgate
          path: .benchgate/
          include-hidden-files: true
