# shellcheck shell=bash
# What the commands given to cluster.sh can do to its hosts.

SUBNET=10.77.0

hosts() {
    seq -f 'n%g' 0 $((CLUSTER_HOSTS - 1))
}

# address_of HOST
address_of() {
    echo "$SUBNET.$((${1#n} + 1))"
}

# processor_of HOST: for taskset. Each host gets another, as far as there are any.
processor_of() {
    local usable=() cpu
    for ((cpu = 0; cpu < $(nproc --all); cpu++)); do
        ! taskset -c "$cpu" true 2>/dev/null || usable+=("$cpu")
    done
    echo "${usable[${1#n} % ${#usable[@]}]}"
}

# on HOST COMMAND...
on() {
    local first
    first=$(<"/dev/shm/$1.pid")
    nsenter --target "$first" --net --uts --mount --pid="/proc/$first/ns/pid_for_children" env --chdir="$PWD" "${@:2}"
}

# launch RANKS_PER_HOST [MPIRUN_OPTION...] PROGRAM [ARGUMENT...]
# The ranks fill n0 first, and inherit the environment. As by default, they get a second between SIGTERM and SIGKILL.
launch() {
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=${OMP_NUM_THREADS:-1} \
        "$MPIEXEC" --host "$(hosts | sed "s/\$/:$1/" | paste -sd,)" -n $(($1 * CLUSTER_HOSTS)) --bind-to none \
        --mca plm_rsh_no_tree_spawn 1 --mca routed direct --mca rtc ^hwloc --mca orte_tmpdir_base /dev/shm \
        --mca pml ob1 --mca btl tcp,vader,self --mca mpi_yield_when_idle 1 --mca odls_base_sigkill_timeout 1 \
        --mca btl_tcp_if_include $SUBNET.0/24 --mca oob_tcp_if_include $SUBNET.0/24 "${@:2}"
}

# cut_link HOST OTHER...: drops every packet between the first and each other.
cut_link() {
    local others
    others=$(for other in "${@:2}"; do address_of "$other"; done | paste -sd,)
    on "$1" nft "table ip cut {
        chain arriving { type filter hook input priority 0; ip saddr { $others } drop; }
        chain leaving { type filter hook postrouting priority 0; ip daddr { $others } drop; }
    }"
}

# cut_off HOST: from all other hosts. The launcher still reaches it, as over a management network.
cut_off() {
    # shellcheck disable=SC2046
    cut_link "$1" $(hosts | grep -vx "$1")
}

# throttle HOST RATE: in both directions, with a rate such as 100mbit.
throttle() {
    local bucket=(root tbf rate "$2" burst 128kb latency 50ms)
    tc qdisc replace dev "$1" "${bucket[@]}" && on "$1" tc qdisc replace dev eth0 "${bucket[@]}"
}

# sent_bytes HOST: all that it has sent so far, with the packets' headers.
sent_bytes() {
    on "$1" cat /proc/net/dev | awk '$1 == "eth0:" { print $10 }'
}

# signal_rank SIGNAL RANK
signal_rank() {
    local found
    found=$(grep -lsxz "OMPI_COMM_WORLD_RANK=$2" /proc/[0-9]*/environ | cut -d/ -f3)
    # shellcheck disable=SC2086
    kill -s "$1" $found
}

# await_text FILE TEXT: returns once the file holds the text.
await_text() {
    until grep -qsF -- "$2" "$1"; do
        sleep 0.05
    done
}
