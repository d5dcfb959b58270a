#!/bin/sh
# `helm reslint`. Helm passes itself in HELM_BIN, which reslint then renders with.
set -eu

if ! command -v reslint >/dev/null 2>&1; then
  echo "error: reslint is not on PATH; install it with: pipx install '$HELM_PLUGIN_DIR'" >&2
  exit 2
fi

command=check
case "${1:-}" in
  check | simulate | fix) command=$1 && shift ;;
  rules | explain | init | --version) exec reslint "$@" ;;
esac

# Helm takes -n for itself. Its "default" means that none was given, and leaves the config's.
if [ "${HELM_NAMESPACE:-default}" != default ]; then
  set -- "--namespace=$HELM_NAMESPACE" "$@"
fi
exec reslint "$command" "$@"
