# Print the lines of a log, without comments and empty lines.
records() {
    while IFS= read -r line || [ -n "$line" ]; do
        case $line in
            '' | '#'*) ;;
            *) printf '%s\n' "$line" ;;
        esac
    done <"$1"
}

# Only server errors count as failures.
is_failure() {
    [ "$1" -ge 500 ]
}
