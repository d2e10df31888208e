# shellcheck shell=bash
# Runs a list of checks. A failed step does not stop the others, so that one run shows every fault.
summary=()
failures=0

step() {
  local start=$SECONDS result=ok
  printf '\n==== %s\n' "$*"
  if ! "$@"; then
    result=FAILED
    failures=$((failures + 1))
  fi
  summary+=("$(printf '%-7s %4d s  %s' $result $((SECONDS - start)) "$*")")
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
