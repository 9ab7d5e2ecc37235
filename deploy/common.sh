# shellcheck shell=bash
# Shared by the scripts in this folder.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    sudo "$@"
  fi
}

# Installs those of the named Debian packages that are missing, and starts no service.
install_packages() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}"
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "That needs root, and sudo is missing. As root, run: apt-get install ${missing[*]}" >&2
    return 1
  fi
  as_root bash -es -- "${missing[@]}" <<'EOF'
policy=/usr/sbin/policy-rc.d
if [[ ! -e $policy ]]; then
  trap 'rm -f $policy' EXIT
  printf '#!/bin/sh\nexit 101\n' >$policy
  chmod 755 $policy
fi
export DEBIAN_FRONTEND=noninteractive
# One unreachable source of some other software must not stop us.
apt-get -qq update </dev/null || true
apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends "$@" </dev/null >/dev/null
EOF
}

# shellcheck disable=SC2034  # The scripts use them.
declare -ra build_packages=(
  g++ cmake ninja-build pkgconf ccache python3
  capnproto libcapnp-dev libzmq3-dev cppzmq-dev librocksdb-dev
  libsodium-dev libfmt-dev libspdlog-dev libcli11-dev nlohmann-json3-dev tao-pegtl-dev libmunge-dev
  libboost-dev libssl-dev prometheus-cpp-dev libsystemd-dev libzstd-dev libxxhash-dev
) test_packages=(libgtest-dev libgmock-dev librapidcheck-dev curl jq bindfs busybox-static podman runc git) slurm_packages=(
  slurmctld slurmd slurm-client munge iproute2 mpich libmpich-dev openmpi-bin libopenmpi-dev
  slurmdbd mariadb-server
) gridengine_packages=(libjemalloc2 libhwloc15 libmunge2 db-util iproute2) python_packages=(
  python3-httpx python3-cloudpickle python3-jsonschema openssl
)

# configure FOLDER [CMAKE_OPTION...]. A folder that exists keeps its generator.
# Sources are compiled 40 at a time, since most of the work is the same for each. So the names that
# they keep to themselves must differ within a folder.
configure() {
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$1" -DCMAKE_UNITY_BUILD=ON \
    -DCMAKE_UNITY_BUILD_BATCH_SIZE=40 "${@:2}" --log-level=WARNING >/dev/null
}

# build FOLDER [CMAKE_OPTION...]
build() {
  configure "$@"
  cmake --build "$1" --parallel "$(nproc)"
}

# The number of this machine's release of Debian.
debian_release() { cut -d . -f 1 /etc/debian_version; }

# minimal_debian 12|13: prints the folder of a minimal system of that release, which is made once and
# takes its packages from where this machine does. Needs root.
minimal_debian() (
  set -e
  local -rA codenames=([12]=bookworm [13]=trixie)
  local codename=${codenames[$1]} system=/var/cache/ferry/debian$1/minimal mirror security
  echo "$system"
  [[ ! -e $system/.complete ]] || exit 0
  exec >&2
  install_packages debootstrap debian-archive-keyring
  mirror=$(apt_source Debian) security=$(apt_source Debian-Security)
  [[ -n $mirror ]] || { echo "apt knows no Debian mirror here. Run apt-get update first." && exit 1; }
  echo "Installing Debian $1 in $system"
  rm -rf "$system"
  mkdir -p "$system"
  eval "$(apt-config shell http_proxy Acquire::http::Proxy)"
  http_proxy=${http_proxy-} /usr/sbin/debootstrap --variant=minbase "$codename" "$system" "$mirror" \
    >"$system.log" || { tail "$system.log" && exit 1; }
  [[ -z $security ]] || echo "deb $security $codename-security main" >>"$system/etc/apt/sources.list"
  apt-config dump | grep -i '^Acquire::.*proxy' >"$system/etc/apt/apt.conf.d/proxy" || true
  touch "$system/.complete"
)

# apt_source LABEL: the address of the first of this machine's apt sources that has this label.
apt_source() {
  # shellcheck disable=SC2016  # apt expands it.
  apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

# Debian 12 and 13 both have it. An earlier clang-tidy also walks the system headers, at twice the
# cost, and Debian 12's default Clang cannot compile the standard library's views.
# shellcheck disable=SC2034  # The scripts that source this file use it.
readonly llvm=22
