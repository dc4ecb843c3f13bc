#!/usr/bin/env bash
# Rebuild the viewer's copy of three.js, with only the classes that its scripts name. Needs npm.
set -euo pipefail
THREE=0.188.0
viewer="$(cd "$(dirname "$0")/../shapecorr/visualization/viewer" && pwd)"
work="$(mktemp -d)"
trap 'rm -r "$work"' EXIT
cd "$work"

npm install --silent --prefix . "three@$THREE" esbuild@0.28.2
classes="$(grep -ohP --exclude=three.min.js 'THREE\.\K\w+' "$viewer"/*.js | sort -u | paste -sd,)"
echo "export { $classes } from 'three';" >entry.js
npx esbuild entry.js --bundle --minify --global-name=THREE --legal-comments=none \
    --banner:js="/* three.js $THREE, MIT licence: see three.LICENSE. */" --outfile="$viewer/three.min.js"
cp node_modules/three/LICENSE "$viewer/three.LICENSE"
