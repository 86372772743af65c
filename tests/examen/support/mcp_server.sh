#!/bin/sh
# An MCP server on stdio. Its tools: `env` names its variables, `spawn` starts a helper and returns the
# helper's id, `grow` adds a tool, `die` exits, and `run` returns the output of a `command` without double quotes.
tool() { printf '{"name":"%s","inputSchema":{"type":"object"}}' "$1"; }
reply() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
say() { reply '{"content":[{"type":"text","text":"'"$1"'"}]}'; }

tools="$(tool env),$(tool spawn),$(tool grow),$(tool die),$(tool run)"
echo "A banner that is not JSON"
while read -r line; do
    id=${line#*\"id\":}
    id=${id%%[,\}]*}
    case $line in
    *'"initialize"'*)
        reply '{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}' ;;
    *'"tools/list"'*) reply '{"tools":['"$tools"']}' ;;
    *'"name":"env"'*) say "$(env | cut -d= -f1 | tr '\n' ' ')" ;;
    *'"name":"spawn"'*)
        (trap '' TERM; exec sleep 120) >/dev/null 2>&1 &
        say $! ;;
    *'"name":"grow"'*)
        tools="$tools,$(tool new)"
        echo '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}'
        say grown ;;
    *'"name":"run"'*)
        command=${line#*\"command\":\"}
        say "$(sh -c "${command%%\"*}" 2>&1 </dev/null | tr '\n"' '  ')" ;;
    *'"name":"die"'*) exit 1 ;;
    esac
done
