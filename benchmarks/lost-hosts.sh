#!/usr/bin/env bash
# Brings each fault on each host in each step of a check, on the test cluster (3 hosts of 2 ranks), and checks the
# list of bad hosts, the files and the time to the end. It exits with 1 if a case fails. It needs root and jq,
# and an otherwise idle machine, since other work rightly fails a host.
#
#   benchmarks/lost-hosts.sh ROCHPCG [FAULT:RANK:STEP...]
#
# The faults are cut (the rank's host from all others), link (from the next host only), STOP and KILL. The steps are
# launch, devices, jobs, links and noise. All cases take about half an hour. With KEEP=FOLDER their files are kept.
set -euo pipefail

program=$(realpath "${1:?usage: benchmarks/lost-hosts.sh ROCHPCG [FAULT:RANK:STEP...]}")
cluster=$(realpath "$(dirname "$0")/../testing/cluster/cluster.sh")
shift
(($#)) || set -- {cut,link}:{0,2,4}:launch {{cut,link}:{0,2,4},{STOP,KILL}:{0,1,2,5}}:{devices,jobs,links,noise}
folder=${KEEP:-$(mktemp -d)}
trap '[[ ${KEEP-} ]] || rm -rf "$folder"' EXIT

seconds=12 stall_limit=4
most_seconds=$((seconds + 2 * stall_limit + 30)) # as the manual says
declare -A titles=([devices]='Every device by itself' [jobs]='Every node as one job' [links]='Links between nodes' [noise]=Noise)

# All hosts share this machine's cores. Each gets one, so that the check knows that its ranks take turns.
# shellcheck disable=SC2016
pinned='export $(for host in $(hosts); do echo "CPU_$host=$(processor_of "$host")"; done)
    launch 2 bash -c '\''cpu=CPU_$HOSTNAME; exec taskset -c "${!cpu}" "$@"'\'' -'

status=0
for case; do
    IFS=: read -r fault rank step <<<"$case"
    host=n$((rank / 2)) next=n$(((rank / 2 + 1) % 3))
    case $fault in
    cut) strike="cut_off $host" expected=$host ;;
    link) strike="cut_link $host $next" expected=$(printf '%s\n' "$host" "$next" | sort | paste -sd,) ;;
    *) strike="signal_rank $fault $rank" expected=$host ;;
    esac
    [[ $step == launch ]] || strike="(await_text out \" s  ${titles[$step]}\"; $strike) & true"
    mkdir -p "$folder/$case" && cd "$folder/$case"
    started=$SECONDS exit_code=0
    timeout -s KILL 120 "$cluster" 3 "$strike; $pinned '$program' check --backend=cpu --nx=16 --time=$seconds \
        --stall-limit=$stall_limit --bad-hosts=bad --prometheus=gauges --out=results >out 2>err" || exit_code=$?
    ((exit_code != 77)) || exit 77
    took=$((SECONDS - started)) outcome=passed
    named=$(tr , '\n' <bad | sort | paste -sd,) || named='no file'
    failed=$(jq -r '[.nodes[] | select(.verdict == "failed").host] | sort | join(",")' results/*.json) || true
    [[ $named == "$expected" && $failed == "$expected" && -s gauges ]] &&
        compgen -G 'results/*.html' >/dev/null && ((exit_code != 0 && took <= most_seconds)) || outcome=FAILED status=1
    printf '%-16s %s  exit code %3d after %3d s, bad hosts: %s\n' "$case" $outcome $exit_code $took "$named"
done
exit $status
