# shellcheck shell=sh disable=SC2154
# The `git` on a run's PATH, for the three commands that change shared state without asking a hook.

# Sets `command`, and `options` to the number of arguments before it.
find_command() {
  options=0
  while [ $# -gt 0 ]; do
    case $1 in
      -C | -c | --git-dir | --work-tree | --namespace | --config-env) count=2 ;;
      -*) count=1 ;;
      *) break ;;
    esac
    [ $# -ge "$count" ] || break
    shift "$count"
    options=$((options + count))
  done
  command=${1-}
}

# ask QUERY ARGUMENT...: asks `git rev-parse` in the place that the command line's own options lead to.
ask() (
  query=$1
  shift
  place=0
  for argument; do
    shift
    [ $((place += 1)) -gt "$options" ] || set -- "$@" "$argument"
  done
  "$real_git" "$@" rev-parse --path-format=absolute "$query" 2>/dev/null
)

# Git has one stash for all worktrees, from which a `pop` could take the user's work or another task's.
# So the stash is kept in a git directory of its own, with the worktree's files, index and objects.
stash() {
  case " $* " in *" stash branch "*) echo "Agent Bridge: use git switch -c, and then git stash pop." >&2 && exit 1 ;; esac
  GIT_WORK_TREE=$(ask --show-toplevel "$@") && head=$(ask HEAD "$@") || exit
  if [ ! -d "$state/stash" ]; then
    format=$(ask --show-object-format "$@")
    (unset GIT_WORK_TREE GIT_INDEX_FILE && "$real_git" --git-dir="$state/stash" init --quiet --template= --object-format="$format" --bare) || exit
    printf '[include]\npath = ../../../config\npath = ../settings\n[core]\nbare = false\n' >>"$state/stash/config"
    ln -s "$common_dir/info" "$common_dir/git-crypt" "$state/stash/"
  fi
  export GIT_WORK_TREE GIT_DIR="$state/stash" GIT_INDEX_FILE="$git_dir/index" GIT_OBJECT_DIRECTORY="$common_dir/objects"
  "$real_git" -c core.hooksPath=/dev/null update-ref --no-deref HEAD "$head" || exit
  exec "$real_git" -c core.hooksPath=/dev/null "$@"
}

# A setting for this repository is written to a file that only this run's git reads.
config() {
  words=0
  is_write=
  for argument in "$@"; do
    case $argument in
      --global | --system | --worktree | --file* | -f | --blob* | --get* | get | --list | -l | list) return ;;
      --unset* | unset | --remove-section) is_write=yes ;;
      config) words=0 ;;
      -*) ;;
      *) words=$((words + 1)) ;;
    esac
  done
  [ -n "$is_write" ] || [ $words -gt 1 ] || return 0
  for argument; do
    shift
    [ "$argument" = --local ] || set -- "$@" "$argument"
  done
  GIT_CONFIG=$state/settings exec "$real_git" "$@"
}

# A rename or a copy moves the reflog before any hook is asked.
branch() {
  case " $* " in *" branch"*" -"[mMcC]" "* | *" --move "* | *" --copy "*) ;; *) return ;; esac
  shift "$options"
  for name; do
    if ! is_own "refs/heads/$name" && "$real_git" --git-dir="$common_dir" show-ref --quiet --verify "refs/heads/$name"; then
      refuse "refs/heads/$name is the user's"
    fi
  done
}

find_command "$@"
case $command in
  stash | config | branch)
    git_dir=$(ask --absolute-git-dir "$@")
    case $git_dir in "$common_dir"/worktrees/*) "$command" "$@" ;; esac
    ;;
esac
exec "$real_git" "$@"
