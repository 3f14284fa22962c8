name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

jobs:
  shard:
    runs-on: ubuntu-24.04
    container: rust:1.95-bookworm
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: night
          key: night-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: night-
      - name: Fuzz
        shell: bash
        run: |
          known=()
          [[ ! -f night/summary.json ]] || known=(--known night/summary.json)
          cargo run --release --package rxfuzz -- run --time 1h --seed "$GITHUB_RUN_ID" \
            --shard ${{ matrix.shard }}/4 --out shard "${known[@]}"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shard

  # This runs whatever became of the shards, and reports one that is missing.
  night:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    container: rust:1.95-bookworm
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: night
          key: night-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: night-
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: >-
          ci/nightly --time 1h --out night
          --merge shards/shard-1 --merge shards/shard-2 --merge shards/shard-3 --merge shards/shard-4
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: night
          key: night-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: |
            night
            !night/corpus
            !night/previous
