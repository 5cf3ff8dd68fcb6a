#!/usr/bin/env bash
# Unpacks Debian's newest headers of HIP, rocPRIM, RCCL and AMD SMI, and the device libraries for clang 22, into a
# folder. They come from the suites sid and experimental of the mirror that apt already uses. The package lists are
# private, so nothing on the system changes.
#
#   deps/fetch-rocm-headers.sh FOLDER
#
# Exits with 4 on a system that is not Debian.
set -euo pipefail

packages=(libamdhip64-7 libamdhip64-dev librocprim-dev librccl-dev rocm-device-libs-22 libamd-smi-dev)
folder=${1:?Give a folder to unpack into}
keyring=/usr/share/keyrings/debian-archive-keyring.gpg

# shellcheck disable=SC1091
source /etc/os-release
if [[ $ID != debian ]]; then
    echo "ROCm's newest headers can be fetched only on Debian" >&2
    exit 4
fi
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $VERSION_CODENAME" | sed -n 1p)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists,archives}/partial "$folder"
for suite in sid experimental; do
    echo "deb [signed-by=$keyring] $mirror $suite main"
done >"$work/sources.list"
apt=(apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- -o Dir::Cache="$work"
    -o Dir::State::Lists="$work/lists" -o Acquire::Languages=none -o Acquire::Retries=3 -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" --error-on=any update
(cd "$work" && "${apt[@]}" --target-release experimental download "${packages[@]}")
for package in "$work"/*.deb; do
    dpkg --extract "$package" "$folder"
    dpkg-deb --show "$package"
done
