# Print the number of a migration, given its path.
number_of() {
    name=${1##*/}
    digits=${name%%_*}
    # Shell arithmetic reads a number with a leading zero as octal.
    digits=${digits#"${digits%%[!0]*}"}
    echo "${digits:-0}"
}

# Print the highest number among a folder's NNNN_name.sql files, or 0 if it has none.
highest() {
    best=0
    for path in "$1"/[0-9][0-9][0-9][0-9]_*.sql; do
        [ -f "$path" ] || continue
        number=$(number_of "$path")
        if [ "$number" -gt "$best" ]; then
            best=$number
        fi
    done
    echo "$best"
}
