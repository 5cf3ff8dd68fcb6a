// A model's levels on the emulated GPU.
#pragma once

#include "backend/audit.hpp"
#include "gpu/emulated_gpu.hpp"

#include <cmath>

extern "C" {
#include "solver/ops.h"
}

struct Levels {
    Levels(device *device, Model source, rules rules = RULES_VENDOR, bool with_trials = false)
        : table(gpu), model(std::move(source))
    {
        if (!with_trials)
            table.schedules = nullptr;
        built = build_levels({&table, device, ROW_ORDER_TUNED, rules}, model);
    }
    ~Levels()
    {
        hierarchy_destroy(built);
    }

    // x after a sweep from zero, and after a general one from other values.
    [[nodiscard]] Values sweeps(int depth) const
    {
        level *a = &built->levels[depth];
        const size_t rows = level_rows(a);
        Values results(2 * rows);
        gpu.write_vector(a->r, random_values(rows, 1).data());
        gpu.write_vector(a->z, Values(rows, NAN).data());
        ops_symgs_from_zero(a, a->r, a->z);
        gpu.read_vector(a->z, results.data());
        gpu.write_vector(a->z, random_values(rows, 2).data());
        ops_symgs(a, a->r, a->z);
        gpu.read_vector(a->z, results.data() + rows);
        return results;
    }

    [[nodiscard]] matrix *finest() const
    {
        return built->levels[0].a;
    }

    backend table;
    Model model;
    hierarchy *built;
};

template <typename T>
std::vector<T> downloaded(device *device, const T *block, size_t count)
{
    std::vector<T> items(count);
    gpu_copy_out(device, items.data(), block, count * sizeof(T));
    return items;
}

template <typename T>
void overwrite(device *device, T *block, const std::vector<T> &items)
{
    gpu.memory->copy_in(device, block, items.data(), items.size() * sizeof(T));
}
