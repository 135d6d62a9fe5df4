# shellcheck shell=bash
# Runs one of the Action's scripts with the Action's own Python.
# That Python looks for its library under /opt/hostedtoolcache, which a container or a self-hosted
# runner may not use. The folder then goes last, so that the job's own libraries still come first.
if ! "$PYTHON" -I -c "" 2>/dev/null; then
  export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${PYTHON%/bin/*}/lib"
fi
exec "$PYTHON" -I "$GITHUB_ACTION_PATH/action/$1"
