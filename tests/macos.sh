#!/usr/bin/env bash
# Type-checks git-teams for macOS on Apple silicon, from Linux. Needs micromamba. Nothing is linked or run.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/target/macos
triple=aarch64-apple-darwin

[[ -x $work/rust/bin/cargo ]] ||
  micromamba create -q -y -p "$work/rust" -c conda-forge --no-deps \
    {rust,rust-std-x86_64-unknown-linux-gnu,rust-std-$triple}=1.96.0

# A type check needs no C objects, so the build scripts get a compiler and an archiver that write empty files.
cat >"$work/empty" <<'END'
#!/bin/sh
case $1 in cq* | cr*) exec touch "$2" ;; esac
while [ $# -gt 1 ]; do
  [ "$1" != -o ] || touch "$2"
  shift
done
END
chmod +x "$work/empty"

export PATH=$work/rust/bin:$PATH SDKROOT=$work TARGET_CC=$work/empty TARGET_CXX=$work/empty TARGET_AR=$work/empty
RUSTFLAGS=-Dwarnings cargo check --locked --target $triple --target-dir "$work"
