#!/usr/bin/env bash
# drizzle-kit, TypeORM and Sequelize change and drop their tables, and leave the histories whole.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/lib/server.sh
source "$here/../../scripts/lib/server.sh"

if ! command -v npm >/dev/null || (($(node -p 'parseInt(process.versions.node)') < 20)); then
  echo "skipped: needs npm, and Node.js 20 or later"
  exit 77
fi

packages=$ZIPPER_ROOT/build/node
if ! cmp -s "$here/node/package.json" "$packages/installed.json"; then
  mkdir -p "$packages"
  cp "$here/node/package.json" "$packages"
  quietly npm install --prefix "$packages" --ignore-scripts --no-audit --no-fund
  cp "$here/node/package.json" "$packages/installed.json"
fi

server_create orm
server_start orm
server_use orm
cd "$(mktemp -d -p "$SERVER_TMP")"
ln -s "$packages/node_modules" .
cp "$here"/node/*.js .
node --test --test-concurrency=1 ./*.test.js
