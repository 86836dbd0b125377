#!/usr/bin/env bash
# Builds hermes-reflect and runs it on the example history, in a home of its own under target/.
#
#   examples/demo.sh             reflect on history/ and show the first proposal
#   examples/demo.sh tour        follow one correction: its lesson, a mistake caught, and the impact
#   examples/demo.sh march       start afresh with the sessions of history/, for docs/tutorial.md
#   examples/demo.sh april       a month later: add the sessions of later/
#   examples/demo.sh COMMAND...  any other command in the same home, such as `review`
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}
demo=$target/demo

command -v cargo >/dev/null || { echo "This needs Rust 1.89 or later: https://rustup.rs" >&2; exit 1; }
[[ -x $target/debug/hermes-reflect ]] && quiet=--quiet
cargo build ${quiet:-} --locked --manifest-path "$root/Cargo.toml" --package hermes-cli

# With a cleared environment it sees none of your own history, settings or rules.
run() {
  (cd "$demo/shop" && env -i HOME="$demo" PATH="$PATH" TERM="${TERM:-}" EDITOR="${EDITOR:-}" \
    HERMES_REFLECT_NOW="$(<"$demo/today")" "$target/debug/hermes-reflect" "$@")
}

# Copies example sessions into the home, as if they had taken place in its project, and sets the day.
copy_sessions() {
  mkdir -p "$demo/.claude/projects/shop" "$demo/shop/.git"
  for file in "$root/examples/$1"/*; do
    sed "s|/example/shop|$demo/shop|g" "$file" >"$demo/.claude/projects/shop/${file##*/}"
  done
  echo "$2" >"$demo/today"
}

march() { rm -rf "$demo" && copy_sessions history 2026-03-25; }
april() { copy_sessions later 2026-04-27; }
ids() { grep -oE '^[0-9a-f]{8}'; }
step() { printf '\n== %s\n\n' "$1"; }

case "${1:-}" in
  march | april) "$1" ;;
  "")
    march
    run reflect "$demo/.claude/projects"
    echo
    run show "$(run list | ids | sed -n 1p)"
    printf '\nTo go on in this home: examples/demo.sh review, or examples/demo.sh tour\n'
    ;;
  tour)
    march
    run reflect "$demo/.claude/projects" >/dev/null 2>&1
    lesson=$(run list | grep console.log | ids)

    step "In March you corrected your agent, and a lesson was proposed."
    run show "$lesson"

    step "You approve it, and the others."
    # shellcheck disable=SC2046  # one argument an id
    run approve --to claude-code $(run list --all | ids)

    step "In April the rule is broken three times, so you give it a trigger."
    april
    run edit "$lesson" --on-edit src/ --containing 'console\.log' --block

    step "The agent tries again. Its edit is stopped, and this is what it is told."
    run hook claude-code <<'END'
{"hook_event_name": "PreToolUse", "session_id": "demo", "tool_name": "Write",
 "tool_input": {"file_path": "src/cart.ts", "content": "console.log(cart)"}}
END

    step "You look at what the lessons have done, and make a page for your team."
    run impact --html "$demo/impact.html"
    ;;
  *)
    [[ -f $demo/today ]] || march
    run "$@"
    ;;
esac
