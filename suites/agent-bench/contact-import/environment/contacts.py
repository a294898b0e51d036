from upload import read_rows


def import_contacts(data):
    """Map each lower-cased address to its team, leaving out rows with no address."""
    contacts = {}
    for row in read_rows(data, ["email", "team"]):
        address = row["email"].strip().lower()
        if address:
            contacts[address] = row["team"].strip()
    return contacts
