#!/usr/bin/env bash
# Installs a finished build in a temporary folder, unpacks its .tar.gz and .deb there, and tries all three.
#
#   scripts/check-packages.sh BUILD_FOLDER
set -euo pipefail

build=$(realpath -e "${1:?Usage: scripts/check-packages.sh BUILD_FOLDER}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "check-packages.sh: $*" >&2
    exit 1
}

# check_man_page PREFIX: it formats without a warning, and has an entry for each option of each command.
check_man_page() {
    local page command option
    page=$(groff -man -ww -Tascii -P-cbou "$1/share/man/man1/rochpcg.1" 2>warnings)
    [[ ! -s warnings ]] || fail "the man page has warnings: $(<warnings)"
    for command in '' $("$1/bin/rochpcg" --help | sed -n 's/^  rochpcg \([a-z]\+\).*/\1/p'); do
        for option in $("$1/bin/rochpcg" ${command:+"$command"} --help | awk '/^  --help/ { exit } /^  --/ { print $1 }'); do
            [[ $page == *$'\n'"       $option"* ]] || fail "the man page lacks $command $option"
        done
    done
}

# check_links PREFIX: each link of the manual leads to a file that is installed, and to a heading that it has.
check_links() {
    local page link target headings
    for page in "$1"/share/doc/rochpcg/{README.md,docs/*.md}; do
        while read -r link; do
            target=$page
            [[ $link == '#'* ]] || target=$(dirname "$page")/${link%#*}
            [[ -f $target ]] || fail "$page links to $link, which is not there"
            [[ $link == *'#'* ]] || continue
            headings=$(sed -n '/^#\+ /{s///; s/[^[:alnum:] _-]//g; y/ /-/; p}' "$target")
            grep -qixF -- "${link#*#}" <<<"$headings" || fail "$page links to $link, which is no heading"
        done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")
    done
}

# check_tree PREFIX
check_tree() {
    local file
    for file in bin/hpcg.dat share/man/man1/rochpcg.1 share/doc/rochpcg/{LICENSE,docs/running.md,examples/slurm-amd.sh}; do
        [[ -s $1/$file ]] || fail "$1 lacks $file"
    done
    ! readelf --dynamic "$1/bin/rochpcg" | grep -F "$build" || fail "$1 needs the build folder"
    OMP_NUM_THREADS=1 "$1/bin/rochpcg" 16 16 16 0 --backend=cpu >output || fail "$1 does not run: $(<output)"
    grep --with-filename --label="$1" '^Verdict: VALID' <output || fail "$1 gives no valid result"
}

cmake --install "$build" --prefix installed >/dev/null
cpack --config "$build/CPackConfig.cmake" -B packages >log || fail "cpack failed: $(<log)"
mkdir tar
tar --extract --file packages/*.tar.gz --directory tar --strip-components=1
dpkg-deb --extract packages/*.deb deb
for prefix in installed tar deb/opt/rochpcg; do
    check_tree $prefix
done
check_man_page installed
check_links installed
echo "The .deb depends on $(dpkg-deb --field packages/*.deb Depends)"
