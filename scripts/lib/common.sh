# shellcheck shell=bash
# What every script needs.

ZIPPER_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the comment at the top of the calling script. With an argument, that is a complaint about its command line.
usage() {
  local text
  text=$(sed -n '2,/^[^#]/s/^# \?//p' "$0")
  if (($# == 0)); then
    echo "$text"
    exit 0
  fi
  printf '%s: %s\n\n%s\n' "${0##*/}" "$1" "$text" >&2
  exit 2
}

# Shows a command's output only if it fails.
quietly() {
  local output status=0
  output=$("$@" 2>&1) || status=$?
  if ((status != 0)); then echo "$output" >&2; fi
  return "$status"
}

# Runs a command while no other script of this checkout is in such a call.
in_turn() (
  exec 9<"$ZIPPER_ROOT/scripts/lib/common.sh"
  flock 9 && "$@" 9<&-
)

zipper_version() { sed -n "s/^default_version = '\(.*\)'/\1/p" "$ZIPPER_ROOT/zipper.control"; }
build_jobs() { echo "${ZIPPER_JOBS:-$(nproc)}"; }
