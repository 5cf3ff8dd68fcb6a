// From staged to sliced rows. Threads go by natural row: they read one stretch of the staged nonzeros, and as
// rows keep their order within a stage, they write one stretch for each stage among them.
#include "backend/gpu/kernels/rows.hpp"

#define LAYOUT_KERNEL static __global__ __launch_bounds__(BLOCK_THREADS)

// The positions of a batch of a row's columns; NO_INDEX for padding.
static __device__ inline void load_positions(const conversion &job, int32_t row, int32_t first,
                                             int32_t (&positions)[STAGED_BATCH])
{
    load_staged(job.staged, job.staged.columns, row, first, positions);
#pragma unroll
    for (int32_t &position : positions)
        if (position != NO_INDEX)
            position = job.position_of[position];
}

LAYOUT_KERNEL void count_sides(conversion job, int32_t *lower_counts, int32_t *upper_counts)
{
    int32_t row = thread_number();
    if (row >= job.staged.rows)
        return;
    int32_t own = job.position_of[row], lower = 0, upper = 0;
    for (int32_t first = 0; first < job.staged.width; first += STAGED_BATCH) {
        int32_t positions[STAGED_BATCH];
        load_positions(job, row, first, positions);
#pragma unroll
        for (int32_t position : positions) {
            lower += position != NO_INDEX && position < own;
            upper += position > own;
        }
    }
    lower_counts[own] = lower;
    upper_counts[own] = upper;
}

// Fills one position's places in a sliced array, a pair at a time.
template <typename T>
struct RowWriter {
    T *next, *end, held = 0;
    int32_t lane;
    bool holds = false;

    __device__ RowWriter(T *array, const int64_t *starts, int32_t position)
        : next(array + starts[position / SLICE_ROWS]), end(array + starts[position / SLICE_ROWS + 1]),
          lane(position % SLICE_ROWS)
    {
    }

    __device__ void add(T item)
    {
        if (holds) {
            reinterpret_cast<Pair<T> *>(next)[lane] = Pair<T>{held, item};
            next += int64_t{2} * SLICE_ROWS;
        }
        held = item;
        holds = !holds;
    }

    __device__ void pad(T padding)
    {
        while (end - next > SLICE_ROWS)
            add(padding);
        if (next < end)
            next[lane] = holds ? held : padding;
    }
};

// Stores the staged values, or with integer arrays the columns' positions. The threads past the last row pad
// its slice.
template <typename T>
static __device__ inline void convert_row(const conversion &job, T *lower_array, T *upper_array, T padding)
{
    int32_t row = thread_number();
    if (row / SLICE_ROWS >= slice_count(job.staged.rows))
        return;
    bool real = row < job.staged.rows;
    int32_t own = real ? job.position_of[row] : row;
    RowWriter<T> lower(lower_array, job.lower.starts, own), upper(upper_array, job.upper.starts, own);
    for (int32_t first = 0; real && first < job.staged.width; first += STAGED_BATCH) {
        int32_t positions[STAGED_BATCH];
        T items[STAGED_BATCH];
        load_positions(job, row, first, positions);
        if constexpr (std::is_same_v<T, double>)
            load_staged(job.staged, job.staged.values, row, first, items);
        else
            __builtin_memcpy(items, positions, sizeof items);
#pragma unroll
        for (int k = 0; k < STAGED_BATCH; k++)
            if (positions[k] > own)
                upper.add(items[k]);
            else if (positions[k] != NO_INDEX)
                lower.add(items[k]);
    }
    lower.pad(padding);
    upper.pad(padding);
}

LAYOUT_KERNEL void convert_values(conversion job)
{
    convert_row(job, job.lower.values, job.upper.values, 0.0);
}

LAYOUT_KERNEL void convert_columns(conversion job)
{
    convert_row(job, job.lower.columns, job.upper.columns, job.staged.rows);
}

LAYOUT_KERNEL void count_nonzeros(int64_t count, const int32_t *columns, int32_t padding,
                                  unsigned long long *tally)
{
    unsigned long long nonzeros = 0;
    for (int64_t i = thread_number(); i < count; i += thread_count())
        nonzeros += columns[i] != padding;
    add_to_tally(tally, nonzeros);
}

// A block takes a group. Counting U's columns from the end makes both searches a maximum.
LAYOUT_KERNEL void find_nearest(stored_matrix a, int32_t group_rows, int32_t *nearest)
{
    int64_t first = int64_t{blockIdx.x} * group_rows,
            end = first + group_rows < a.rows ? first + group_rows : a.rows;
    for (int side = 0; side < 2; side++) {
        int32_t most = NO_INDEX;
        for (int64_t i = first + threadIdx.x; i < end; i += blockDim.x) {
            Nonzeros row = nonzeros_of(side == 0 ? a.lower : a.upper, static_cast<int32_t>(i));
#pragma unroll 8
            for (int64_t k = 0; k < row.count; k++) {
                uint32_t place = (k | 1) < row.count ? 2 * row.lane + k % 2 : row.lane;
                int32_t column = row.columns[(k - k % 2) * SLICE_ROWS + place];
                int32_t value = side == 0 ? column : a.rows - column;
                most = column != a.rows && value > most ? value : most;
            }
        }
        atomicMax(&nearest[2 * blockIdx.x + side], most);
    }
}

void launch_find_nearest(queue queue, const stored_matrix *a, int32_t group_rows, int32_t *nearest)
{
    LAUNCH_BLOCKS(find_nearest, queue, blocks_for(a->rows, group_rows),
                  group_rows < BLOCK_THREADS ? group_rows : BLOCK_THREADS, *a, group_rows, nearest);
}

void launch_count_sides(queue queue, const conversion *conversion, int32_t *lower_counts,
                        int32_t *upper_counts)
{
    LAUNCH(count_sides, queue, conversion->staged.rows, *conversion, lower_counts, upper_counts);
}

void launch_slice_sizes(queue queue, int32_t rows, const int32_t *counts, int64_t *sizes)
{
    launch_each(queue, slice_count(rows), [=] __device__(int32_t slice) {
        int32_t longest = 0;
        for (int32_t i = slice * SLICE_ROWS; i < (slice + 1) * SLICE_ROWS && i < rows; i++)
            longest = counts[i] > longest ? counts[i] : longest;
        sizes[slice] = int64_t{longest} * SLICE_ROWS;
    });
}

void launch_convert_values(queue queue, const conversion *conversion)
{
    LAUNCH(convert_values, queue, conversion->staged.rows, *conversion);
}

void launch_convert_columns(queue queue, const conversion *conversion)
{
    LAUNCH(convert_columns, queue, conversion->staged.rows, *conversion);
}

void launch_count_nonzeros(queue queue, int64_t count, const int32_t *columns, int32_t padding,
                           unsigned long long *tally)
{
    // Few enough threads that their additions to the tally take no time.
    LAUNCH(count_nonzeros, queue, striding_threads(blocks_for(count, 64)), count, columns, padding, tally);
}
