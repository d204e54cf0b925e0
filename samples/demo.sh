#!/usr/bin/env bash
# Installs what is missing, builds build/rigpipe, and develops the sample rig into build/demo.
set -euo pipefail
cd "$(dirname "$0")/.."

tests/setup.sh build
tests/build.sh build

rigpipe=$PWD/build/rigpipe
demo=$PWD/build/demo
pipeline='dark cal/{cam}-dark.tif | flat cal/{cam}-flat.tif | wb 1.9,1,1.4 | demosaic | gamma srgb'
rm -rf "$demo"
cd samples

printf '\nThe frames as the sensors gave them:\n'
"$rigpipe" run shots --bits 12 --depth 8 -o "$demo/before"

printf '\nThe same frames through %s:\n' "'$pipeline'"
"$rigpipe" run shots --bayer rggb --bits 12 --depth 8 -o "$demo/after" -p "$pipeline"

cd "$demo"
printf '\nOne frame both ways, as in the README:\n'
"$rigpipe" run raw=before/wide/0001.png done=after/wide/0001.png -p grid --quality 75 -o before-after.jpg

{
    echo '<!doctype html><meta charset="utf-8"><title>rigpipe: before and after</title>'
    echo '<body style="background: #222; color: #eee; font-family: sans-serif">'
    echo "<h1>Before and after</h1><p><code>$pipeline</code></p>"
    for picture in after/*/*.png; do
        frame=${picture#after/}
        echo "<h2>$frame</h2><img src=\"before/$frame\" alt=\"raw\"> <img src=\"$picture\" alt=\"developed\">"
    done
} >index.html

printf '\nBefore:       %s\nAfter:        %s\nSide by side: %s\n' "$demo/before" "$demo/after" "$demo/index.html"
