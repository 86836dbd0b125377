#!/usr/bin/env bash
# Runs every test: the Rust crates, then the plugins in their real hosts.
# It needs Rust, a C compiler, Node 20.19 and Python 3.11, and installs the rest inside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."

for tool in cargo cc node npm python3; do
  command -v "$tool" >/dev/null || { echo "$tool is missing; README.md lists what the tests need." >&2; exit 1; }
done

npm ci --prefix scripts/openspec --no-audit --no-fund
export OPENSPEC_BIN=$PWD/scripts/openspec/node_modules/.bin/openspec
scripts/regenerate-skills.sh --check

cargo test --workspace --locked -- --include-ignored
cargo build --workspace --locked
bindings/node/test.sh
bindings/python/test.sh
plugins/test.sh
