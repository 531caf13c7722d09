# The scheduled matrix. Repository variables configure it, so another project can copy it as it is.
name: Matrix

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      tvm:
        description: Builds, as for --tvm
        type: string
      keyword:
        description: Only cases with this in their id
        type: string
      accept:
        description: Accept this run as the baseline, even with regressions
        type: boolean

permissions: {}

# Each run adds to the site that the one before it left.
concurrency:
  group: matrix

defaults:
  run:
    shell: bash

env:
  PACKAGE: ${{ vars.TVM_MATRIX_PACKAGE || '.' }}
  SUITES: ${{ vars.TVM_MATRIX_SUITES || 'all' }}
  CASES: ${{ vars.TVM_MATRIX_CASES }}
  BACKEND: ${{ vars.TVM_MATRIX_BACKEND || 'docker' }}
  KEYWORD: ${{ inputs.keyword }}
  TVM_MATRIX_CACHE: ${{ github.workspace }}/reports/cache

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
    outputs:
      plan: ${{ steps.plan.outputs.plan }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - id: install
        run: |
          [ "$PACKAGE" != . ] || python -m pip install --quiet --require-hashes --requirement .ci/locks/host.txt
          python -m pip install --quiet "$PACKAGE"
      - name: Plan the jobs, with any new release or candidate
        id: plan
        env:
          TVM: ${{ inputs.tvm || vars.TVM_MATRIX_BUILDS }}
          SHARDS: ${{ vars.TVM_MATRIX_SHARDS || '3' }}
          GPU_RUNNER: ${{ vars.TVM_MATRIX_GPU_RUNNER }}
        run: |
          plan=$(tvm-matrix plan ${TVM:+--tvm "$TVM"} --new-releases \
            --suite "$SUITES" -k "$KEYWORD" ${CASES:+--cases "$CASES"} \
            --shards "$SHARDS" --gpu-runner "$GPU_RUNNER" --out reports/parts/plan)
          echo "plan=$plan" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v7
        with:
          name: part-plan
          path: reports/parts
          overwrite: true
      - name: Share the locks of new releases
        uses: actions/upload-artifact@v7
        with:
          name: locks
          path: reports/cache/locks
          if-no-files-found: ignore
          overwrite: true

  run:
    name: ${{ matrix.name }}
    needs: plan
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.plan).jobs }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 240
    permissions:
      contents: read
    env:
      NAME: ${{ matrix.name }}
      BUILD: ${{ matrix.build }}
      TVM: ${{ matrix.tvm }}
      TARGET: ${{ matrix.target }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - id: install
        run: |
          [ "$PACKAGE" != . ] || python -m pip install --quiet --require-hashes --requirement .ci/locks/host.txt
          python -m pip install --quiet "$PACKAGE"
      - uses: actions/download-artifact@v8
        with:
          pattern: locks
          path: reports/cache/locks
          merge-multiple: true
      - name: Cache observations
        uses: actions/cache@v5
        with:
          path: |
            reports/cache/observations
            reports/cache/cases
          key: observations-${{ matrix.name }}-${{ github.run_id }}
          restore-keys: observations-${{ matrix.name }}-
      - name: Cache the build's image
        id: image
        if: env.BACKEND == 'docker'
        uses: actions/cache@v5
        with:
          path: reports/image.tar.zst
          key: image-${{ matrix.build }}-${{ matrix.image_key }}
      - if: steps.image.outputs.cache-hit == 'true'
        run: |
          zstd --decompress --stdout reports/image.tar.zst | docker load
          rm reports/image.tar.zst
      - name: Run
        run: |
          tvm-matrix run --tvm "$TVM" --target "$TARGET" --shard "$SHARD" --backend "$BACKEND" \
            --suite "$SUITES" -k "$KEYWORD" ${CASES:+--cases "$CASES"} --out "reports/parts/$NAME"
      - name: Keep the image, if it fits the build's share of the cache
        if: env.BACKEND == 'docker' && steps.image.outputs.cache-hit != 'true'
        env:
          SHARE_MB: ${{ matrix.image_mb }}
        run: |
          images=$(docker image ls --filter "reference=tvm-matrix:$BUILD-*" --format '{{.Repository}}:{{.Tag}}')
          [ -n "$images" ] || exit 0
          xargs docker save <<< "$images" | zstd --threads=0 > reports/image.tar.zst
          size=$(du --block-size=MB reports/image.tar.zst | cut -d M -f 1)
          if [ "$size" -gt "$SHARE_MB" ]; then
            echo "::warning::The images of $BUILD take $size MB, and its share of the cache is $SHARE_MB MB. They will be built again."
            rm reports/image.tar.zst
          fi
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: part-${{ matrix.name }}
          path: reports/parts
          retention-days: 7
          overwrite: true

  report:
    needs: [plan, run]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: read
    outputs:
      base: ${{ steps.site.outputs.commit }}
      published: ${{ steps.upload.outcome }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Fetch the site so far, with the baseline
        id: site
        # The first run has none. If this fails for another reason, `keep` refuses to push.
        continue-on-error: true
        uses: actions/checkout@v6
        with:
          ref: matrix-site
          path: reports/site
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - id: install
        run: |
          [ "$PACKAGE" != . ] || python -m pip install --quiet --require-hashes --requirement .ci/locks/host.txt
          python -m pip install --quiet "$PACKAGE"
      - uses: actions/download-artifact@v8
        with:
          pattern: part-*
          path: reports/parts
          merge-multiple: true
      - uses: actions/download-artifact@v8
        with:
          pattern: locks
          path: reports/cache/locks
          merge-multiple: true
      - name: Merge
        id: merge
        continue-on-error: true
        run: tvm-matrix merge reports/parts/* --out reports/latest
      - name: Look for a regression
        id: look
        if: hashFiles('reports/site/baseline/observations.jsonl.zst') != ''
        continue-on-error: true
        run: tvm-matrix check reports/latest --baseline reports/site/baseline --reruns 0 --out reports/gate
      - name: Get the builds, so that the gate can rerun what changed
        if: steps.look.outcome == 'failure'
        continue-on-error: true
        env:
          TVM: ${{ fromJSON(needs.plan.outputs.plan).tvm }}
        run: tvm-matrix run --tvm "$TVM" --backend "$BACKEND" -k bugs/control-add --target cpu --out reports/ready
      - name: Gate
        id: gate
        if: steps.look.outcome == 'failure'
        continue-on-error: true
        run: |
          tvm-matrix check reports/latest --baseline reports/site/baseline \
            ${CASES:+--cases "$CASES"} --out reports/gate
      - name: Accept
        if: steps.merge.outcome == 'success' && (steps.gate.outcome != 'failure' || inputs.accept)
        run: tvm-matrix accept reports/latest --baseline reports/site/baseline
      - name: Publish, and write the job summary
        env:
          GATE: ${{ hashFiles('reports/gate/notes.md') && 'reports/gate' }}
        run: |
          tvm-matrix publish reports/latest --site reports/site ${GATE:+--gate "$GATE"}
          cat ${GATE:+"$GATE/notes.md"} reports/site/summary.md >> "$GITHUB_STEP_SUMMARY"
      - id: upload
        uses: actions/upload-artifact@v7
        with:
          name: site
          path: reports/site
          retention-days: 7
          overwrite: true
      - name: Fail on a regression, or on a run that is incomplete
        if: steps.merge.outcome == 'failure' || (steps.gate.outcome == 'failure' && !inputs.accept)
        run: |
          echo "::error::The matrix has a regression, a lost shard or a broken cell, or nothing to compare. See the job summary."
          exit 1

  # The only job that may write to the repository. It runs neither TVM nor a case.
  keep:
    needs: report
    if: >-
      !cancelled() && needs.report.outputs.published == 'success'
      && (github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch)
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    outputs:
      artifact: ${{ steps.pages.outputs.name }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with:
          name: site
          path: reports/site
      # Artifacts outlive an attempt, and deploy-pages refuses two of one name.
      - id: pages
        run: echo "name=github-pages-$GITHUB_RUN_ATTEMPT" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-pages-artifact@v5
        with:
          name: ${{ steps.pages.outputs.name }}
          path: reports/site
      # This step comes last, because it cannot be repeated once it has succeeded.
      - name: Store the site as the one commit of its branch
        env:
          BASE: ${{ needs.report.outputs.base }}
          GIT_INDEX_FILE: ${{ runner.temp }}/site-index
        run: |
          # GitHub refuses a file of 100 MB. These grow with the cells, and are made again from the observations.
          rm -f reports/site/{results.json,cells.csv,junit.xml,gate/junit.xml,baseline/results.json}
          git --work-tree reports/site add --all --force
          commit=$(git -c user.name=tvm-matrix -c user.email=tvm-matrix@invalid \
            commit-tree -m "Publish the matrix" "$(git write-tree)")
          git push --force-with-lease="matrix-site:$BASE" origin "$commit:refs/heads/matrix-site"

  deploy:
    needs: keep
    if: ${{ !cancelled() && needs.keep.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
        with:
          artifact_name: ${{ needs.keep.outputs.artifact }}
