# shellcheck shell=bash
# Tries the programs on the PATH, in an empty home: an MCP client hands a task to a project, whose worker makes and
# checks a change, and that is merged.
set -euo pipefail

fail() {
  printf '%s\n' "$*" >&2
  exit 1
}

# start LOG COMMAND...: starts a program, and sets `url` to the address that it prints once it is ready.
start() {
  : >"$1"
  "${@:2}" >"$1" 2>&1 &
  for _ in {1..100}; do
    url=$(grep -om1 'http://[a-z0-9.]*:[0-9]*' "$1") && return
    sleep 0.1
  done
  fail "$(cat "$1")"
}

# check_page URL: the page and its script are in the binary.
check_page() {
  local script
  script=$(curl -fsS "$1/" | grep -om1 'assets/[^"]*\.js') || fail "$1 has no page."
  curl -fsS -o /dev/null "$1/$script"
}

stop_all() {
  local job
  for job in $(jobs -p); do kill -- "-$job"; done
  wait
}

# Each job gets a process group, so that stopping npm's launcher stops the program too.
set -m
trap stop_all EXIT

start runtime.log env AGENT_MODEL=none AGENT_BASE_URL=http://127.0.0.1:1 agent-bridge runtime --port 0
check_page "$url"
start hub.log agent-bridge serve --port 0
check_page "$url"
export BRIDGE_URL=$url

git config --global user.name User
git config --global user.email user@example.com
git init --quiet --initial-branch main backend
cd backend
git commit --quiet --allow-empty --message Start
start ../worker.log agent-bridge worker --skill route --check 'grep orders routes' -- tee routes

coproc agent-bridge-proxy
echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"remote_skill","arguments":{"skill":"route","action":"GET /orders","timeout_seconds":30}}}' >&"${COPROC[1]}"
read -r -t 60 reply <&"${COPROC[0]}"
[[ $reply =~ passed && $reply =~ t-[0-9a-z]+ ]] || fail "No checked change came back: $reply"

agent-bridge merge "${BASH_REMATCH[0]}"
git show HEAD:routes | grep 'GET /orders'
