#!/usr/bin/env bash
# Fetches the branch $BASE, and the history in which to find where HEAD left it.
set -euo pipefail

branch=${BASE#refs/heads/}
if ! git check-ref-format "refs/heads/$branch"; then
  echo "::error::There is no branch to compare with. Name one in the input 'base'."
  exit 2
fi

# The token stays out of the command line and off the disk. The empty header drops the one that
# actions/checkout may have left, since GitHub refuses two.
header="http.$GITHUB_SERVER_URL/.extraheader"
credentials=$(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')
export GIT_CONFIG_COUNT=2 GIT_TERMINAL_PROMPT=0
export GIT_CONFIG_KEY_0=$header GIT_CONFIG_VALUE_0=""
export GIT_CONFIG_KEY_1=$header GIT_CONFIG_VALUE_1="Authorization: Basic $credentials"

wanted=(origin "+refs/heads/$branch:refs/remotes/origin/$branch")
if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
  wanted=(--unshallow "${wanted[@]}" "$(git rev-parse HEAD)")
fi
git fetch --quiet --no-tags --no-recurse-submodules "${wanted[@]}"

# A local branch of the same name could be the pull request's own.
echo "ref=origin/$branch" >>"$GITHUB_OUTPUT"
