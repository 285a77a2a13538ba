name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  # The oldest Rust that Cargo.toml allows. A newer clippy would bring new warnings.
  RUSTUP_TOOLCHAIN: "1.100"
  CARGO_TARGET_DIR: ${{ github.workspace }}/target
  # Incremental builds would fill a runner's disk.
  CARGO_INCREMENTAL: "0"

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
        with: { cache-on-failure: true }
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest runner, so that the binary needs an old glibc.
          - { os: ubuntu-22.04, name: linux-x86_64, binary: sideout }
          - { os: macos-15, name: macos-aarch64, binary: sideout }
          - { os: windows-2025, name: windows-x86_64, binary: sideout.exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
        with: { cache-on-failure: true }
      - run: cargo build --release --locked
      - name: Do the main job with it
        env:
          SIDEOUT_HOME: ${{ runner.temp }}/home
        run: |
          sideout="$PWD/target/release/${{ matrix.binary }}"
          cd "$RUNNER_TEMP"
          "$sideout" demo match --no-frames
          "$sideout" suspects match -o suspects.csv
          "$sideout" import match match
          "$sideout" train match --model formation --epochs 2 --device cpu -o run
          "$sideout" eval match run
          "$sideout" export match -o labels.csv
      # In an archive, as an artifact's own files lose the right to be run.
      - name: Pack
        run: |
          mkdir sideout
          cp "target/release/${{ matrix.binary }}" README.md LICENSE sideout
          cp assets/fonts/LICENSES.txt sideout/FONT-LICENSES.txt
          cargo tree --locked --edges normal --prefix none --format '{p} {l} {r}' | grep -v '(\*)$' | sort -u > sideout/DEPENDENCIES.txt
          tar -czf "sideout-${{ matrix.name }}.tar.gz" sideout
      - uses: actions/upload-artifact@v4
        with:
          name: sideout-${{ matrix.name }}
          path: sideout-${{ matrix.name }}.tar.gz
