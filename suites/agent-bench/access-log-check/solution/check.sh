# Usage: sh check.sh LOG [ALLOWANCE]
# Lists the failed requests of LOG, whose lines are "METHOD ROUTE STATUS".
# Exits with 1 if more than ALLOWANCE (default 0) failed, and with 2 if LOG is unreadable.
. "$(dirname "$0")/records.sh"

log=$1
allowance=${2:-0}
if [ ! -r "$log" ]; then
    echo "cannot read $log" >&2
    exit 2
fi

requests=0
failed=0
records "$log" | {
    while read -r method route status; do
        requests=$((requests + 1))
        if is_failure "$status"; then
            failed=$((failed + 1))
            printf 'failed: %s %s %s\n' "$method" "$route" "$status"
        fi
    done

    echo "$requests requests, $failed failed"
    [ "$failed" -le "$allowance" ]
}
