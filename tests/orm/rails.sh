#!/usr/bin/env bash
# ActiveRecord gives what its how-to shows, and Rails' tasks leave a history right, or a listed gap.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/lib/server.sh
source "$here/../../scripts/lib/server.sh"
# shellcheck source=scripts/lib/packages.sh
source "$here/../../scripts/lib/packages.sh"

need_packages ruby-activerecord ruby-pg
ruby -e 'require "active_record"' 2>/dev/null || exit 77
server_create orm
server_start orm
server_use orm
cd "$(mktemp -d -p "$SERVER_TMP")"
ruby -r "$here/run_page.rb" "$here/rails_tasks.rb" "$ZIPPER_ROOT/docs/howto/rails.md"
