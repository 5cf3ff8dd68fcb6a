#!/usr/bin/env bash
# Checks that includes point one way: a folder uses itself and the layers below it.
#
#   scripts/check-includes.sh [SOURCE_FOLDER]
set -euo pipefail

layers='cli check job render probes profile judge results solver backend problem supervisor comm machine trace base'

cd "${1:-$(dirname "$0")/../src}"
grep --recursive --line-number --extended-regexp '^\s*#\s*include\s*"[^"]*/' -- */ |
    awk -F '"' -v layers="$layers" '
        BEGIN {
            for (level = split(layers, layer, " "); level > 0; level--)
                depth[layer[level]] = level
        }
        {
            from = $1; sub("/.*", "", from)
            to = $2; sub("/.*", "", to)
            if (!(from in depth))
                complaint = from " is in no layer"
            else if (to == ".." || (to in depth && depth[to] < depth[from]))
                complaint = from " may not use " to
            else
                next
            print $0 ": " complaint
            failed = 1
        }
        END { exit failed }'
