#!/usr/bin/env bash
# Measures what a member costs through a remote: benches/remote.sh [REPOSITORY [MEMBERS...]]
#
# Each member adds one file. The workers take turns in one clone, and the remote is a bare repository on the same disk,
# so a network's round trips come on top. Times are CPU milliseconds of all the processes, and need git-teams on the PATH.
set -euo pipefail

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export GIT_AUTHOR_NAME=Bench GIT_AUTHOR_EMAIL=bench@example.com
export GIT_COMMITTER_NAME=Bench GIT_COMMITTER_EMAIL=bench@example.com

source=${1:-$folder/seed}
sizes=("${@:2}")
[[ ${#sizes[@]} -gt 0 ]] || sizes=(16 64 256)
if [[ -z ${1-} ]]; then
  git init -q "$source"
  git -C "$source" commit -q --allow-empty -m Start
fi

# Prints the CPU time of a command, divided by the first argument.
cpu() {
  local TIMEFORMAT='%3U %3S'
  { time "${@:2}" >/dev/null 2>&1 || true; } 2>&1 | awk -v count="$1" '{ printf "%.0f", ($1 + $2) * 1000 / count }'
}

work() {
  for n in $(seq "$1" "$2"); do git -C ../worker teams work --remote origin --run "$run" "m$n"; done
}

echo "| members | \`fanout\` | one \`work\` | one poll | \`collect\` | \`clean\` |"
echo "|---|---|---|---|---|---|"
for size in "${sizes[@]}"; do
  mkdir "$folder/$size"
  cd "$folder/$size"
  git clone -q --bare "$source" hub.git
  git clone -q --no-checkout hub.git worker
  git clone -q hub.git coordinator
  cd coordinator
  { echo members:; for n in $(seq "$size"); do echo "- {name: m$n, run: touch m$n}"; done; } >../plan.yaml

  fanout=$(cpu 1 git teams fanout --remote origin ../plan.yaml)
  run=$(cat .git/git-teams/runs/newest)
  worker=$(cpu $((size - 1)) work 2 "$size")
  git teams logs m1 >/dev/null
  # `logs` exchanges with the remote as the supervisor does, and adds next to nothing.
  poll=$(cpu 1 git teams logs m1)
  work 1 1 >/dev/null
  collect=$(cpu 1 git teams collect)
  [[ -e m1 && -e m$size ]] || { echo "the members did not land" >&2; exit 1; }
  echo "| $size | $fanout | $worker | $poll | $collect | $(cpu 1 git teams clean) |"
done
