from names import lookup_key, tidy


class Duplicate(ValueError):
    pass


class Directory:
    def __init__(self):
        self._venues = {}

    def add(self, name, seats):
        key = lookup_key(name)
        if key in self._venues:
            raise Duplicate(name)
        self._venues[key] = {"name": tidy(name), "seats": seats}

    def find(self, name):
        return self._venues.get(lookup_key(name))

    def __len__(self):
        return len(self._venues)
