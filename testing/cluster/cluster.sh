#!/usr/bin/env bash
# Runs shell commands on a cluster made for them: hosts n0, n1, ... on one switch, with Open MPI over TCP.
#
#   testing/cluster/cluster.sh HOSTS COMMANDS
#   testing/cluster/cluster.sh 4 'cut_off n2; launch 1 build/bin/rochpcg check --stall-limit=5'
#
# The commands run in the current folder, on a login node, and may use the functions of commands.sh. Each host has its
# own network stack, name, processes and /dev/shm. All share this machine's processors, memory and files.
# Everything lies in nameless namespaces with no route out, so any number of clusters can run at once, and the kernel
# removes a cluster with all its processes when this script ends, however it ends.
#
# The exit code is that of the commands, or 77 if there can be no cluster here. It takes root, iproute2, nftables and
# Open MPI 4, whose launcher is $MPIEXEC or mpirun.
set -euo pipefail
export PATH=$PATH:/usr/sbin:/sbin MPIEXEC=${MPIEXEC:-mpirun}
here=$(dirname "$(realpath "$0")")
apart=(unshare --net --uts --mount --pid --fork --kill-child --mount-proc)

skip() {
    echo "SKIPPED the test cluster: $1" >&2
    exit 77
}

if [[ ${1-} != --inside ]]; then
    (($# == 2)) || { echo "usage: $0 HOSTS COMMANDS" >&2 && exit 2; }
    hash ip tc nft || skip "it needs iproute2 and nftables"
    [[ $("$MPIEXEC" --version) == *'(Open'*') 4.'* ]] || skip "it needs Open MPI 4"
    "${apart[@]}" ip link add switch type bridge || skip "it needs the privilege to make namespaces"
    exec setpriv --pdeathsig KILL "${apart[@]}" "$BASH" "$0" --inside "$@"
fi

# shellcheck source=testing/cluster/commands.sh
source "$here/commands.sh"
export CLUSTER_HOSTS=$2
trap 'exit 143' TERM INT HUP # The first process of a namespace gets only the signals that it handles.

mount -t tmpfs none /dev/shm
echo "127.0.0.1 localhost"$'\n'"$SUBNET.254 login" >/dev/shm/hosts
for host in $(hosts); do
    echo "$(address_of "$host") $host" >>/dev/shm/hosts
done
mount --bind /dev/shm/hosts /etc/hosts
hostname login
ip -batch - <<END
link set lo up
link add switch type bridge
address add $SUBNET.254/24 dev switch
link set switch up
END

for host in $(hosts); do
    read -r _ < <(
        echo $BASHPID >"/dev/shm/$host.pid"
        exec "${apart[@]}" sh -c "hostname $host && mount -t tmpfs none /dev/shm && echo up && exec sleep infinity"
    )
    ip link add "$host" type veth peer name eth0 netns "$(<"/dev/shm/$host.pid")"
    ip link set "$host" master switch up
    on "$host" ip -batch - <<END
link set lo up
address add $(address_of "$host")/24 dev eth0
link set eth0 up
END
done

# What Open MPI takes for ssh.
printf '#!/bin/bash\nsource %q\non "$%d" sh -c "$%s"\n' "$here/commands.sh" 1 '{*:2}' >/dev/shm/remote-shell
export OMPI_MCA_plm_rsh_agent="bash /dev/shm/remote-shell"

set +euo pipefail
eval "$3" &
wait $!
