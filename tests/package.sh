#!/usr/bin/env bash
# Installs git-teams from the `cargo package` archive and from a git URL, and runs the demo with each, outside the
# checkout. Both are debug builds that share this checkout's compiled libraries. The git URL installs HEAD.
set -euo pipefail
top=$(cd "$(dirname "$0")/.." && pwd)
target=${CARGO_TARGET_DIR:-$top/target}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

install_into() {
  cargo install --quiet --debug --locked --target-dir "$target" --root "$scratch/$1" "${@:2}"
}

cargo package --quiet --no-verify --allow-dirty --locked --manifest-path "$top/Cargo.toml" --target-dir "$scratch"
cd "$scratch"
mkdir source
tar -xf package/git-teams-*.crate -C source --strip-components 1
install_into archive --path source
install_into git --git "file://$top" git-teams
rm -r source

for root in archive git; do
  GIT_TEAMS=$scratch/$root/bin/git-teams "$top/examples/demo.sh" >/dev/null
  echo "installed from the $root: the demo passes"
done
