# shellcheck shell=sh disable=SC2154
# This script is installed as every hook of a run's git, and tells them apart by its own name.

hook=${0##*/}

# check_update NEW_VALUE REF
check_update() {
  case $2 in
    # Only a git that was started past the wrapper gets here.
    refs/stash) refuse "this stash is the user's" ;;
    refs/heads/* | refs/tags/*)
      if is_own "$2"; then
        return
      elif ! present=$(git rev-parse --quiet --verify "$2"); then
        echo "$2" >>"$state/created"
      elif [ "$1" != "$present" ]; then
        refuse "$2 is the user's"
      fi
      ;;
  esac
}

case $hook in
  reference-transaction)
    updates=$(cat)
    if [ "$1" = prepared ]; then
      printf '%s\n' "$updates" | while read -r _ new ref; do check_update "$new" "$ref"; done || exit
    fi
    [ -x "$their_hooks/$hook" ] || exit 0
    printf '%s\n' "$updates" | "$their_hooks/$hook" "$@"
    exit
    ;;
  post-checkout)
    # The run gets the files of the branch that it asked for, and its commits move no branch.
    if ref=$(git symbolic-ref --quiet HEAD) && ! is_own "$ref" && git rev-parse --quiet --verify HEAD >/dev/null; then
      git update-ref --no-deref HEAD HEAD
      echo "Agent Bridge: $ref is the user's, so HEAD is detached there. Commit as usual." >&2
    fi
    ;;
  pre-push)
    # The receiving side of a push would run without this guard.
    target=$(unset GIT_DIR GIT_WORK_TREE && git -C "${2#file://}" rev-parse --path-format=absolute --git-common-dir 2>/dev/null)
    [ "$target" != "$common_dir" ] || refuse "$2 is the user's own repository"
    ;;
esac

[ ! -x "$their_hooks/$hook" ] || exec "$their_hooks/$hook" "$@"
