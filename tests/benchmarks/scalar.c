/* The pushable-block world written directly, one rollout and one cell at a time: the yardstick. */
#include <math.h>
#include <stdint.h>
#include <string.h>

static int on_board(int row, int column) {
    return row >= 0 && row < 16 && column >= 0 && column < 16;
}

static int choose(const float *w, int8_t grid[16][16], int row, int column, int brush, int tick) {
    float x[29], hidden[8], best = -INFINITY;
    int n = 0, action = 0;
    for (int r = row - 2; r <= row + 2; r++)
        for (int c = column - 2; c <= column + 2; c++)
            x[n++] = on_board(r, c) ? grid[r][c] / 9.0f : -0.5f;
    x[25] = row / 15.0f, x[26] = column / 15.0f, x[27] = brush / 9.0f, x[28] = tick / 64.0f;
    for (int unit = 0; unit < 8; unit++) {
        float sum = w[232 + unit];
        for (int i = 0; i < 29; i++) sum += w[unit * 29 + i] * x[i];
        hidden[unit] = tanhf(sum);
    }
    for (int a = 0; a < 6; a++) {
        float logit = w[288 + a];
        for (int unit = 0; unit < 8; unit++) logit += w[240 + a * 8 + unit] * hidden[unit];
        if (logit > best) best = logit, action = a;
    }
    return action;
}

/* With push on. */
void rollout(const int8_t *start, const float *policies, long size, int8_t (*grids)[16][16]) {
    static const int down[] = {-1, 1, 0, 0}, right[] = {0, 0, -1, 1};
    for (long n = 0; n < size; n++) {
        int8_t(*grid)[16] = memcpy(grids[n], start, 256);
        int row = 8, column = 8, brush = 1;
        for (int tick = 0; tick < 64; tick++) {
            int action = choose(policies + n * 294, grid, row, column, brush, tick);
            if (action == 4) grid[row][column] = brush;
            else if (action == 5) brush = brush % 9 + 1;
            else {
                int r = row + down[action], c = column + right[action];
                int r2 = r + down[action], c2 = c + right[action];
                if (on_board(r, c) && grid[r][c] > 0 && on_board(r2, c2) && !grid[r2][c2])
                    grid[r2][c2] = grid[r][c], grid[r][c] = 0;
                if (on_board(r, c) && !grid[r][c]) row = r, column = c;
            }
            for (int r = 14; r >= 0; r--)
                for (int c = 0; c < 16; c++)
                    if (grid[r][c] > 0 && !grid[r + 1][c]) grid[r + 1][c] = grid[r][c], grid[r][c] = 0;
        }
    }
}
