#!/usr/bin/env bash
# Builds git-teams and runs two plans on a copy of fixtures/shop. Needs cargo, git, perl and python3.
# Set GIT_TEAMS to the path of a git-teams binary to skip the build.
set -euo pipefail
top=$(cd "$(dirname "$0")/.." && pwd)

if [ -z "${GIT_TEAMS:-}" ]; then
  cargo build --release --locked --manifest-path "$top/Cargo.toml" --target-dir "$top/target"
  GIT_TEAMS=$top/target/release/git-teams
fi
PATH=$(cd "$(dirname "$GIT_TEAMS")" && pwd):$PATH

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$top/fixtures/shop" "$top/teams.example.yaml" "$top/examples/clash.yaml" "$scratch"
cd "$scratch/shop"
# Your own signing, hooks and templates have no business in a throwaway repository.
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
git init -q -b main
git config user.name Demo
git config user.email demo@example.com
git add -A
git commit -qm "Open the shop"

echo '$ git teams run ../teams.example.yaml'
git teams run ../teams.example.yaml

echo
echo '$ git teams run ../clash.yaml'
status=0
git teams run ../clash.yaml || status=$?
# Exit code 1 says that a member was held, as it should be.
test "$status" -eq 1
