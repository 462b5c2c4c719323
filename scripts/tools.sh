# shellcheck shell=bash
# Installs what the checks need, saying so first. Sourced from the repository's root.
# Each `need_…` does nothing when its tool is already there.

tools=$PWD/target/tools
conda_node_version=22.22.3
conda_nginx_version=1.30.0
conda_mongodb_version=8.3.7
# Debian keeps `ip` outside an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin

say() {
  printf '\n==> %s\n' "$*"
}

fail() {
  printf '%s\n' "$*" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# need_command COMMAND DEBIAN_PACKAGE
need_command() {
  has "$1" || install_with_apt "$2"
}

# need_rust_component CARGO_SUBCOMMAND COMPONENT
need_rust_component() {
  cargo "$1" --version >/dev/null 2>&1 && return
  has rustup || fail "The checks need Rust with $2."
  say "Installing $2 with rustup"
  rustup component add "$2"
}

# Node runs TypeScript without a flag from 22.18 on, and pi wants 22.19.
need_node() {
  node_is_recent && return
  PATH=$tools/node/bin:$PATH
  node_is_recent && return
  install_with_conda node "nodejs=$conda_node_version" "Node 22.19 or later"
}

# The replicas' example looks names up again, which nginx does from 1.27.3 on.
need_nginx() {
  nginx_is_recent && return
  PATH=$tools/recent-nginx/sbin:$PATH
  nginx_is_recent && return
  install_with_conda recent-nginx "nginx=$conda_nginx_version" "nginx 1.27.3 or later"
}

# need_from_conda COMMAND [PACKAGE]
need_from_conda() {
  PATH=$PATH:$tools/$1/bin
  has "$1" || install_with_conda "$1" "${2:-$1}" "$1"
}

# need_crate COMMAND CRATE@VERSION: a debug build takes far less time, and is quick enough for these tools.
need_crate() {
  PATH=$tools/crates/bin:$PATH
  has "$1" && return
  say "Installing $2 from crates.io into target/tools/crates"
  cargo install --quiet --locked --debug --root "$tools/crates" "$2"
}

# Rust with its libraries for macOS and Windows, and their source, and zig. It builds in a directory of its own.
need_cross_rust() {
  # The oldest version from the project's own on that has both libraries.
  local version=1.96.0 parts
  parts=({rust,rust-src,rust-std-aarch64-apple-darwin,rust-std-x86_64-pc-windows-msvc}"=$version")
  [[ -d $tools/cross/lib/rustlib/src ]] ||
    install_with_conda cross "${parts[*]} zig=0.15.2 libclang13=20" "Rust for other systems, and zig"
  export PATH=$tools/cross/bin:$PATH CARGO_TARGET_DIR=$tools/cross-target
}

need_mongodb() {
  need_from_conda mongod "mongodb=$conda_mongodb_version"
}

# need_node_packages DIRECTORY
need_node_packages() {
  need_node
  local stamp=$1/node_modules/.installed manifests=("$1"/package{,-lock}.json)
  cat "${manifests[@]}" | cmp -s - "$stamp" && return
  say "Installing packages from npm into $1/node_modules"
  npm --prefix "$1" ci
  cat "${manifests[@]}" >"$stamp"
}

# need_server COMMAND: installing Debian's package would start a system service, so it is only unpacked.
need_server() {
  PATH=$PATH:$tools/$1/usr/sbin
  has "$1" && return
  apt_for "$1" update
  say "Unpacking $1 from apt into target/tools/$1"
  rm -rf "${tools:?}/$1"
  mkdir -p "$tools/$1"
  (cd "$tools/$1" && apt-get -qq download "$1" && dpkg-deb --extract "$1"_*.deb .)
}

# Debian keeps the server's programs outside the PATH.
need_postgres() {
  has initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || install_with_apt postgresql
  local directory
  for directory in /usr/lib/postgresql/*/bin; do
    PATH=$directory:$PATH
  done
}

# need_python_packages NAME REQUIREMENTS: each set of pins gets an environment of its own.
need_python_packages() {
  local home=$tools/$1
  cmp -s "$2" "$home/.installed" && [[ -x $home/bin/python ]] && return
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || fail "The tests need Python 3.11 or later."
  python3 -c 'import ensurepip' 2>/dev/null || install_with_apt python3-venv
  say "Installing $2 from PyPI into target/tools/$1"
  python3 -m venv --clear "$home"
  "$home/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$2"
  cp "$2" "$home/.installed"
}

node_is_recent() {
  has node && node -e 'process.exit(process.features.typescript && !process.version.startsWith("v22.18.") ? 0 : 1)'
}

nginx_is_recent() {
  has nginx && printf '%s\n' 1.27.3 "$(nginx -v 2>&1 | cut -d / -f 2)" | sort --version-sort --check=quiet
}

# install_with_conda DIRECTORY PACKAGES WHAT_IS_NEEDED
install_with_conda() {
  has micromamba || fail "The checks need $3. Install that, or micromamba, with which this script fetches it."
  say "Installing $2 from conda-forge into target/tools/$1"
  rm -rf "${tools:?}/$1"
  # shellcheck disable=SC2086 # Each word is a package.
  micromamba create --yes --quiet --prefix "$tools/$1" --override-channels --channel conda-forge $2
  # Bash may remember an older one.
  hash -r
}

install_with_apt() {
  say "Installing $1 with apt"
  apt_for "$1" update
  apt_for "$1" install --yes --no-install-recommends "$1"
}

# apt_for PACKAGE ARGUMENT...: runs apt-get as root, or says how to get the package otherwise.
apt_for() {
  has apt-get || fail "The tests need $1. Install it with your system's package manager."
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  if ((EUID != 0)); then
    has sudo || fail "The tests need $1. As root, run: apt-get install $1"
    apt=(sudo "${apt[@]}")
  fi
  "${apt[@]}" "${@:2}"
}
