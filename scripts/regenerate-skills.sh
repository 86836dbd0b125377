#!/usr/bin/env bash
# Generates OpenSpec's workflow skills from the pinned package into skills/, with its licence,
# and copies them into the Python package. The text is upstream's, so only its checksums are
# committed.
#
#   regenerate-skills.sh           write skills/; fail if the result differs from the checksums
#   regenerate-skills.sh --update  write skills/ and the checksums, after changing the pin
#   regenerate-skills.sh --check   write neither; fail if the checksums, or skills/ when it
#                                  exists, differ from a fresh generation
set -euo pipefail

mode=${1:-}
if [[ $# -gt 1 || ! $mode =~ ^(--check|--update)?$ ]]; then
  echo "usage: $0 [--check | --update]" >&2
  exit 2
fi

root=$(cd "$(dirname "$0")/.." && pwd)
pin=$root/scripts/openspec
package=$pin/node_modules/@fission-ai/openspec
recorded=$pin/skills.sha256
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

install_pinned_cli() {
  local is_current='
    const { dependencies } = require("./package.json");
    const installed = require("./node_modules/@fission-ai/openspec/package.json");
    process.exit(installed.version === dependencies[installed.name] ? 0 : 1);'
  (cd "$pin" && { node -e "$is_current" 2>/dev/null || npm ci --no-audit --no-fund >&2; })
}

# The CLI takes its choice of workflows from the global settings, so it gets throwaway ones.
generate() {
  mkdir -p "$scratch/home/openspec" "$scratch/project"
  cp "$root/crates/hermes-openspec/src/skills/profile.json" "$scratch/home/openspec/config.json"
  if ! (cd "$scratch/project" &&
    XDG_CONFIG_HOME=$scratch/home CODEX_HOME=$scratch/home USERPROFILE=$scratch/home \
      OPENSPEC_TELEMETRY=0 OPENSPEC_NO_UPDATE_CHECK=1 NO_COLOR=1 \
      node "$package/bin/openspec.js" init --tools hermes) </dev/null >"$scratch/log" 2>&1; then
    cat "$scratch/log" >&2
    exit 1
  fi
  mv "$scratch/project/.hermes/skills" "$scratch/skills"
  cp "$package/LICENSE" "$scratch/skills/LICENSE"
}

checksums_of() {
  local sum=(sha256sum)
  command -v sha256sum >/dev/null || sum=(shasum -a 256)
  # On Windows the tools put a star before each name.
  (cd "$1" && find . -type f -exec "${sum[@]}" {} +) | sed 's| [ *]\./|  |' | LC_ALL=C sort -k 2
}

# Compares the checksums on standard input with the fresh ones.
require_fresh() {
  tr -d '\r' | diff -u - "$scratch/fresh.sha256" >&2 && return
  echo "error: $1" >&2
  exit 1
}

install_pinned_cli
generate
checksums_of "$scratch/skills" >"$scratch/fresh.sha256"

if [[ $mode == --update ]]; then
  cp "$scratch/fresh.sha256" "$recorded"
fi
require_fresh "the generated skills differ from the committed checksums. If the pin changed, run $0 --update" <"$recorded"

if [[ $mode != --check ]]; then
  # A wheel can only bundle what lies inside its package.
  for folder in "$root/skills" "$root/bindings/python/python/hermes_reflect/skills"; do
    rm -rf "$folder"
    cp -R "$scratch/skills" "$folder"
  done
  echo "Wrote $(grep -c SKILL.md "$recorded") skills to skills/."
else
  if [[ -e $root/skills ]]; then
    checksums_of "$root/skills" | require_fresh "skills/ differs from a fresh generation. Run $0"
  fi
  echo "The skills match a fresh generation."
fi
