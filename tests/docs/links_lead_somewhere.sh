#!/usr/bin/env bash
# Each link within the manual leads to a file and a heading that exist, and the README lists every page.
set -euo pipefail
# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/../../scripts/lib/common.sh"

cd "$ZIPPER_ROOT"
problems=()

# As GitHub derives them from the headings.
anchors() {
  awk '/^```/ { code = !code } !code && sub(/^#+ +/, "") { print tolower($0) }' "$1" | tr ' ' - | tr -cd '[:alnum:]_\n-'
}

while IFS=: read -r page link; do
  file=${link%%#*}
  if [[ -n $file ]]; then file=$(dirname "$page")/$file; else file=$page; fi
  if [[ ! -e $file ]]; then
    problems+=("$page links to $link, but there is no such file")
  elif [[ $link == *#* ]] && ! grep -qxF -e "${link#*#}" <<<"$(anchors "$file")"; then
    problems+=("$page links to $link, but there is no such heading")
  fi
done < <(grep -roP --include='*.md' '\]\((?!https?:)\K[^) ]+(?=\))' README.md CHANGELOG.md docs)

while read -r page; do
  grep -qF "]($page)" README.md || problems+=("README.md does not link to $page")
done < <(find docs -name '*.md')

((${#problems[@]} == 0)) || die "$(printf '\n%s' "${problems[@]}")"
