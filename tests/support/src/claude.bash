# Stands in for Claude Code in a terminal: its prompt box, its permission dialog, its hooks and its transcript.
#
# Every byte that is typed goes to the file `typed` in the working directory, beside `transcript.jsonl`. It answers a
# prompt with "Heard: PROMPT", except for these:
#
#   run COMMAND   shows a dialog, which a digit answers
#   work          stays busy until Ctrl-E
#   page          shows a screen that is neither prompt nor dialog, until Ctrl-E
#   exit          exits
#
# While a file `swallows-enter` exists, Enter does nothing.

export LC_ALL=C
while (($#)); do
  [[ $1 == --settings ]] && settings=$2
  shift
done
transcript=$PWD/transcript.jsonl
rule=$(printf '─%.0s' {1..60})
state=idle draft='' is_pasting=false

# jq is slow to start, so it reads the commands of all hooks at once.
declare -A hook_commands
eval "$(jq -r '.hooks | to_entries[] | @sh "hook_commands[\(.key)]=\(.value[0].hooks[0].command)"' <<<"$settings")"

# Prints its argument as a JSON string. The tests type no other control characters than these.
json() {
  local text=${1//\\/\\\\}
  text=${text//\"/\\\"}
  text=${text//$'\n'/\\n}
  printf '"%s"' "${text//$'\t'/\\t}"
}

hook() {
  printf '{"hook_event_name":"%s","session_id":"conversation-%s","transcript_path":%s}\n' \
    "$1" $$ "$transcript_json" | sh -c "${hook_commands[$1]}" >/dev/null
}

# record TEXT LINE: appends the line to the transcript, with the text in place of its %s.
record() {
  printf "$2\n" "$(json "$1")" >>"$transcript"
}

# One write for each screen, so that none is seen half drawn.
draw() {
  local screen footer='? for shortcuts' line=${draft//$'\n'/ }
  [[ $state == busy ]] && footer='esc to interrupt'
  line=${line:0:50}
  case $state in
    dialog) screen="$rule\r\n Bash command\r\n\r\n $asked\r\n\r\n Do you want to proceed?\r\n ❯ 1. Yes\r\n   2. No\r\n\r\n tab to amend · esc to cancel\e[7;2H" ;;
    page) screen='Press any key to go on' ;;
    *) screen="$rule\r\n❯\xc2\xa0${line//\\/\\\\}\r\n$rule\r\n  $footer\e[2;$((${#line} + 3))H" ;;
  esac
  printf '\e[H\e[J%b' "$screen"
}

end_turn() {
  record "$1" '{"type":"assistant","message":{"role":"assistant","content":[{"type":"text","text":%s}]}}'
  hook Stop
  echo '{"type":"system","subtype":"turn_duration"}' >>"$transcript"
  state=idle
}

submit() {
  local prompt=${draft% }
  draft='' state=busy
  draw
  hook UserPromptSubmit
  record "$prompt" '{"type":"user","origin":{"kind":"human"},"message":{"role":"user","content":%s}}'
  case $prompt in
    run\ *) state=dialog asked=${prompt#run } && hook PermissionRequest ;;
    work) ;;
    page) state=page ;;
    exit) exit ;;
    *) end_turn "Heard: $prompt" ;;
  esac
}

transcript_json=$(json "$transcript")
stty raw -echo
: >>typed
printf '\e[?2004h'
hook SessionStart
draw
while IFS= read -rN1 key; do
  if [[ $key == $'\e' ]]; then
    read -rN5 key
    [[ $key == '[200~' ]] && is_pasting=true || is_pasting=false
  elif $is_pasting; then
    draft+=${key/$'\r'/$'\n'}
  else
    case $state:$key in
      dialog:[12]) end_turn "Option $key for: $asked" ;;
      busy:$'\x05' | page:$'\x05') end_turn Finished ;;
      idle:$'\r') [[ -z $draft || -e swallows-enter ]] || submit ;;
      idle:$'\x15') draft='' ;;
      idle:[[:print:]]) draft+=$key ;;
      *) continue ;;
    esac
  fi
  $is_pasting || draw
done < <(tee -a typed </dev/tty)
