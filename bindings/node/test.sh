#!/usr/bin/env bash
# Builds, lints and packs the npm package, installs the tarball outside the checkout, and tests it
# there, also in the real OpenCode 1.x and 2.x for Linux. Arguments name test files, such as `engine`.
set -euo pipefail
cd "$(dirname "$0")"

install() { npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund --prefer-offline; }
[[ node_modules -nt package-lock.json ]] || install .
[[ test/hosts/node_modules -nt test/hosts/package-lock.json ]] || install test/hosts

# The whole workspace, so that features resolve as in its other builds and nothing is compiled twice.
cargo build --workspace --locked
target=$(cargo metadata --format-version 1 --no-deps | node -p 'JSON.parse(fs.readFileSync(0)).target_directory')

OPENCODE_HERMES_INSTALLATION=$(mktemp -d)
export OPENCODE_HERMES_INSTALLATION
trap 'rm -rf "$OPENCODE_HERMES_INSTALLATION"' EXIT

# Stripped, because compressing the symbols would take longer than most tests.
export HERMES_REFLECT_ADDON=$OPENCODE_HERMES_INSTALLATION/addon.so
strip -o "$HERMES_REFLECT_ADDON" "$target/debug/libopencode_hermes.so"

# Packing runs scripts/build.mjs, and so tsc in strict mode.
npm pack --loglevel=warn --pack-destination "$OPENCODE_HERMES_INSTALLATION"
npm install --prefix "$OPENCODE_HERMES_INSTALLATION" --offline --no-audit --no-fund --loglevel=error \
  "$OPENCODE_HERMES_INSTALLATION"/*.tgz

rm -rf build
npx tsc --project test
npx tsc --project test/pi.tsconfig.json
npm run --silent lint

files=()
for name in "$@"; do files+=("build/test/$name.test.js"); done
((${#files[@]})) || files=(build/test/*.test.js)
node --test --test-reporter=spec --test-concurrency=2 "${files[@]}"
