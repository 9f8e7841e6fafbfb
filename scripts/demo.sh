#!/bin/sh
# demo.sh PROGRAM: shows one script refused and one run.
set -u
program=$1

# show SCRIPT EXPECTED_STATUS
show() {
  printf '\n$ cat %s\n' "$1"
  cat "$1"
  printf '\n$ importgate run --policy calculator %s\n' "$1"
  "$program" run --policy calculator "$1" 2>&1
  status=$?
  echo "(exit status $status)"
  [ "$status" = "$2" ] && return
  echo "That should have been $2. '$program doctor' says what this machine lacks." >&2
  exit 1
}

show examples/refused.py 126
show examples/allowed.py 0
