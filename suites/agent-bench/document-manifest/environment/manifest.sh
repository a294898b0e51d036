# Usage: sh manifest.sh FILE...
. "$(dirname "$0")/lib.sh"

if [ "$#" -eq 0 ]; then
    warn "no files given"
    exit 2
fi

total=0
status=0
for file in $@; do
    if [ ! -f "$file" ]; then
        warn "not a file: $file"
        status=1
        continue
    fi
    lines=$(count_lines "$file")
    row "$lines" $file
    total=$((total + lines))
done
row "$total" total
exit "$status"
