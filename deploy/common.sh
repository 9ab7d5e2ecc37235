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
  g++ cmake ninja-build pkgconf ccache capnproto libcapnp-dev libzmq3-dev cppzmq-dev librocksdb-dev
  libsodium-dev libfmt-dev libspdlog-dev libcli11-dev nlohmann-json3-dev tao-pegtl-dev libmunge-dev
  libcpp-httplib-dev prometheus-cpp-dev libsystemd-dev
) test_packages=(libgtest-dev libgmock-dev librapidcheck-dev curl jq) slurm_packages=(
  slurmctld slurmd slurm-client munge iproute2 mpich libmpich-dev openmpi-bin libopenmpi-dev
  slurmdbd mariadb-server
)

# configure FOLDER [CMAKE_OPTION...]. A folder that exists keeps its generator.
configure() {
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$@" --log-level=WARNING >/dev/null
}

# build FOLDER [CMAKE_OPTION...]
build() {
  configure "$@"
  cmake --build "$1" --parallel "$(nproc)"
}
