# shellcheck shell=bash
# Two gateways, east and west, that each run the last release or this one. A script that sources this
# takes the folders of both releases' programs as its arguments, and runs in a folder of its own.

# shellcheck disable=SC2034  # The scripts use them.
old=$1 new=$2
work=$(mktemp -d)
declare -A gateways
others=()
clean_up() {
  touch "$work/go"
  kill "${others[@]}" "${gateways[@]}" 2>/dev/null || true
  wait
  rm -rf "$work"
}
trap clean_up EXIT
cd "$work" || exit
export LSB_NTRIES=60

# at CLUSTER PROGRAM [ARGUMENT...]
at() { FERRY_ENVDIR=$work/$1 "$work/$1.bin/$2" "${@:3}"; }

fail() { echo "$1" && tail "$work"/{east,west}.log && exit 1; }

await() {
  local end=$((SECONDS + 120))
  until "$@"; do
    ((SECONDS < end)) || fail "Gave up waiting: $*"
    sleep 0.1
  done
}

# put CLUSTER PROGRAMS. As a package does it, the files are replaced under the running gateway.
put() {
  local program
  mkdir -p "$work/$1.bin"
  for program in "$2"/*; do
    cp -d "$program" "$work/$1.bin/next"
    mv -T "$work/$1.bin/next" "$work/$1.bin/${program##*/}"
  done
}

stop() {
  [[ -z ${gateways[$1]-} ]] || { kill "${gateways[$1]}" && wait "${gateways[$1]}"; }
  unset "gateways[$1]"
}

restart() {
  stop "$1"
  FERRY_ENVDIR=$work/$1 "$work/$1.bin/ferryd" 2>>"$work/$1.log" &
  gateways[$1]=$!
}

# join SHARED_FS: sets both up with the last release. Queue `away` only forwards, and `over` overflows.
join() {
  local pair cluster peer listen
  for pair in east:west west:east; do
    cluster=${pair%:*} peer=${pair#*:} listen=()
    put "$cluster" "$old"
    [[ $cluster == east ]] || listen=(--listen "127.0.0.1:$((20000 + $$ % 10000))")
    at "$cluster" ferry init "$cluster" --cluster "$cluster" --slots 4 "${listen[@]}" >/dev/null
    echo LSF_ROOT_USER=Y >>"$cluster/lsf.conf"
    printf 'Begin Queue\nQUEUE_NAME = %s\n%b\nEnd Queue\n' \
      away "HOSTS = none\nSNDJOBS_TO = in@$peer" over "SNDJOBS_TO = in@$peer" \
      in "RCVJOBS_FROM = $peer" >"$cluster/lsb.queues"
  done
  for pair in east:west west:east; do
    at "${pair%:*}" ferry card |
      sed -e 's/^USERS.*/USERS = all root/' -e '/^SHARED_FS/d' -e "/^End Peer/i SHARED_FS = $1" \
        >>"${pair#*:}/ferry.conf"
  done
}

# A command that runs until the file `go` exists.
# shellcheck disable=SC2034
blocker="until [ -e $work/go ] || [ ! -d $work ]; do sleep 0.1; done"
