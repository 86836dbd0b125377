# Builds binaries, wheels, addons and plugins for a version tag, and attaches them to a draft release.
# It publishes to no registry.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, platform: linux-x64 }
          - { runner: ubuntu-22.04-arm, platform: linux-arm64 }
          - { runner: macos-15-intel, platform: darwin-x64 }
          - { runner: macos-15, platform: darwin-arm64 }
          - { runner: windows-2022, platform: win32-x64, extension: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
      BINARY: hermes-reflect${{ matrix.extension }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - run: rustup toolchain install stable --profile minimal --no-self-update && rustup default stable
      - run: scripts/regenerate-skills.sh

      # First, since on Linux it runs in a manylinux container that must find no host build.
      - uses: PyO3/maturin-action@v1
        with:
          manylinux: 2_28
          args: --release --locked --manifest-path bindings/python/Cargo.toml --target-dir target-wheel --out wheels
      - name: Pack the wheel and the directory form
        run: |
          mkdir dist
          cp wheels/*.whl dist/
          python bindings/python/directory/build.py wheels/*.whl hermes-plugins
          tar -czf "dist/hermes-plugins-$PLATFORM.tar.gz" hermes-plugins

      - name: Build the command and run it on the example
        run: |
          cargo build --release --locked --package hermes-cli
          HERMES_REFLECT_HOME=smoke "target/release/$BINARY" reflect examples/history | grep "Staged 5 proposals"
          cp "target/release/$BINARY" .
          tar -czf "dist/hermes-reflect-$PLATFORM.tar.gz" "$BINARY" LICENSE

      - run: npm ci
        working-directory: bindings/node

      - uses: actions/upload-artifact@v4
        with: { name: "dist-${{ matrix.platform }}", path: dist }
      - uses: actions/upload-artifact@v4
        with: { name: "addon-${{ matrix.platform }}", path: bindings/node/native }

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - uses: actions/download-artifact@v4
        with: { pattern: "dist-*", path: dist, merge-multiple: true }
      - uses: actions/download-artifact@v4
        with: { pattern: "addon-*", path: addons, merge-multiple: true }
      - name: Pack the npm packages
        working-directory: bindings/node
        run: |
          HERMES_REFLECT_ADDON=$GITHUB_WORKSPACE/addons/linux-x64.node npm ci
          node scripts/pack-release.mjs ../../addons ../../dist
      - name: Pack the plugin for Claude Code and Codex, as a marketplace
        run: git archive --prefix hermes-reflect-plugin/ --output dist/hermes-reflect-plugin.tar.gz HEAD .claude-plugin plugins/hermes-reflect LICENSE
      - name: Pack the sdist
        run: |
          scripts/regenerate-skills.sh
          pipx run maturin sdist --manifest-path bindings/python/Cargo.toml --out dist
      - uses: actions/upload-artifact@v4
        with: { name: release, path: dist }
      - if: startsWith(github.ref, 'refs/tags/')
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes dist/*
