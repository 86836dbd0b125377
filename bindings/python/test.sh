#!/usr/bin/env bash
# Builds the wheel, installs it beside the real Hermes Agent, and lints and tests it.
# Arguments go to pytest. The contract test needs the command and the Node package to be built.
set -euo pipefail

cd "$(dirname "$0")"
root=$(cd ../.. && pwd)
venv=$root/.cache/venv
wheels=$root/.cache/wheels

if ! cmp -s tests/requirements.txt "$venv/requirements.txt"; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check -r tests/requirements.txt
  cp tests/requirements.txt "$venv/requirements.txt"
fi
[[ -d python/hermes_reflect/skills ]] || "$root/scripts/regenerate-skills.sh"

rm -rf "$wheels"
"$venv/bin/maturin" build --profile dev --locked --auditwheel skip --compression-level 1 --out "$wheels"
"$venv/bin/pip" install --quiet --disable-pip-version-check --no-index --force-reinstall "$wheels"/*.whl

"$venv/bin/ruff" check --no-cache "$root"
"$venv/bin/ruff" format --no-cache --check "$root"
"$venv/bin/mypy" --cache-dir "$root/.cache/mypy"
"$venv/bin/mypy" --cache-dir "$root/.cache/mypy" "$root"/scripts/bench/{engine,growth}.py

export OPENSPEC_BIN=${OPENSPEC_BIN:-$root/scripts/openspec/node_modules/.bin/openspec}
export HERMES_REFLECT_BIN=${CARGO_TARGET_DIR:-$root/target}/debug/hermes-reflect
export HERMES_REFLECT_WHEELS=$wheels
"$venv/bin/pytest" -p no:cacheprovider --numprocesses 2 --quiet "$@"
