set -u
. ./records.sh

passed=0
failed=0

records "$@" | while read -r status name; do
    case $status in
        '') ;;
        ok) passed=$((passed + 1)) ;;
        *)
            failed=$((failed + 1))
            printf 'FAILED: %s\n' "$name"
            ;;
    esac
done

printf '%d passed, %d failed\n' "$passed" "$failed"
[ "$failed" -eq 0 ]
