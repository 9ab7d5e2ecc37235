# shellcheck shell=bash
# Shared by the scripted LSF commands. tests/support/scripted_lsf.h describes their state.

if [[ ! -d ${LSF_ENVDIR-}/state ]]; then
  echo "${0##*/}: Unable to open file lsf.conf" >&2
  exit 255
fi
readonly state=$LSF_ENVDIR/state
umask 000

# One line for each call, with a unit separator after each word.
record_call() {
  local call
  printf -v call '%s\037' "${0##*/}" "$@"
  printf '%s\n' "${call//$'\n'/ }" >>"$state/calls"
}

is_ibm() { [[ -e $state/ibm ]]; }

has_fault() { [[ -e $state/faults/$1 ]]; }

# For a fault that strikes once.
take_fault() { has_fault "$1" && rm "$state/faults/$1" 2>/dev/null; }

fail() {
  echo "$1" >&2
  exit 255
}

# Sets the variable named $2 to that field of job $1. It is empty if the job lacks it.
field() {
  printf -v "$2" ''
  IFS= read -r -d '' "${2?}" 2>/dev/null <"$state/jobs/$1/$2" || :
}

set_field() {
  printf %s "$3" >"$state/jobs/$1/.$$" && mv -f "$state/jobs/$1/.$$" "$state/jobs/$1/$2"
}

# Until the script ends or closes descriptor 9.
lock() {
  exec 9>>"$state/lock"
  flock 9
}

# A uid with no account stands for itself.
own_name() { id -un 2>/dev/null || :; }

# $1 ends the message of a refusal.
authenticate() {
  ((EUID == 0)) && has_fault no_root && fail "User permission denied$1"
  echo "${0##*/} $EUID" >>"$state/callers"
}

# Returns when mbatchd answers. $1 ends the message if it never does.
reach_daemon() {
  authenticate "$1"
  while has_fault hang; do sleep 0.05; done
  while has_fault down; do
    if [[ -n ${LSB_NTRIES-} ]]; then
      is_ibm && fail "LSF is down. Please wait ...$1"
      fail "Connection refused by server$1"
    fi
    echo 'batch system daemon not responding ... still trying' >&2
    sleep 1
  done
}
