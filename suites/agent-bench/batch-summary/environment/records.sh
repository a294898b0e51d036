# Print the records of the given files, one a line.
records() {
    for file in "$@"; do
        while IFS= read -r line || [ -n "$line" ]; do
            case $line in
                '#'*) ;;
                *) printf '%s\n' "$line" ;;
            esac
        done < "$file"
    done
}
