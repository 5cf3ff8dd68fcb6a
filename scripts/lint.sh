#!/usr/bin/env bash
# Runs clang-format, clang-tidy, shellcheck, tsc, flake8 and mypy on the files named, or on all.
#
#   scripts/lint.sh [-p BUILD_FOLDER] [FILE...]
#
# clang-tidy reads the compile commands of a folder configured with -DBUILD_TEST=ON -DHPCG_GPU=emulated, where
# kernels are plain C++. Without -p, build/lint is configured. A header is checked with the files that use it.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
build=
if [[ ${1-} == -p ]]; then
    build=$(realpath "${2:?-p needs a build folder}")
    shift 2
fi
files=()
for file in "$@"; do
    files+=("$(realpath -e --relative-to="$root" "$file")")
done
cd "$root"
if ((${#files[@]} == 0)); then
    listing=$(git ls-files --cached --others --exclude-standard)
    mapfile -t files <<<"$listing"
fi

code=() units=() scripts=() python=() has_page_script=
for file in "${files[@]}"; do
    [[ -f $file ]] || continue
    case $file in
    benchmarks/mkl_iteration.c)
        code+=("$file")
        if [[ ${MKLROOT-} ]]; then units+=("$file"); else echo "SKIPPED clang-tidy on $file: MKLROOT is not set"; fi
        ;;
    *.c | *.cpp | *.hip) code+=("$file") units+=("$file") ;;
    *.h | *.hpp) code+=("$file") ;;
    *.sh | .ci/run) scripts+=("$file") ;;
    *.py) python+=("$file") ;;
    src/render/page/*.js) has_page_script=yes ;;
    esac
done

tidy() {
    if [[ -z $build ]]; then
        build=$root/build/lint
        cmake -B "$build" -DBUILD_TEST=ON -DHPCG_GPU=emulated -DHPCG_MKL_DIR="${MKLROOT-}" >/dev/null || return
    fi
    cmake --build "$build" --target page_parts >/dev/null || return # a generated header
    # A file that is compiled in several forms is checked in the first. Clang cannot read gcc's precompiled headers.
    mkdir -p "$build/tidy"
    jq 'unique_by(.file) | map(.command |= sub("-Winvalid-pch -include [^ ]*"; ""))' \
        "$build/compile_commands.json" >"$build/tidy/compile_commands.json" || return
    local unit
    for unit in "$@"; do
        if [[ $unit == testing/telemetry/stand_in_* ]] && ! grep -q "$unit" "$build/compile_commands.json"; then
            echo "SKIPPED clang-tidy on $unit: the vendor's header is missing" >&2
        else
            printf '%s\0' "$unit"
        fi
    done | xargs -0 -r -n 1 -P "$(nproc)" clang-tidy --quiet -p "$build/tidy" \
        --extra-arg=-Wno-unknown-warning-option --extra-arg=-fno-caret-diagnostics \
        --extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=75000} # a third of the default, which loops use up
}

status=0
((${#code[@]} == 0)) || clang-format --dry-run --Werror "${code[@]}" || status=1
((${#scripts[@]} == 0)) || shellcheck --external-sources "${scripts[@]}" || status=1
# Spack's recipes take their names from `import *`, and neither Spack nor ReFrame need be installed.
((${#python[@]} == 0)) || flake8 --max-line-length=120 --per-file-ignores=package.py:F403,F405 "${python[@]}" || status=1
((${#python[@]} == 0)) || mypy --disallow-untyped-defs --ignore-missing-imports --disable-error-code=name-defined \
    --no-error-summary --cache-dir=/dev/null "${python[@]}" || status=1
# The page's scripts share one scope, so their JSDoc types are checked together.
[[ -z $has_page_script ]] || tsc --allowJs --checkJs --noEmit --strict --noUnusedLocals --noUnusedParameters \
    --noImplicitReturns --allowUnreachableCode false --target es2020 --skipLibCheck src/render/page/*.js || status=1
((${#units[@]} == 0)) || tidy "${units[@]}" || status=1
exit $status
