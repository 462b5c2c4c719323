#!/bin/sh
# Starts the real Gemini CLI, with one shortcut. Gemini CLI computes for seconds before it prints its version, and
# every `setup` and worker asks for that. The rig starts those in the empty repository `elsewhere`, and there the
# version is read from the package. In a project, as in the test of `doctor`, the CLI itself answers.
packages=$(dirname "$(realpath "$0")")/../../node_modules
if [ "$*" = --version ] && [ "${PWD##*/}" = elsewhere ]; then
  exec jq --raw-output .version "$packages/@google/gemini-cli/package.json"
fi
exec "$packages/.bin/gemini" "$@"
