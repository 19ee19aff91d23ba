#!/usr/bin/env bash
# Tries the Slurm recipes of docs/remote.md on a real one-node cluster.
#
# Needs root and Debian's slurm-wlm, munge and iproute2. The cluster lives in a temporary folder and in namespaces of
# its own, where it has only loopback and ends with this script. GIT_TEAMS names the program; the default is to build it.
set -euo pipefail
project=$(cd "$(dirname "$0")/../.." && pwd)

if [[ ${1-} != inside ]]; then
  if [[ -z ${GIT_TEAMS-} ]]; then
    cargo build --quiet --manifest-path "$project/Cargo.toml"
    export GIT_TEAMS=$project/target/debug/git-teams
  fi
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  unshare --net --uts --pid --mount-proc --fork --kill-child "$0" inside "$folder"
  exit
fi

folder=$2
PATH=$(dirname "$GIT_TEAMS"):$PATH
export HOME=$folder SLURM_CONF=$folder/slurm.conf GIT_CONFIG_NOSYSTEM=1

fail() {
  echo "FAILED: $*" >&2
  tail -n 20 "$folder"/*.log >&2
  exit 1
}

await() {
  for _ in $(seq 600); do
    if "$@"; then return; fi
    sleep 0.2
  done
  fail "waited in vain for: $*"
}

jobs_are() { [[ $(squeue --noheader --states="$1" | wc -l) == "$2" ]]; }
node_is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }
members_began() { [[ $(wc -l <"$folder/began") == "$1" ]]; }
no_member_runs() { ! pgrep -x sleep >/dev/null; }

start_cluster() {
  hostname localhost
  ip link set lo up
  # The resolver takes a machine with only 127.0.0.1 for one with no IPv4.
  ip address add 127.0.0.2/8 dev lo
  mkdir "$folder/state" "$folder/spool"
  cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MpiDefault=none
MailProg=/bin/true
NodeName=localhost CPUs=32
PartitionName=all Nodes=ALL Default=YES
CONF
  mungekey --keyfile="$folder/munge.key"
  munged --force --socket="$folder/munge.socket" --key-file="$folder/munge.key" --pid-file="$folder/munged.pid" \
    --log-file="$folder/munged.log" --seed-file="$folder/munge.seed" 2>/dev/null
  slurmctld
  slurmd
  await node_is_idle
}

# Prints the first YAML block under a heading of the manual.
recipe() {
  awk -v heading="### $1" '$0 == heading { found = 1 } inside && /^```/ { exit } inside; found && /^```yaml/ { inside = 1 }' \
    "$project/docs/remote.md" | sed "s|git@example.com:.*|$folder/hub.git|; s|- -n1|&\n    - --cpus-per-task=8|"
}

# Enters a fresh clone, with a plan of these settings and 16 members that run this line.
prepare() {
  git clone -q "$folder/hub.git" "$folder/$1"
  cd "$folder/$1"
  printf '%s\nmembers:\n  - name: m\n    scope: "*.txt"\n    split: 16\n    run: %s\n' "$2" "$3" >"$folder/plan.yaml"
}

start_cluster
git config --global user.name Tester
git config --global user.email tester@example.com
git init -q -b main "$folder/seed"
for n in $(seq 32); do echo "$n" >"$folder/seed/$n.txt"; done
git -C "$folder/seed" add .
git -C "$folder/seed" commit -qm Start
git clone -q --bare "$folder/seed" "$folder/hub.git"

edit='sed -i s/$/0/ {files}'
prepare local "" "$edit"
git teams run "$folder/plan.yaml" >"$folder/teams.log" 2>&1 || fail "the local run"
expected=$(git rev-parse 'HEAD^{tree}')

for way in "with" "without"; do
  settings=$(recipe "Slurm $way a shared disk")
  flags=()
  if [[ $way == without ]]; then flags=(--remote origin); fi

  prepare "$way" "$settings" "test -n \"\$SLURM_JOB_ID\" && $edit"
  { git teams fanout "${flags[@]}" "$folder/plan.yaml" && git teams collect && git teams clean; } \
    >"$folder/teams.log" 2>&1 || fail "the run $way a shared disk"
  [[ $(git rev-parse 'HEAD^{tree}') == "$expected" ]] || fail "the tree $way a shared disk is not the local run's"
  echo "ok: 16 members $way a shared disk land the local run's tree"

  : >"$folder/began"
  prepare "cancel-$way" "$settings" "echo >>$folder/began; sleep 1000"
  git teams fanout "${flags[@]}" "$folder/plan.yaml" >"$folder/teams.log" 2>&1
  await members_began 4
  await jobs_are pending 12
  git teams cancel >"$folder/teams.log" 2>&1 || fail "cancel $way a shared disk"
  await jobs_are pending,running,completing 0
  await no_member_runs
  git teams clean --force >"$folder/teams.log" 2>&1
  echo "ok: cancelling 4 running and 12 queued members $way a shared disk leaves no job"
done
