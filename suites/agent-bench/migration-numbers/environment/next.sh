# Usage: sh next.sh FOLDER NAME
# Prints the file name for a new migration.
set -eu
. "$(dirname "$0")/numbers.sh"

if [ "$#" -ne 2 ] || [ ! -d "$1" ]; then
    echo "usage: sh next.sh FOLDER NAME" >&2
    exit 2
fi

last=$(highest "$1")
printf '%04d_%s.sql\n' "$((last + 1))" "$2"
