#!/usr/bin/env bash
# Reruns the figures of docs/performance.md on Linux, with release builds.
#
#   scripts/bench/run.sh HISTORY [--large HISTORY] [--corpus PATH...]
#
# HISTORY is any Claude Code folder, with projects/ in it; it is only read. The plugins are measured
# too once scripts/test.sh has installed their hosts. Needs GNU time and 2 GB of temporary space.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
cache=$root/.cache

cargo build --release --locked --manifest-path "$root/Cargo.toml" --package hermes-cli
npm install --prefix "$cache/ccusage" --no-audit --no-fund --loglevel=error ccusage@20.0.24
python3 "$root/scripts/bench/engine.py" "$@" \
  --binary "${CARGO_TARGET_DIR:-$root/target}/release/hermes-reflect" \
  --ccusage "$cache/ccusage/node_modules/.bin/ccusage"

python3 "$root/scripts/bench/growth.py" "${CARGO_TARGET_DIR:-$root/target}/release/hermes-reflect"

if [[ ! -d $cache/venv || ! -d $root/bindings/node/build ]]; then
  echo "The plugins were not measured: run scripts/test.sh first." >&2
  exit 0
fi
rm -rf "$cache/wheels"
"$cache/venv/bin/maturin" build --release --locked --manifest-path "$root/bindings/python/Cargo.toml" --out "$cache/wheels"
"$cache/venv/bin/pip" install --quiet --disable-pip-version-check --no-index --force-reinstall "$cache"/wheels/*.whl
"$cache/venv/bin/python" "$root/scripts/bench/hermes_plugins.py"

(cd "$root/bindings/node" && node scripts/build.mjs)
node "$root/scripts/bench/opencode-startup.mjs"
