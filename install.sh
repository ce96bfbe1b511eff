#!/bin/sh
# Installs uip on Linux or macOS. Nothing runs before the last line, so a cut-off copy of this script does no harm.
set -eu

# Every build holds these words (see build.ts).
mark='uip, the independent MCP hub'
script_directory=$(dirname -- "$0")

usage() {
  cat <<'USAGE'
Usage: install.sh [--from URL|DIR] [--dir DIR] [--name NAME] [--force]

  --from   Where the release is. Default: $UIP_RELEASE_URL, else the release directory that this script is run from
  --dir    Where to put the executable. Default: ~/.local/bin
  --name   What to call it, so that it can live beside another uip. Default: uip
  --force  Replace a file of that name even if it is another program
USAGE
}

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit 1
}

note() {
  printf '\nNote: %s\n' "$1" >&2
}

has() {
  command -v "$1" >/dev/null 2>&1
}

# As one word of a shell command.
quoted() {
  case $1 in
    *[!A-Za-z0-9_./-]*) printf "'%s'" "$(printf '%s' "$1" | sed "s/'/'\\\\''/g")" ;;
    *) printf '%s' "$1" ;;
  esac
}

is_ours() {
  [ -f "$1" ] && LC_ALL=C grep -qF "$mark" "$1"
}

read_options() {
  from=${UIP_RELEASE_URL:-} dir='' name=uip force=false
  while [ $# -gt 0 ]; do
    case $1 in
      --from=* | --dir=* | --name=*) set_option "${1%%=*}" "${1#*=}" ;;
      --from | --dir | --name) set_option "$1" "${2:-}" && shift ;;
      --force) force=true ;;
      -h | --help) usage && exit ;;
      *) fail "unknown option '$1'. The options are --from, --dir, --name and --force." ;;
    esac
    shift
  done
  [ -n "$dir" ] || [ -n "${HOME:-}" ] || fail "HOME is not set. Say where to install with --dir."
  dir=${dir:-$HOME/.local/bin}
}

set_option() {
  case $2 in '' | --*) fail "$1 needs a value." ;; esac
  # The shell leaves the tilde of --dir=~/bin alone.
  case $2 in \~ | \~/*) set -- "$1" "$HOME${2#\~}" ;; esac
  case $1 in
    --from) from=$2 ;;
    --dir) dir=$2 ;;
    --name)
      case $2 in */*) fail "--name takes a file name. Give the directory with --dir." ;; esac
      name=$2
      ;;
  esac
}

find_release() {
  [ -z "$from" ] || return 0
  for from in "$script_directory" .; do
    if [ -f "$from/SHA256SUMS" ] && [ -f "$from/install.sh" ]; then return; fi
  done
  fail "say where the release is, with --from <URL or directory> or UIP_RELEASE_URL."
}

pick_platform() {
  case $(uname -m) in
    x86_64 | amd64) cpu=x64 ;;
    aarch64 | arm64) cpu=arm64 ;;
    *) fail "there is no build for the processor $(uname -m), only for x64 and arm64." ;;
  esac
  case $(uname -s) in
    Darwin)
      # A shell under Rosetta reports x86_64.
      if [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then cpu=arm64; fi
      platform=darwin-$cpu
      ;;
    Linux)
      platform=linux-$cpu
      if ldd --version 2>&1 | grep -q musl; then platform=$platform-musl; fi
      ;;
    MINGW* | MSYS* | CYGWIN*) fail "on Windows, run install.ps1 in PowerShell." ;;
    *) fail "there is no build for $(uname -s), only for Linux, macOS and Windows." ;;
  esac
}

choose_target() {
  mkdir -p -- "$dir" || fail "cannot create $dir. Choose another directory with --dir."
  dir=$(CDPATH='' cd -- "$dir" && pwd)
  target=${dir%/}/$name
  [ ! -d "$target" ] || fail "$target is a directory. Choose another --name or --dir."
  if [ -e "$target" ] && ! "$force" && ! is_ours "$target"; then
    fail "$target is another program, perhaps UiPath's CLI. Install beside it with --name uip-hub, or replace it with --force."
  fi
}

fetch() {
  case $from in
    http://* | https://*)
      if has curl; then
        if [ -t 2 ] && [ "$1" = "$archive" ]; then progress=--progress-bar; else progress=--silent; fi
        curl -fSL "$progress" -o "$work/$1" "${from%/}/$1"
      elif has wget; then
        wget -q -O "$work/$1" "${from%/}/$1"
      else
        fail "downloading needs curl or wget. Or copy the release here and give its directory to --from."
      fi
      ;;
    *) cp -- "${from#file://}/$1" "$work/$1" ;;
  esac || fail "could not get $1 from the release. Nothing was changed."
}

sha256() {
  if has sha256sum; then
    sha256sum
  elif has shasum; then
    shasum -a 256
  else
    fail "verifying the download needs sha256sum or shasum."
  fi
}

download() {
  fetch SHA256SUMS
  expected=$(sed -n "s/^\([0-9a-f]\{64\}\) [ *]${archive}[[:space:]]*\$/\1/p" "$work/SHA256SUMS")
  [ -n "$expected" ] || fail "the release's SHA256SUMS does not list $archive, which this machine needs."
  fetch "$archive"
  actual=$(sha256 <"$work/$archive")
  [ "${actual%% *}" = "$expected" ] ||
    fail "$archive does not match its checksum: it is incomplete or was altered. Nothing was changed."
}

unpack() {
  # Through stdout, so that the file belongs to whoever installs it and not to whoever packed it.
  tar -xzOf - uip <"$work/$archive" >"$work/uip" || fail "could not unpack $archive. Nothing was changed."
  chmod 755 "$work/uip"
  # Compiling leaves the x64 build with a stale signature, and macOS kills such a program.
  if [ "${platform%-*}" = darwin ] && ! codesign --verify "$work/uip" 2>/dev/null; then
    codesign --force --sign - "$work/uip" || fail "could not sign the executable. Nothing was changed."
  fi
  version=$("$work/uip" -v </dev/null) || case $platform in
    *-musl) fail "the executable does not start. It needs libstdc++: apk add libstdc++. Nothing was changed." ;;
    *) fail "the executable does not start. It needs glibc 2.17 or macOS 13. Nothing was changed." ;;
  esac
}

report() {
  cat <<REPORT
Installed uip $version at $target

To give an MCP client the whole command line, paste this into its config:

{
  "mcpServers": {
    "uip": {
      "command": "$(printf '%s' "$target" | sed 's/["\\]/\\&/g')",
      "args": ["mcp", "serve"]
    }
  }
}

Or let it edit the config of claude-desktop, claude-code, cursor or vscode:

  $(quoted "$target") mcp install --client claude-desktop
REPORT
}

report_path() {
  on_path=false earlier='' later='' rest=$PATH:
  while [ -n "$rest" ]; do
    other=${rest%%:*}/$name rest=${rest#*:}
    # shellcheck disable=SC3013 # -ef is in POSIX.1-2024, and was in every sh long before.
    if [ "$other" -ef "$target" ]; then
      on_path=true
    elif [ -f "$other" ] && [ -x "$other" ]; then
      if "$on_path"; then later=${later:-$other}; else earlier=${earlier:-$other}; fi
    fi
  done
  beside='To keep both within reach, remove this one and install with --name uip-hub.'
  if ! "$on_path"; then
    note "$dir is not on your PATH. Add it in your shell's profile: export PATH=$(quoted "$dir"):\"\$PATH\""
    [ -z "$earlier" ] || note "that would shadow $earlier. $beside"
  elif [ -n "$earlier" ]; then
    note "'$name' still runs $earlier, which comes first on your PATH. $beside"
  elif [ -n "$later" ]; then
    note "this shadows $later, which comes later on your PATH. $beside"
  fi
}

main() {
  read_options "$@"
  find_release
  pick_platform
  archive=uip-$platform.tar.gz
  choose_target

  # Beside the target, since only a rename within one file system is atomic.
  work=$(mktemp -d "$dir/.uip-install.XXXXXX") || fail "cannot write to $dir. Choose another directory with --dir."
  trap 'rm -rf "$work"' EXIT
  trap 'exit 1' HUP INT TERM
  download
  unpack
  mv -f "$work/uip" "$target"

  report
  report_path
}

{ main "$@"; }
