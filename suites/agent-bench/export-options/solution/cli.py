import argparse
import sys

from config_file import DEFAULTS, read_config


def build_parser():
    parser = argparse.ArgumentParser(prog="export", argument_default=argparse.SUPPRESS)
    parser.add_argument("--config")
    parser.add_argument("--format", choices=["csv", "json", "tsv"])
    parser.add_argument("--limit", type=int)
    parser.add_argument("--compress", action="store_true")
    parser.add_argument("--no-header", dest="header", action="store_false")
    return parser


def resolve(argv):
    given = vars(build_parser().parse_args(argv))
    from_file = read_config(given.pop("config", None))
    return {**DEFAULTS, **from_file, **given}


if __name__ == "__main__":
    print(resolve(sys.argv[1:]))
