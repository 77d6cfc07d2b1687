#!/bin/bash
# Drives the HTML picture in headless Chromium, with real mouse and key events.
# Packages: chromium
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

name='</script></text><script>document.title="ran"</script><!--'
topofile annotate "$here/../../fixtures/nvlink-node.xml" --name "gpu:5=$name" -o "$scratch/node.xml"
topofile render "$scratch/node.xml" -o "$scratch/node.html"
python3 "$here/lib/use_html_picture.py" "$scratch" "$name"
