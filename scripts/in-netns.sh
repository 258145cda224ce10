#!/bin/sh
# Runs a command in a network namespace of its own, which has only loopback.
# Linux only. It needs no root where user namespaces are allowed.
set -eu
user='--user --map-root-user'
# A user namespace has a single user, so root in one could not run anything as another.
if [ "$(id -u)" = 0 ] && unshare --net true 2>/dev/null; then
  user=
fi
exec unshare $user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
