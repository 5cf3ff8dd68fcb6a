// The probe of read bandwidth.
#include "backend/gpu/kernels/tiles.hpp"
#include "base/random.h"

#include <algorithm>

// Positive, and with no pattern that the hardware could compress.
VECTOR_KERNEL void fill_with_noise(int64_t count, double *data)
{
    for (int64_t i = thread_number(); i < count; i += thread_count())
        data[i] = static_cast<double>(random_mix(i));
}

// The store never happens, but the compiler cannot know that, and has to keep the loads.
template <int READS>
VECTOR_KERNEL void read_all(int64_t count, double *data)
{
    double sum = sum_of_tiles<READS>(count, data);
    if (sum < 0)
        *data = sum;
}

void launch_fill_with_noise(queue queue, int64_t count, double *data)
{
    LAUNCH(fill_with_noise, queue, striding_threads(count), count, data);
}

// A block for each tile; half as many blocks with deeper tiles; and few blocks that stay.
void launch_read(queue queue, int pattern, int64_t count, double *data)
{
    constexpr int64_t MOST_STAYING_BLOCKS = 2048, LEAST_ITEMS_EACH = 32 * BLOCK_THREADS;
    int64_t staying_blocks = std::min(blocks_for(count, LEAST_ITEMS_EACH), MOST_STAYING_BLOCKS);
    if (pattern == 0)
        LAUNCH(read_all<8>, queue, striding_threads(count), count, data);
    else if (pattern == 1)
        LAUNCH(read_all<16>, queue, striding_threads(blocks_for(count, 2)), count, data);
    else
        LAUNCH_BLOCKS(read_all<8>, queue, staying_blocks, BLOCK_THREADS, count, data);
}
