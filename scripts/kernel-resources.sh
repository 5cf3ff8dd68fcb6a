#!/usr/bin/env bash
# Compiles the hot GPU kernels and prints what each uses. Fails if one spills registers or uses scratch memory,
# or if a sweep or a product lacks the acquire, the release, or the streaming or 16-byte accesses that it is meant to have.
#
#   scripts/kernel-resources.sh [--build=FOLDER] [TARGET...]        default: gfx90a gfx1030 sm_90
#
# The commands are those of a release build, or of the HIP build that is configured in FOLDER. The assembly and the
# compilers' reports stay in build/kernel-resources. A target whose toolchain is absent gets a line with SKIPPED.
set -euo pipefail
cd "$(dirname "$0")/.."

hot_files=(sparse.hip symgs.hip vector.hip bandwidth.hip)
row_format='%-9s %-22s %9s %8s %7s %6s %6s  %-42s %s\n'

# Prints "name registers scratch_bytes spills waves loads" for each kernel in AMD's assembly. Loads are the most
# that one thread has in flight, on a straight reading of the code.
amd_kernels() {
    awk '
        /^_Z[^ ]*:/ { name = $1; sub(/:$/, "", name); flying = 0 }
        /^\t(global|flat)_load/ { if (++flying > loads[name]) loads[name] = flying }
        match($0, /vmcnt\([0-9]+/) { left = substr($0, RSTART + 6, RLENGTH - 6) + 0; if (left < flying) flying = left }
        /^; Occupancy:/ { waves[name] = $3 }
        /^ +\.name:/ { name = $2 }
        /^ +\.private_segment_fixed_size:/ { scratch = $2 }
        /^ +\.sgpr_spill_count:/ { spills = $2 }
        /^ +\.vgpr_count:/ { registers = $2 }
        /^ +\.vgpr_spill_count:/ { print name, registers, scratch, spills + $2, waves[name], loads[name] + 0 }' "$1"
}

# The same from the report of ptxas. A scheduler has 512 registers for each lane, given out in eights.
nvidia_kernels() {
    awk '
        /Function properties for/ { name = $NF }
        /bytes stack frame/ { scratch = $1; spills = ($5 + $9) / 4 }
        /Used [0-9]+ registers/ {
            waves = int(64 / int(($5 + 7) / 8))
            print name, $5, scratch, spills, (waves < 16 ? waves : 16), "-"
        }' "$1"
}

# Prints "name accesses" for each kernel in AMD's assembly or NVIDIA's PTX. On AMD an acquire empties a cache after
# its load, and a release waits for earlier stores just before its atomic, as every wave did before the barrier.
# Where each chiplet has a cache, a release must first write that back, and some compilers leave out the wait for it.
memory_accesses() {
    awk '
        /\.amdgcn_target .*gfx9[45]/ { has_chiplets = 1 }
        /buffer_wbl2/ { written_back = 1 }
        /^_Z[^ ]*:/ || /\.entry / { match($0, /_Z[A-Za-z0-9_]*/); name = substr($0, RSTART, RLENGTH); names[name] }
        /ld\.acquire\.gpu/ || /buffer_(wbinvl1|gl1_inv|inv sc1)/ { has[name, "acquire"] }
        /(atom|red)\..*release\.gpu/ { has[name, "release"] }
        /global_atomic_add / && waited && !unfinished && (written_back || !has_chiplets) { has[name, "release"] }
        /ld\.global\.cs\.f64/ || /global_load_dwordx2 .* (slc|nt)/ { has[name, "stream-in"] }
        /ld\.global\.cs\.v2\.f64/ || /global_load_dwordx4 .* (slc|nt)/ { has[name, "pairs"] }
        /st\.global\.cs\.f64/ || /global_store_dwordx2 .* (slc|nt)/ { has[name, "stream-out"] }
        /ld\.global\.nc\.f64/ { has[name, "read-only"] }
        /s_waitcnt vmcnt\(0\)/ { waited = 1; storing = 0 }
        /global_store/ { storing = 1 }
        /s_barrier/ { unfinished = storing }
        /s_barrier|buffer_gl0_inv|buffer_wbl2|global_|s_endpgm/ { waited = 0 }
        /s_barrier|global_|s_endpgm/ { written_back = 0 }
        END {
            count = split("acquire release stream-in pairs stream-out read-only", kinds)
            for (name in names) {
                list = ""
                for (i = 1; i <= count; i++)
                    if ((name, kinds[i]) in has) list = list "," kinds[i]
                print name, (list ? substr(list, 2) : "-")
            }
        }' "$1"
}

# What a sweep's kernel must have, and no more. The first three row updates store t. The read-only cache would not
# see the x of other blocks.
meant_accesses() {
    [[ $1 != symgs_flags* ]] || printf acquire,release,
    printf stream-in,pairs
    [[ $1 != *'<'[012]'>' ]] || printf ,stream-out
}

# kernels_of TARGET BUILD_FOLDER OUTPUT_FOLDER FILE
kernels_of() {
    local command output=$PWD/$3/${4%.hip}
    command=$(jq -er --arg file "/kernels/$4" 'first(.[] | select(.file | endswith($file))) |
        "cd \(.directory | @sh) && \(.command | gsub(" (-o |--offload-arch=)[^ ]+"; ""))"' "$2/compile_commands.json")
    if [[ $1 == gfx* ]]; then
        sh -c "${command/ -c / -S } --offload-arch=$1 --cuda-device-only -o \"\$0\"" "$output.s"
        amd_kernels "$output.s" >"$output.kernels"
    else
        sh -c "$command -Xptxas -v --keep --keep-dir \"\${0%/*}\" -o \"\$0\"" "$output.o" 2>"$output.txt" ||
            { cat "$output.txt" >&2 && return 1; }
        mv "$output.ptx" "$output.s"
        nvidia_kernels "$output.txt" >"$output.kernels"
    fi
    join <(sort "$output.kernels") <(memory_accesses "$output.s" | sort)
}

# report TARGET FILE, from the lines of kernels_of. Sets status.
report() {
    local symbol registers scratch spills waves loads accesses name verdict count=0
    while read -r symbol registers scratch spills waves loads accesses && [[ $symbol ]]; do
        name=$(c++filt --no-params "$symbol") verdict=
        name=${name/(row_update)/}
        ((scratch == 0 && spills == 0)) || verdict=FAILED status=1
        [[ $name != symgs_* || $accesses == "$(meant_accesses "$name")" ]] ||
            verdict="FAILED: should be $(meant_accesses "$name")" status=1
        [[ ! $name =~ ^(spmv|spmv_dot|upper_spmv|coarse_residual)$ || $accesses == *pairs* ]] ||
            verdict="FAILED: should have pairs" status=1
        # shellcheck disable=SC2059
        printf "$row_format" "$1" "$name" "$registers" "$scratch" "$spills" "$waves" "$loads" "$accesses" "$verdict"
        count=$((count + 1))
    done
    ((count > 0)) || { echo "$1: FAILED: the compiler's output for $2 names no kernel" && status=1; }
}

check_target() {
    local platform=cuda output=build/kernel-resources/$1${configured:+-${configured##*/}} file kernels
    [[ $1 != gfx* ]] || platform=hip
    mkdir -p "$output"
    if [[ -z $configured ]] && ! cmake -B "$output" -DHPCG_GPU=$platform -DGPU_TARGETS="$1" -DHPCG_MPI=OFF \
        -DHPCG_OPENMP=OFF >"$output/cmake.txt" 2>&1; then
        if grep -qE '(HIP|nvcc) was not found' "$output/cmake.txt"; then
            echo "SKIPPED $1: there is no $platform compiler"
            return
        fi
        cat "$output/cmake.txt" >&2
        exit 1
    fi
    for file in "${hot_files[@]}"; do
        kernels=$(kernels_of "$1" "${configured:-$output}" "$output" "$file")
        report "$1" "$file" <<<"$kernels"
    done
}

configured=
if [[ ${1-} == --build=* ]]; then
    configured=$(cd "$OLDPWD" && realpath -e "${1#*=}")
    shift
fi
(($#)) || set -- gfx90a gfx1030 sm_90
for target in "$@"; do
    if [[ ! $target =~ ^(gfx|sm_)[0-9a-z]+$ ]]; then
        echo "kernel-resources.sh: '$target' is no target like gfx90a or sm_90" >&2
        exit 2
    fi
done

export LC_ALL=C
shopt -s inherit_errexit
status=0
# shellcheck disable=SC2059
printf "$row_format" target kernel registers scratch spills waves loads accesses ''
for target in "$@"; do
    check_target "$target"
done
echo "Registers and scratch bytes are per thread. Waves are those that fit a SIMD unit or warp scheduler."
echo "Loads are the most from memory that a thread has in flight."
exit $status
