#!/usr/bin/env bash
# Tests the plugin in the real Claude Code and Codex, against a scripted model. It needs the command to
# be built, and the Python environment that bindings/python/test.sh makes. Arguments go to pytest.
# With `more` first, it installs and tests the four agents that CI leaves out.
set -euo pipefail
cd "$(dirname "$0")/tests"
root=$(cd ../.. && pwd)

[[ hosts/node_modules -nt hosts/package-lock.json ]] || npm ci --prefix hosts --no-audit --no-fund --prefer-offline

selection=(--ignore more)
if [[ ${1:-} == more ]]; then
  npm install --prefix more --no-package-lock --no-audit --no-fund --prefer-offline --loglevel=error
  selection=()
fi

export HERMES_REFLECT_BIN=${HERMES_REFLECT_BIN:-${CARGO_TARGET_DIR:-$root/target}/debug/hermes-reflect}
PYTHONPATH=$root/bindings/python/tests "$root/.cache/venv/bin/pytest" -p no:cacheprovider --numprocesses 2 --quiet "${selection[@]}" "$@"
