# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, auto_pickle=False
"""The world's inner loops. `World` validates what it passes in, and nothing here holds the GIL.

Sixteen rollouts run side by side. The policy is plain loops over those lanes, which the compiler
turns into vector code, once portably and once for AVX2. The build forbids it to fuse or reorder
arithmetic, so both give the same bits. Only a lane whose action may change its board is stepped.
"""

from libc.math cimport fabsf
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

cdef extern from "_cpu.h":
    """
    static void run_portably(const void *);
    FOR_AVX2 static void run_with_avx2(const void *batch) { run_portably(batch); }
    """
    bint HAS_AVX2
    void run_with_avx2(const void *) noexcept nogil
    int lowest_bit "__builtin_ctz"(unsigned) noexcept nogil

cdef enum:
    SIDE = 16
    START = 8
    TICKS = 64
    AREAS = 16
    LAST_ROWS_OF_AREAS = 0x1111
    # The board is framed by two cells, so that a patch never needs a bounds check.
    FRAME = 2
    STRIDE = 20
    PATCH = 5
    INPUTS = 29
    ROW_INPUT = 25
    COLUMN_INPUT = 26
    BRUSH_INPUT = 27
    TICK_INPUT = 28
    HIDDEN = 8
    ACTIONS = 6
    PAINT = 4
    CYCLE = 5
    B1 = 232
    W2 = 240
    B2 = 288
    WEIGHTS = 294
    LANES = 16

cdef struct Board:
    float seen[STRIDE * STRIDE]  # each cell as the policy sees it
    uint32_t blocks[SIDE]        # for each column, with the bottom row in bit 0
    uint32_t walls[SIDE]
    uint32_t loose               # the columns in which a block may be able to fall
    uint32_t occupancy           # the low half of the cell key
    uint8_t counts[AREAS]
    int64_t key
    Py_ssize_t row, column, settled
    bint push

cdef struct Ends:
    int8_t *grid
    uint8_t *features            # the blocks in each area, the row and the column
    uint8_t *brush
    uint8_t *settled
    int64_t *key

cdef struct Batch:
    Board start
    Ends ends
    const float *policies
    uint8_t *actions
    Py_ssize_t size

cdef struct Lanes:
    float fixed[HIDDEN][LANES]   # the hidden sums, but for brush and tick
    float by_brush[HIDDEN][LANES]
    float by_tick[HIDDEN][LANES]
    float hidden[HIDDEN][LANES]
    float w2[ACTIONS * HIDDEN + ACTIONS][LANES]
    float brush[LANES]
    int32_t idle[LANES]          # a bit for each action that is known to change nothing
    int32_t chosen[TICKS][LANES] # the action, as a bit
    float w1[LANES][INPUTS][HIDDEN]
    Board boards[LANES]

# Not a constant, which the compiler would turn into branches in place of min and max.
cdef float LIMIT = 8
cdef int32_t[LANES] LANE_BITS = [1 << lane for lane in range(LANES)]


cdef inline Py_ssize_t cell_at(Py_ssize_t row, Py_ssize_t column) noexcept nogil:
    return (row + FRAME) * STRIDE + column + FRAME


cdef inline Py_ssize_t area_at(Py_ssize_t row, Py_ssize_t column) noexcept nogil:
    return (row & 12) + (column >> 2)


cdef inline void count(Board *board, Py_ssize_t row, Py_ssize_t column, int change) noexcept nogil:
    cdef Py_ssize_t area = area_at(row, column)
    cdef uint32_t blocks = board.counts[area] + change
    board.counts[area] = blocks
    board.occupancy &= ~(<uint32_t>3 << 2 * area)
    board.occupancy |= min(blocks, <uint32_t>3) << 2 * area


cdef inline void toggle(Board *board, Py_ssize_t row, Py_ssize_t column, float shade) noexcept nogil:
    """Put a block in an empty cell or, with a shade of 0, take one away."""
    board.seen[cell_at(row, column)] = shade
    board.blocks[column] ^= 1 << (SIDE - 1 - row)
    board.loose |= 1 << column
    count(board, row, column, 1 if shade > 0 else -1)


cdef inline bint paint(Board *board, float brush) noexcept nogil:
    cdef float *cell = &board.seen[cell_at(board.row, board.column)]
    cdef float shade = brush / <float>9
    if cell[0] == shade:
        return False
    if cell[0] == 0:
        toggle(board, board.row, board.column, shade)
    cell[0] = shade
    return True


cdef inline bint move(Board *board, int action) noexcept nogil:
    cdef Py_ssize_t down = (action == 1) - (action == 0), right = (action == 3) - (action == 2)
    cdef Py_ssize_t row = board.row + down, column = board.column + right
    cdef float ahead = board.seen[cell_at(row, column)]
    if ahead < 0:
        return False
    if ahead > 0 and board.push:
        if board.seen[cell_at(row + down, column + right)] != 0:
            return False
        toggle(board, row, column, 0)
        toggle(board, row + down, column + right, ahead)
    board.row, board.column = row, column
    return True


cdef inline bint fall(Board *board) noexcept nogil:
    cdef uint32_t columns = board.loose, blocks, falling, leaving
    cdef float *cell
    cdef Py_ssize_t row, column
    board.loose = 0
    while columns:
        column = lowest_bit(columns)
        columns &= columns - 1
        blocks = board.blocks[column]
        # Add 1 at the foot of each stack that stands on nothing: the carry runs through it.
        falling = blocks & ~(blocks + (blocks & (~(blocks | board.walls[column]) << 1)))
        board.blocks[column] = blocks & ~falling | falling >> 1
        board.loose |= (falling != 0) << column
        leaving = falling & LAST_ROWS_OF_AREAS
        while falling:
            cell = &board.seen[cell_at(SIDE - 1 - lowest_bit(falling), column)]
            falling &= falling - 1
            cell[STRIDE], cell[0] = cell[0], 0
        while leaving:
            row = SIDE - 1 - lowest_bit(leaving)
            leaving &= leaving - 1
            count(board, row, column, -1)
            count(board, row + 1, column, 1)
    return board.loose != 0


cdef inline int64_t key_of(const Board *board) noexcept nogil:
    return <int64_t>area_at(board.row, board.column) << 32 | board.occupancy


cdef inline bint step(Board *board, int action, float brush, Py_ssize_t tick) noexcept nogil:
    """One action, then gravity. Returns whether a block or the avatar changed."""
    cdef bint changed = False
    if action < PAINT:
        changed = move(board, action)
    elif action == PAINT:
        changed = paint(board, brush)
    changed |= fall(board)
    board.settled = tick if key_of(board) != board.key else board.settled
    board.key = key_of(board)
    return changed


cdef inline float cycled(float brush) noexcept nogil:
    return <float>1 if brush == <float>9 else brush + <float>1


cdef inline void finish(const Board *board, float brush, const Ends *ends, Py_ssize_t n) noexcept nogil:
    cdef int32_t[SIDE * SIDE] values
    cdef int8_t *grid = ends.grid + n * SIDE * SIDE
    cdef uint8_t *features = ends.features + n * (AREAS + 2)
    cdef Py_ssize_t row, column, cell
    for row in range(SIDE):
        for column in range(SIDE):
            # Shifted above 0, where a cast rounds down.
            values[row * SIDE + column] = <int32_t>(
                board.seen[cell_at(row, column)] * <float>9 + <float>1.5
            )
    for cell in range(SIDE * SIDE):
        grid[cell] = values[cell] - 1
    memcpy(features, board.counts, AREAS)
    features[AREAS], features[AREAS + 1] = board.row, board.column
    ends.brush[n], ends.settled[n], ends.key[n] = <uint8_t>brush, board.settled, board.key


cdef inline float clamped(float x, float limit) noexcept nogil:
    x = x if x < limit else limit
    return x if x > -limit else -limit


cdef inline float tanh(float x) noexcept nogil:
    """A minimax ratio of polynomials, within 5e-7 of tanh once `x` is clamped to [-8, 8]."""
    cdef float s = x * x
    cdef float above = <float>2.9502625e-3 + s * <float>1.1420537e-5
    cdef float below = <float>2.381243e-2 + s * (<float>2.385632e-4 + s * <float>2.45678e-7)
    above = (<float>1 + s * <float>0.12924959) + s * s * above
    below = (<float>1 + s * <float>0.46258187) + s * s * below
    return x * above / below


cdef inline void look(Lanes *lanes, Py_ssize_t lane) noexcept nogil:
    """Sum the inputs that change only when the board does."""
    cdef const Board *board = &lanes.boards[lane]
    cdef const float *seen = &board.seen[cell_at(board.row - FRAME, board.column - FRAME)]
    cdef const float *w = &lanes.w1[lane][0][0]
    cdef float row = <float>board.row / <float>15, column = <float>board.column / <float>15
    cdef float[HIDDEN] sums
    cdef Py_ssize_t unit
    for unit in range(HIDDEN):
        sums[unit] = (
            (patch_row(w + unit, seen, 0) + patch_row(w + unit, seen, 1))
            + (patch_row(w + unit, seen, 2) + patch_row(w + unit, seen, 3))
        ) + (
            (patch_row(w + unit, seen, 4) + w[BRUSH_INPUT * HIDDEN + unit])
            + (w[ROW_INPUT * HIDDEN + unit] * row + w[COLUMN_INPUT * HIDDEN + unit] * column)
        )
    for unit in range(HIDDEN):
        lanes.fixed[unit][lane] = sums[unit]


cdef inline float patch_row(const float *w, const float *seen, Py_ssize_t row) noexcept nogil:
    w += row * PATCH * HIDDEN
    seen += row * STRIDE
    return (
        (w[0] * seen[0] + w[HIDDEN] * seen[1])
        + (w[2 * HIDDEN] * seen[2] + w[3 * HIDDEN] * seen[3])
        + w[4 * HIDDEN] * seen[4]
    )


cdef inline void load(Lanes *lanes, Py_ssize_t lane, const float *policy) noexcept nogil:
    cdef Py_ssize_t unit, index
    for index in range(BRUSH_INPUT):
        for unit in range(HIDDEN):
            lanes.w1[lane][index][unit] = policy[unit * INPUTS + index]
    for unit in range(HIDDEN):
        # The brush's weight is kept across lanes, which frees its place for the bias.
        lanes.w1[lane][BRUSH_INPUT][unit] = policy[B1 + unit]
        lanes.by_brush[unit][lane] = policy[unit * INPUTS + BRUSH_INPUT]
        lanes.by_tick[unit][lane] = policy[unit * INPUTS + TICK_INPUT]
    for index in range(WEIGHTS - W2):
        lanes.w2[index][lane] = policy[W2 + index]


cdef inline float logit(const Lanes *lanes, Py_ssize_t action, Py_ssize_t lane) noexcept nogil:
    cdef float total = lanes.w2[B2 - W2 + action][lane]
    cdef Py_ssize_t unit
    for unit in range(HIDDEN):
        total += lanes.w2[action * HIDDEN + unit][lane] * lanes.hidden[unit][lane]
    return total


cdef inline uint32_t choose(Lanes *lanes, Py_ssize_t tick) noexcept nogil:
    """Choose each lane's action and cycle its brush. Returns the lanes that must be stepped."""
    cdef float[LANES] brush
    cdef float time = <float>tick / <float>TICKS, limit = LIMIT, best, value
    cdef int32_t bit, idle, busy = 0
    cdef Py_ssize_t lane, unit, action
    for lane in range(LANES):
        brush[lane] = lanes.brush[lane] / <float>9
    for unit in range(HIDDEN):
        for lane in range(LANES):
            value = lanes.by_brush[unit][lane] * brush[lane] + lanes.by_tick[unit][lane] * time
            lanes.hidden[unit][lane] = clamped(lanes.fixed[unit][lane] + value, limit)
    # A pass of its own keeps the chains of dependent instructions short.
    for unit in range(HIDDEN):
        for lane in range(LANES):
            lanes.hidden[unit][lane] = tanh(lanes.hidden[unit][lane])
    for lane in range(LANES):
        best, bit = logit(lanes, 0, lane), 1
        for action in range(1, ACTIONS):
            value = logit(lanes, action, lane)
            bit = 1 << action if value > best else bit
            best = value if value > best else best
        lanes.chosen[tick][lane] = bit
    for lane in range(LANES):
        bit, idle, value = lanes.chosen[tick][lane], lanes.idle[lane], lanes.brush[lane]
        lanes.brush[lane] = cycled(value) if bit == 1 << CYCLE else value
        lanes.idle[lane] = idle & ~(bit >> CYCLE << PAINT)
        busy |= LANE_BITS[lane] & -((idle & bit) == 0)
    return busy


cdef inline void run_lanes(const Batch *batch, Lanes *lanes, Py_ssize_t first) noexcept nogil:
    cdef Py_ssize_t used = min(<Py_ssize_t>LANES, batch.size - first), lane, tick
    cdef uint32_t busy
    cdef int32_t bit
    for lane in range(used):
        lanes.boards[lane], lanes.brush[lane], lanes.idle[lane] = batch.start, 1, 0
        load(lanes, lane, batch.policies + (first + lane) * WEIGHTS)
        look(lanes, lane)
    for tick in range(TICKS):
        busy = choose(lanes, tick) & ((1 << used) - 1)
        while busy:
            lane = lowest_bit(busy)
            busy &= busy - 1
            bit = lanes.chosen[tick][lane]
            if step(&lanes.boards[lane], lowest_bit(bit), lanes.brush[lane], tick):
                look(lanes, lane)
                lanes.idle[lane] = 0 if lanes.boards[lane].loose else 1 << CYCLE
            else:
                lanes.idle[lane] |= bit
    for lane in range(used):
        finish(&lanes.boards[lane], lanes.brush[lane], &batch.ends, first + lane)
        for tick in range(TICKS):
            batch.actions[(first + lane) * TICKS + tick] = lowest_bit(lanes.chosen[tick][lane])


cdef void run "run_portably"(const void *job) noexcept nogil:
    cdef Batch batch = (<const Batch *>job)[0]
    cdef Lanes lanes
    cdef Py_ssize_t first = 0
    # Spare lanes are computed too, and must hold numbers.
    memset(&lanes, 0, <char *>lanes.w1 - <char *>&lanes)
    while first < batch.size:
        run_lanes(&batch, &lanes, first)
        first += LANES


cdef class Kernel:
    """A starting board. Every array is C-contiguous, with one row for each episode."""

    cdef Board start

    def __init__(self, const int8_t[:, ::1] grid, bint push):
        cdef Board *board = &self.start
        cdef Py_ssize_t row, column
        for row in range(STRIDE * STRIDE):
            board.seen[row] = -0.5
        for row in range(SIDE):
            for column in range(SIDE):
                board.seen[cell_at(row, column)] = <float>grid[row, column] / <float>9
                if grid[row, column] > 0:
                    toggle(board, row, column, board.seen[cell_at(row, column)])
                elif grid[row, column] < 0:
                    board.walls[column] |= 1 << (SIDE - 1 - row)
        board.row, board.column, board.push = START, START, push
        board.key = key_of(board)

    def play(self, const uint8_t[:, ::1] actions, Py_ssize_t ticks, tuple arrays):
        cdef Ends ends = ends_in(arrays, 0)
        cdef Board board
        cdef float brush
        cdef Py_ssize_t n, tick
        with nogil:
            for n in range(actions.shape[0]):
                board, brush = self.start, 1
                for tick in range(ticks):
                    brush = cycled(brush) if actions[n, tick] == CYCLE else brush
                    step(&board, actions[n, tick], brush, tick)
                finish(&board, brush, &ends, n)

    def rollout(
        self, const float[:, ::1] policies, Py_ssize_t first, uint8_t[:, ::1] actions,
        tuple arrays, bint portable,
    ):
        """Fill the rows of `actions` and `arrays` from `first` on."""
        cdef Batch batch
        batch.start, batch.ends, batch.size = self.start, ends_in(arrays, first), policies.shape[0]
        batch.policies, batch.actions = &policies[0, 0], &actions[first, 0]
        with nogil:
            if HAS_AVX2 and not portable:
                run_with_avx2(&batch)
            else:
                run(&batch)


cdef Ends ends_in(tuple arrays, Py_ssize_t n):
    cdef int8_t[:, :, ::1] grid = arrays[0]
    cdef uint8_t[:, ::1] features = arrays[1]
    cdef uint8_t[::1] brush = arrays[2], settled = arrays[3]
    cdef int64_t[::1] key = arrays[4]
    return Ends(&grid[n, 0, 0], &features[n, 0], &brush[n], &settled[n], &key[n])


def within(const float[:, ::1] weights, float limit):
    """Whether every weight is a number no larger than `limit`, in one pass."""
    cdef const float *weight = &weights[0, 0]
    cdef int32_t fine = 1
    cdef Py_ssize_t n
    with nogil:
        for n in range(weights.shape[0] * weights.shape[1]):
            fine &= fabsf(weight[n]) <= limit
    return fine != 0
