#!/usr/bin/env bash
# Builds hermes-reflect and runs it on the example history, in a home of its own under target/.
#
#   examples/demo.sh             reflect on history/ and show the first proposal
#   examples/demo.sh tour        follow one correction: its lesson, a mistake caught, and the impact
#   examples/demo.sh COMMAND...  any other command in the same home, such as `review`
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}
demo=$target/demo

command -v cargo >/dev/null || { echo "This needs Rust 1.89 or later: https://rustup.rs" >&2; exit 1; }
cargo build --locked --manifest-path "$root/Cargo.toml" --package hermes-cli

# With a cleared environment it sees none of your own history, settings or rules.
run() {
  (cd "$demo/shop" && env -i HOME="$demo" PATH="$PATH" TERM="${TERM:-}" EDITOR="${EDITOR:-}" \
    HERMES_REFLECT_NOW="${now:-}" "$target/debug/hermes-reflect" "$@")
}

# Copies example sessions into the home, as if they had taken place in its project.
copy_sessions() {
  mkdir -p "$demo/.claude/projects/shop"
  for file in "$root/examples/$1"/*; do
    sessions=$(<"$file")
    printf '%s\n' "${sessions//\/example\/shop/"$demo/shop"}" >"$demo/.claude/projects/shop/${file##*/}"
  done
}

start_afresh() {
  rm -rf "$demo"
  mkdir -p "$demo/shop/.git"
  copy_sessions history
  run reflect "$demo/.claude/projects"
}

ids() { grep -oE '^[0-9a-f]{8}'; }
step() { printf '\n== %s\n\n' "$1"; }

case "${1:-}" in
  "")
    start_afresh
    echo
    run show "$(run list | ids | sed -n 1p)"
    printf '\nTo go on in this home: examples/demo.sh review, or examples/demo.sh tour\n'
    ;;
  tour)
    now=2026-03-25
    start_afresh >/dev/null 2>&1
    lesson=$(run list | grep console.log | ids)

    step "In March you corrected your agent, and a lesson was proposed."
    run show "$lesson"

    step "You approve it, and the others."
    # shellcheck disable=SC2046  # one argument an id
    run approve --to claude-code $(run list --all | ids)

    step "In April the rule is broken three times, so you give it a trigger."
    now=2026-04-27
    copy_sessions later
    run edit "$lesson" --on-edit src/ --containing 'console\.log' --block

    step "The next day the agent tries again. Its edit is stopped, and this is what it is told."
    now=2026-04-28
    run hook claude-code <<'END'
{"hook_event_name": "PreToolUse", "session_id": "demo", "tool_name": "Write",
 "tool_input": {"file_path": "src/cart.ts", "content": "console.log(cart)"}}
END

    step "You look at what the lessons have done, and make a page for your team."
    now=2026-05-01
    run impact --html "$demo/impact.html"
    ;;
  *)
    mkdir -p "$demo/shop"
    run "$@"
    ;;
esac
