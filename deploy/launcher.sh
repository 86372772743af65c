#!/bin/bash
# The `examen` command in the image: runs the program as the owner of the mounted home, and never as root.
set -euo pipefail
program=/usr/local/libexec/examen
home=$EXAMEN_HOME

[[ $EUID == 0 ]] || exec "$program" "$@"

owner=$(stat -c %u "$home")
if [[ $owner == 0 ]]; then
  uid=$(id -u examen) gid=0
  umask 002
else
  uid=$owner gid=$(stat -c %g "$home")
fi
as_user=(setpriv --reuid "$uid" --regid "$gid" --clear-groups --no-new-privs)

# A new volume belongs to root or to the image's user, and an old one may have served another owner.
claim_data() {
  mkdir -p "$home/data"
  find "$home/data" ! -user "$uid" -execdir chown --no-dereference "$uid:$gid" {} +
}

# Root keeps its files, and Examen reaches those that it needs through root's group.
# Where the mount already lets it write, as on Docker Desktop, nothing is changed.
share_with_group() {
  local blocked
  [[ -e $1 ]] || return 0
  if ! blocked=$("${as_user[@]}" find "$@" ! -type l ! -writable -print -quit 2>/dev/null) || [[ $blocked ]]; then
    find "$@" ! -type l -execdir chgrp 0 {} + -execdir chmod g+rwX {} +
  fi
}

if [[ ${1:-} != health ]]; then
  claim_data
  if [[ $owner == 0 ]]; then
    share_with_group "$home" -maxdepth 0
    for name in .env examen.yaml prompts memories skills; do
      share_with_group "$home/$name"
    done
  fi
fi

# Child processes, such as MCP servers, keep their caches out of the checkout.
HOME=/tmp exec "${as_user[@]}" "$program" "$@"
