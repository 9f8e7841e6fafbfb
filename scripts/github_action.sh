#!/usr/bin/env bash
# The last step of action.yml, which gives the inputs as INPUT_* variables.
set -euo pipefail

# An error may quote a file or an input, which the runner must not take for a command.
errors=$(mktemp)
show_errors() {
  if [ -s "$errors" ]; then
    token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
    printf '::stop-commands::%s\n%s\n::%s::\n' "$token" "$(cat "$errors")" "$token"
  fi
  rm -f "$errors"
}
trap show_errors EXIT
exec 2>"$errors"

absolute() {
  if [[ $1 = /* || $1 = ?:* ]]; then printf %s "$1"; else printf %s "$PWD/$1"; fi
}

program=${INPUT_PROGRAM:-$RUNNER_TEMP/importgate/importgate}
[[ $program != */* ]] || program=$(absolute "$program")
# From the workspace, as the upload action takes it.
[ -z "$INPUT_SARIF_FILE" ] || sarif_file=$(absolute "$INPUT_SARIF_FILE")
cd -- "${INPUT_WORKING_DIRECTORY:-.}"

arguments=()
[ -z "$INPUT_POLICY" ] || arguments+=("--policy=$INPUT_POLICY")
[ -z "$INPUT_BASELINE" ] || arguments+=("--baseline=$INPUT_BASELINE")
case $INPUT_FAIL_ON_STALE in
  true) arguments+=(--fail-on-stale) ;;
  false) ;;
  *)
    echo "fail-on-stale must be true or false, not $INPUT_FAIL_ON_STALE" >&2
    exit 2
    ;;
esac
while read -r path; do
  # No path may pass for an option, or for standard input.
  [[ $path != -* ]] || path=./$path
  [ -z "$path" ] || arguments+=("$path")
done <<<"${INPUT_PATHS//$'\r'/}"

status=0
"$program" check --format=github "${arguments[@]}" || status=$?

if [ -n "$INPUT_SARIF_FILE" ] && [ "$status" -le 1 ]; then
  log=$("$program" check --format=sarif "${arguments[@]}") || [ $? = 1 ]
  mkdir -p "$(dirname "$sarif_file")"
  # Code scanning ignores `suppressions`, and would open an alert for each.
  # -I keeps a json.py in the checked repository from being run.
  python3 -I -c '
import json, sys
log = json.load(sys.stdin.buffer)
for run in log["runs"]:
    run["results"] = [result for result in run["results"] if not result["suppressions"]]
json.dump(log, sys.stdout)' <<<"$log" >"$sarif_file"
fi
exit "$status"
