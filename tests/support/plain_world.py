"""The pushable-block world in plain Python, as slow and as literal as can be."""

import math

STEPS = [(-1, 0), (1, 0), (0, -1), (0, 1)]


class PlainWorld:
    def __init__(self, grid, push):
        self.cells = {(r, c): int(grid[r][c]) for r in range(16) for c in range(16)}
        self.push, self.at, self.brush = push, (8, 8), 1
        self.keys = []

    def tick(self, action):
        if action == 4:
            self.cells[self.at] = self.brush
        elif action == 5:
            self.brush = self.brush % 9 + 1
        else:
            self.move(*STEPS[action])
        for row in range(14, -1, -1):
            for column in range(16):
                if self.cells[row, column] > 0 and self.cells[row + 1, column] == 0:
                    self.cells[row + 1, column] = self.cells[row, column]
                    self.cells[row, column] = 0
        self.keys.append(self.key())

    def move(self, down, right):
        ahead, beyond = ((self.at[0] + n * down, self.at[1] + n * right) for n in (1, 2))
        if self.cells.get(ahead, -1) < 0:
            return
        if self.push and self.cells[ahead] > 0:
            if self.cells.get(beyond) != 0:
                return
            self.cells[beyond], self.cells[ahead] = self.cells[ahead], 0
        self.at = ahead

    def logits(self, w):
        row, column = self.at
        patch = [(row + r, column + c) for r in range(-2, 3) for c in range(-2, 3)]
        x = [self.cells[cell] / 9 if cell in self.cells else -0.5 for cell in patch]
        x += [row / 15, column / 15, self.brush / 9, len(self.keys) / 64]
        hidden = [math.tanh(dot(w[29 * u :], x) + w[232 + u]) for u in range(8)]
        return [dot(w[240 + 8 * a :], hidden) + w[288 + a] for a in range(6)]

    def counts(self):
        counts = [0] * 16
        for (row, column), value in self.cells.items():
            counts[row // 4 * 4 + column // 4] += value > 0
        return counts

    def key(self):
        area = self.at[0] // 4 * 4 + self.at[1] // 4
        return sum(min(n, 3) << 2 * i for i, n in enumerate(self.counts())) + (area << 32)

    def end(self):
        changes = [t for t in range(1, 64) if self.keys[t] != self.keys[t - 1]]
        return {
            "grid": [[self.cells[r, c] for c in range(16)] for r in range(16)],
            "descriptor": [n / 16 for n in self.counts()] + [n / 15 for n in self.at],
            "brush": self.brush,
            "cell_key": self.key(),
            "settled": max(changes, default=0),
        }


def dot(weights, values):
    return sum(w * v for w, v in zip(weights, values, strict=False))
