# shellcheck shell=bash
# Runs a list of checks. A failed step does not stop the others, so that one run shows every fault.
summary=()
failures=0

step() {
  report "$*" "$@"
}

# Starts one step that takes only the cores that the others leave idle. `summarise` waits for it.
step_in_spare_time() {
  spare_name=$*
  spare_log=$(mktemp)
  nice -n 19 "$@" >"$spare_log" 2>&1 &
  spare_process=$!
}

finish_spare_step() {
  local status=0
  wait "$spare_process" || status=$?
  cat "$spare_log"
  rm "$spare_log"
  return $status
}

# report NAME COMMAND...
report() {
  local start=$SECONDS result=ok
  printf '\n==== %s\n' "$1"
  if ! "${@:2}"; then
    result=FAILED
    failures=$((failures + 1))
  fi
  summary+=("$(printf '%-7s %4d s  %s' $result $((SECONDS - start)) "$1")")
}

skip() {
  summary+=("skipped         $*")
}

# Fails if any step did.
summarise() {
  if [[ -v spare_process ]]; then
    report "the rest of $spare_name" finish_spare_step
  fi
  printf '\n==== Summary\n'
  printf '%s\n' "${summary[@]}"
  ((failures == 0))
}
