#!/bin/bash
# Starts a Slurm of one node in the working directory, runs its arguments as a command, and stops the daemons.
# Run it as root under "unshare -n", since they listen on every address.
set -euo pipefail

ip link set lo up
ip address add 127.0.0.2/8 dev lo # Slurm resolves no address while there is only one
host=$(hostname -s)
dir=$PWD/slurm
socket=$TMPDIR/munge
mkdir -p "$dir/state" "$dir/spool"
head -c 1024 /dev/urandom >"$dir/munge.key"
chmod 600 "$dir/munge.key"

export SLURM_CONF=$dir/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$socket
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=$host NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=$host Default=YES State=UP
CONF

daemons=()
trap 'kill "${daemons[@]}"; wait' EXIT
munged -F -f --key-file="$dir/munge.key" --socket="$socket" --pid-file="$dir/munge.pid" --seed-file="$dir/munge.seed" &>"$dir/munged.log" &
daemons+=($!)
timeout 60 bash -c 'until [ -S "$0" ]; do sleep 0.1; done' "$socket"
slurmctld -D &>"$dir/slurmctld.log" &
daemons+=($!)
slurmd -D &>"$dir/slurmd.log" &
daemons+=($!)
timeout 120 bash -c 'until sinfo -h -o %t 2>/dev/null | grep -qx idle; do sleep 0.2; done' || {
  cat "$dir"/*.log
  exit 1
}
timeout 600 "$@"
