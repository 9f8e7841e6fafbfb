#!/bin/sh
# setup.sh PURPOSE...: installs what is missing on Debian and Ubuntu, or else lists it.
# The purposes are build (the default), check (its part that `importgate check` needs), gvisor, test,
# cgroup2, lint, fuzz, web, dist, test-dist and cluster.
set -eu

missing=""
packages=""

# need DESCRIPTION PACKAGE TEST...
need() {
  description=$1 package=$2
  shift 2
  "$@" >/dev/null 2>&1 && return
  missing="$missing
  $description"
  packages="$packages $package"
}

has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-c++}" -E -x c++ -
}

has_library() {
  test -e "$("${CXX:-c++}" -print-file-name="$1")"
}

has_boost() {
  printf '#include <boost/version.hpp>\n#if BOOST_VERSION < 108100\n#error\n#endif\n' |
    "${CXX:-c++}" -E -x c++ -
}

has_libfuzzer() {
  echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
    clang-19 -fsanitize=fuzzer,address,undefined -x c -o /dev/null -
}

has_chromium() {
  # Ubuntu's package may be a stub that starts nothing.
  chromium --version || chromium-browser --version || google-chrome --version
}

has_firefox() {
  firefox-esr --version || firefox --version
}

system_python() {
  if [ -x /usr/bin/python3 ]; then /usr/bin/python3 "$@"; else python3 "$@"; fi
}

has_venv() {
  system_python -c 'import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 10))'
}

has_python_headers() {
  test -e "$(system_python -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h"
}

add_missing() {
  if [ "$1" = lint ]; then
    need "clang-format 19" clang-format-19 command -v clang-format-19
    need "clang-tidy 22" clang-tidy-22 command -v clang-tidy-22
    need "Clang 22" clang-22 command -v clang++-22
    return
  fi
  if [ "$1" = test ]; then
    need "HAProxy 2.6" haproxy env PATH="$PATH:/usr/sbin" haproxy -v
    need "curl" curl command -v curl
    need "dpkg-source" dpkg-dev command -v dpkg-source
    need "systemd's tools" systemd command -v systemd-analyze
    return
  fi
  if [ "$1" = gvisor ]; then
    need "Go, to fetch the Go that builds gVisor" golang-go command -v go
    need "a C compiler" gcc command -v "${CC:-cc}"
    return
  fi
  if [ "$1" = cgroup2 ]; then
    need "QEMU" qemu-system-x86 command -v qemu-system-x86_64
    # The emulated machine boots from this machine's /usr.
    need "systemd" systemd command -v systemd-run
    need "D-Bus" dbus test -e /lib/systemd/system/dbus.socket
    need "D-Bus for a user's systemd" dbus-user-session test -e /usr/lib/systemd/user/dbus.socket
    return
  fi
  if [ "$1" = web ]; then
    need "Chromium, for the page's tests" chromium has_chromium
    need "Firefox, for the page's tests" firefox-esr has_firefox
    return
  fi
  if [ "$1" = fuzz ]; then
    need "Clang 19" clang-19 command -v clang++-19
    need "Clang 19's libFuzzer and sanitizers" libclang-rt-19-dev has_libfuzzer
    need "llvm-symbolizer" llvm command -v llvm-symbolizer
    return
  fi
  if [ "$1" = dist ]; then
    need "dpkg-source" dpkg-dev command -v dpkg-source
    need "QEMU for Arm programs" qemu-user command -v qemu-aarch64
    need "GCC for aarch64" g++-aarch64-linux-gnu command -v aarch64-linux-gnu-g++
    return
  fi
  if [ "$1" = test-dist ]; then
    need "mmdebstrap" mmdebstrap command -v mmdebstrap
    need "QEMU for Arm" qemu-system-arm command -v qemu-system-aarch64
    need "cpio" cpio command -v cpio
    need "Wine" "wine wine64" command -v wine
    return
  fi
  if [ "$1" = cluster ]; then
    need "mmdebstrap" mmdebstrap command -v mmdebstrap
    need "podman" podman command -v podman
    need "buildah" buildah command -v buildah
    need "etcd" etcd-server command -v etcd
    need "iptables" iptables env PATH="$PATH:/usr/sbin" iptables --version
    need "iproute2" iproute2 command -v ip
    return
  fi
  need "a C++20 compiler, with static C and C++ libraries" g++ command -v "${CXX:-c++}"
  need "CMake 3.22" cmake command -v cmake
  need "Ninja" ninja-build command -v ninja
  need "pkg-config" pkg-config command -v pkg-config
  need "Node 18, with npm" npm command -v npm
  need "git" git command -v git
  need "Boost 1.81 (headers)" libboostVERSION-dev has_boost
  need "CLI11" libcli11-dev has_header CLI/CLI.hpp
  need "fmt" libfmt-dev has_header fmt/format.h
  need "OpenSSL" libssl-dev has_header openssl/evp.h
  need "RE2" libre2-dev has_header re2/re2.h
  need "toml++" libtomlplusplus-dev has_header toml++/toml.h
  need "utf8proc" libutf8proc-dev has_header utf8proc.h
  [ "$1" != check ] || return 0
  need "make" make command -v make
  need "ccache" ccache command -v ccache
  need "Python 3.10, with venv" python3-venv has_venv
  need "Python's headers" python3-dev has_python_headers
  need "bubblewrap 0.8" bubblewrap command -v bwrap
  need "gVisor (runsc)" runsc command -v runsc
  need "Boost.URL, as a static library" libboost-urlVERSION-dev has_library libboost_url.a
  need "Google Benchmark" libbenchmark-dev has_header benchmark/benchmark.h
  need "GoogleTest" libgmock-dev has_header gmock/gmock.h
  need "libseccomp" libseccomp-dev has_header seccomp.h
  need "the openssl command, for tests" openssl command -v openssl
  need "time zone data" tzdata test -e /usr/share/zoneinfo/UTC
}

find_missing() {
  missing="" packages=""
  for purpose in "$@"; do add_missing "$purpose"; done
}

give_up() {
  printf '%s%s\n' "$1" "$missing" >&2
  exit 1
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Debian 12 has a new enough Boost only under its own version's name.
boost_version() {
  version=$(apt-cache policy libboost-dev | sed -n 's/^ *Candidate: //p')
  dpkg --compare-versions "$version" ge 1.81 || echo 1.81
}

install_missing() {
  command -v apt-get >/dev/null ||
    give_up "Install these (or later versions) with your package manager, then try again:"
  [ "$(id -u)" = 0 ] || command -v sudo >/dev/null ||
    give_up "Run scripts/setup.sh $* as root, to install:"

  printf 'Installing:%s\n' "$missing"
  as_root apt-get update -qq
  packages=$(echo "$packages" | sed "s/VERSION/$(boost_version)/g")
  # The list is meant to be split into words.
  # shellcheck disable=SC2086
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    ca-certificates $packages ||
    give_up "apt could not install all of these (Debian 12 or Ubuntu 24.04, or later, has them):"
  # The tests start these by themselves. Nobody asked for the services that their packages enable.
  for service in haproxy etcd; do
    case $packages in
      *$service*) as_root systemctl disable --now $service >/dev/null 2>&1 || true ;;
    esac
  done

  find_missing "$@"
  [ -z "$packages" ] || give_up "Still missing:"
}

# The profile loosens a rule of the whole machine, so it is loaded only with consent.
offer_apparmor_profile() {
  grep -qs 1 /proc/sys/kernel/apparmor_restrict_unprivileged_userns || return 0
  [ ! -e /usr/local/libexec/importgate-apparmor/bwrap ] || return 0
  echo "AppArmor keeps bubblewrap from starting a sandbox here: see docs/reference/doctor.md."
  answer=n
  if [ -t 0 ]; then
    printf 'Load a profile that lets it? [y/N] '
    read -r answer
  fi
  case $answer in
    [yY]*) as_root "$(dirname "$0")/apparmor.sh" ;;
    *) echo "To load it later: sudo scripts/apparmor.sh" ;;
  esac
}

export LC_ALL=C
[ $# -gt 0 ] || set -- build
find_missing "$@"
[ -z "$packages" ] || install_missing "$@"
case " $* " in
  *" build "*) offer_apparmor_profile ;;
esac
