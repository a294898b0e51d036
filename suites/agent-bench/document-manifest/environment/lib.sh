warn() {
    printf 'manifest: %s\n' "$1" >&2
}

count_lines() {
    echo $(($(wc -l <"$1")))
}

row() {
    printf '%s %s\n' "$1" "$2"
}
