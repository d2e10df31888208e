# shellcheck shell=bash
# Runs a list of checks. A failed step does not stop the others, so that one run shows every fault.
summary=()
failures=0

record() {
  local status=$1 seconds=$2 result=ok
  if ((status != 0)); then
    result=FAILED
    failures=$((failures + 1))
  fi
  summary+=("$(printf '%-7s %4d s  %s' $result "$seconds" "${*:3}")")
}

step() {
  local start=$SECONDS status=0
  printf '\n==== %s\n' "$*"
  "$@" || status=$?
  record $status $((SECONDS - start)) "$@"
}

# beside STEPS COMMAND... runs the command while the function STEPS runs its steps, so that it uses
# the cores that they leave idle. Its output follows theirs, and its time includes theirs.
beside() {
  local start=$SECONDS status=0 log process
  log=$(mktemp)
  "${@:2}" &>"$log" &
  process=$!
  "$1"
  wait $process || status=$?
  printf '\n==== %s\n' "${*:2}"
  cat "$log"
  rm "$log"
  record $status $((SECONDS - start)) "${@:2}" "(beside the steps above)"
}

skip() {
  summary+=("skipped         $*")
}

# Fails if any step did.
summarise() {
  printf '\n==== Summary\n'
  printf '%s\n' "${summary[@]}"
  ((failures == 0))
}
