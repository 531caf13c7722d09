# For a project that uses TVM: copy it to .github/workflows/tvm.yml, and set the values under env.
name: TVM

on: pull_request

permissions: {}

env:
  # The release that you depend on. A pull request that moves it is gated against the one before.
  TVM: "0.27"
  CODE: src
  TESTS: tests
  BASELINE: tvm-baseline
  PACKAGE: ${{ vars.TVM_MATRIX_PACKAGE }}

jobs:
  upgrade:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - id: install
        run: python -m pip install --quiet "${PACKAGE:?Set the repository variable TVM_MATRIX_PACKAGE.}"
      - name: Look for what this TVM lacks or changed
        run: tvm-matrix scan "$CODE" --tvm "$TVM" --github
      - name: Run our tests
        if: ${{ !cancelled() }}
        run: tvm-matrix test "$TESTS" --tvm "$TVM" --with . --baseline "$BASELINE" --backend local
      - name: Gate
        if: ${{ !cancelled() }}
        run: |
          tvm-matrix check reports/latest --baseline "$BASELINE" --out reports/gate || status=$?
          [ ! -f reports/gate/notes.md ] || cat reports/gate/notes.md >> "$GITHUB_STEP_SUMMARY"
          exit "${status:-0}"
