import sys
from pathlib import Path

from titles import is_report, title_of


def build_index(filenames):
    """Return a Markdown link for each report, in order of file name."""
    return [f"- [{title_of(name)}]({name})" for name in sorted(filenames) if is_report(name)]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    print("\n".join(build_index(path.name for path in folder.iterdir())))
