#!/usr/bin/env bash
# Writes the man page, from rigpipe.1.in and the program's own help: man.sh OUTPUT [EMULATOR...] PROGRAM
set -euo pipefail
export LC_ALL=C
here=$(dirname "$0")
output=$1
shift
date=$(date --utc --date "@${SOURCE_DATE_EPOCH:-$(date +%s)}" +%F)

commands=$("$@" --help | sed -n '/^For example/,$d; s/^  \([a-z]*\) .*/\1/p')
stages=$("$@" stages | sed -n '/^$/,$d; s/^\([a-z][^ ]*\).*/\1/p')
{
    "$@" --version
    for command in $commands; do
        "$@" "$command" --help
    done
    echo STAGES
    # shellcheck disable=SC2086 # one argument for each name
    "$@" stages $stages
} | awk -f "$here/man.awk" -v date="$date" -v template="$here/rigpipe.1.in" >"$output.part"
mv "$output.part" "$output"
