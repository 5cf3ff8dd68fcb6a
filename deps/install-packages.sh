#!/usr/bin/env bash
# Installs those system packages of the named groups in packages.txt that are missing.
#
#   deps/install-packages.sh GROUP...
#
# Without a known package manager, or without the right to use it, lists what to install and exits with 4.
set -euo pipefail

readonly CANNOT_INSTALL=4
groups=" $* "

manager=
for candidate in apt-get dnf zypper; do
    if command -v "$candidate" >/dev/null; then
        manager=$candidate
        break
    fi
done

is_installed() {
    if [[ $manager == apt-get ]]; then
        [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
    else
        rpm --query --whatprovides "$1" >/dev/null
    fi
}

declare -A names
missing=() purposes=()
while IFS='|' read -r group command purpose 'names[apt-get]' 'names[dnf]' 'names[zypper]'; do
    [[ $groups == *" ${group// /} "* ]] || continue
    ! command -v "${command// /}" >/dev/null || continue
    read -r purpose <<<"$purpose"
    purposes+=("$purpose")
    [[ $manager ]] || continue
    for package in ${names[$manager]}; do
        is_installed "$package" || missing+=("$package")
    done
done <"$(dirname "$0")/packages.txt"

if [[ -z $manager ]]; then
    echo "Found none of apt-get, dnf and zypper. Please see that these are installed:" >&2
    printf '  %s\n' "${purposes[@]}" >&2
    exit $CANNOT_INSTALL
fi
((${#missing[@]})) || exit 0

as_root=()
if ((EUID != 0)); then
    if ! sudo true; then
        echo "Cannot become root. Please have these installed: ${missing[*]}" >&2
        exit $CANNOT_INSTALL
    fi
    as_root=(sudo)
fi

echo "Installing ${missing[*]}"
case $manager in
apt-get)
    # One unreachable source fails the update, though the packages may come from another.
    "${as_root[@]}" apt-get -q update || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -q -y -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}"
    ;;
dnf) "${as_root[@]}" dnf -y install "${missing[@]}" ;;
zypper) "${as_root[@]}" zypper --non-interactive install "${missing[@]}" ;;
esac
