# Makes the packages for each platform. A tag such as v0.2.0 also drafts a release with them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: pip install --requirement packaging/requirements.txt
      - run: scripts/package build
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$("target/$(rustc --print host-tuple)/release/agent-bridge" --version)" = "agent-bridge ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: |
            target/packages/*.whl
            target/*/release/agent-bridge*
            !target/*/release/*.d

  pack:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/download-artifact@v5
        with:
          path: target
          merge-multiple: true
      # An artifact does not keep its files' modes.
      - run: chmod +x target/*/release/agent-bridge*
      - run: scripts/package pack
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: target/packages
      - if: github.ref_type == 'tag'
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes --verify-tag target/packages/*
        env:
          GH_TOKEN: ${{ github.token }}
