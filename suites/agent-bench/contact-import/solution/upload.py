import csv
import io


class BadUpload(ValueError):
    pass


def read_rows(data, required):
    """Read UTF-8 CSV bytes into dicts. Raise BadUpload if a required column is absent."""
    reader = csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    for column in required:
        if column not in (reader.fieldnames or []):
            raise BadUpload(f"missing column: {column}")
    return list(reader)
