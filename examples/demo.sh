#!/usr/bin/env bash
# Builds hermes-reflect and runs it on the example history, in a home of its own under target/.
#
#   examples/demo.sh             reflect on history/ and show the first proposal
#   examples/demo.sh tour        approve in March, read April from later/, and show the impact
#   examples/demo.sh COMMAND...  any other command in the same home, such as `review`
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}
demo=$target/demo

command -v cargo >/dev/null || { echo "This needs Rust 1.89 or later: https://rustup.rs" >&2; exit 1; }
cargo build --locked --manifest-path "$root/Cargo.toml" --package hermes-cli

# With a cleared environment it sees none of your own history, settings or rules.
run() {
  env -i HOME="$demo" PATH="$PATH" TERM="${TERM:-}" EDITOR="${EDITOR:-}" HERMES_REFLECT_NOW="${now:-}" \
    "$target/debug/hermes-reflect" "$@"
}

start_afresh() {
  rm -rf "$demo"
  mkdir -p "$demo/shop"
  run reflect "$root/examples/history"
}

ids() { run list "$@" | grep -oE '^[0-9a-f]{8}'; }

case "${1:-}" in
  "")
    start_afresh
    echo
    run show "$(ids | sed -n 1p)"
    printf '\nTo go on in this home: examples/demo.sh review, or examples/demo.sh tour\n'
    ;;
  tour)
    now=2026-03-25
    start_afresh >/dev/null 2>&1
    # shellcheck disable=SC2046  # one argument an id
    run approve --to claude-code --dir "$demo/shop" $(ids --all)
    echo
    now=2026-05-01
    run impact "$root/examples/later" --html "$demo/impact.html"
    ;;
  *) run "$@" ;;
esac
