#!/bin/bash
# Drives the HTML picture in headless Chromium, with real mouse, key and touch events.
# Packages: chromium
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fixtures=$here/../../fixtures
name='</script></text><script>document.title="ran"</script><!--'
topofile annotate "$fixtures/nvlink-node.xml" --name "gpu:5=$name" -o "$scratch/node.xml"
topofile render "$scratch/node.xml" --against "$scratch/node.xml" --check -o "$scratch/node.html"

sed -E '/ address="0000:33:00.0"/ { s/ (slot|serial)="[^"]*"//g; s/<pci/& slot="Riser 7" serial="SN-4711"/; }' \
    "$fixtures/gpu-node-faulty.xml" >"$scratch/faulty.xml"
topofile render "$scratch/faulty.xml" --against "$fixtures/gpu-node.xml" --place 8 -o "$scratch/faulty.html"
topofile render "$scratch/faulty.xml" --against "$fixtures/gpu-node.xml" --place 8 --check --view block \
    -o "$scratch/block.html"

for theme in dark light; do
    echo "<div id=$theme>"
    topofile render "$fixtures/gpu-node.xml" --format svg --theme "$theme"
    echo "</div>"
done >"$scratch/two.html"

python3 -B "$here/lib/use_html_picture.py" "$scratch" "$name"
