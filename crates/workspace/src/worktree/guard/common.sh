# shellcheck shell=sh disable=SC2154
# The start of both scripts. Above it, guard.rs sets state, branch, common_dir, their_hooks and real_git.

# Whether a ref is the task's branch, or a branch or tag that the run created.
is_own() {
  [ "$1" = "refs/heads/$branch" ] || grep -Fqsx -- "$1" "$state/created"
}

refuse() {
  echo "Agent Bridge: $1, so this task may not change it. Commit on $branch." >&2
  exit 1
}
