# shellcheck shell=bash
# What the tests with daemons share. Source it first: it runs the script again as root in namespaces of its own,
# where the only network is loopback, the host is `localhost`, and every process and mount ends with the script.

if [ -z "${TOPOFILE_SANDBOXED:-}" ]; then
    as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    exec "${as_root[@]}" env PATH="$PATH" TOPOFILE_SANDBOXED=1 \
        unshare --net --uts --pid --mount-proc --kill-child bash "$0" "$@"
fi

PATH=$PATH:/usr/sbin:/sbin
hostname localhost
ip link set lo up
# With 127.0.0.1 alone, getaddrinfo(AI_ADDRCONFIG) takes IPv4 to be off.
ip address add 127.0.0.2/8 dev lo

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

# wait_for WHAT COMMAND...: tries the command until it succeeds, for a minute at most.
wait_for() {
    local what=$1 deadline=$((SECONDS + 60))
    shift
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "timed out waiting for $what"
        sleep 0.2
    done
}

# expect_equal WHAT EXPECTED ACTUAL
expect_equal() {
    [ "$2" = "$3" ] || fail "$1: expected \"$2\", found \"$3\""
    echo "ok: $1"
}

# recipe PAGE HEADING: prints the first shell block below that heading of a manual page.
recipe() {
    awk -v heading="## $2" '$0 == heading { found = 1 } inside && /^```/ { exit } inside; found && /^```sh/ { inside = 1 }' "$1" |
        grep . || fail "$1 has no recipe under \"$2\""
}
