// Multigrid levels as plain lists of terms, and HPCG's operations on them as plain loops.
// It shares no arithmetic with the program. Every rank must own equally many rows of a level.
#pragma once

#include <string>
#include <vector>

extern "C" {
#include "backend/backend.h"
}

using Values = std::vector<double>;

struct Term {
    int rank;
    int32_t row; // of that rank
    double value;
};

struct ModelLevel {
    geometry layout;
    Values diagonal;
    std::vector<std::vector<Term>> terms; // of each row, without the diagonal
    std::vector<int32_t> coarse_points;
    std::vector<int32_t> order; // of the forward sweep

    int32_t rows() const
    {
        return static_cast<int32_t>(diagonal.size());
    }

    Values product(const Values &x) const;
    Values sweep(const Values &r, Values x) const;
    Values restricted_residual(const Values &r, const Values &x) const;
    Values prolonged(const Values &coarse_x, Values x) const;

    // The caller frees it.
    sparse_matrix to_sparse_matrix() const;
};

struct Model {
    std::string name;
    bool is_generated; // by the back end itself, rather than imported
    std::vector<ModelLevel> levels;

    Values vcycle(const Values &r, size_t depth = 0) const;
};

// HPCG's own problem.
Model stencil_model(int nx, int ny, int nz);

// The same with random unsymmetric values, some terms removed and some added.
Model damaged_stencil_model(int nx, int ny, int nz, uint64_t seed);

// Nothing of the stencil: rows of any length in any order, and arbitrary coarse points and ghost columns.
// On each level, up to `clique` rows all depend on each other. `least_rows` is 500 or more.
Model random_model(uint64_t seed, int32_t least_rows = 6200, int32_t clique = 70);

// Random bands: in layers of unequal size, the same but for a term that skips a layer, or without a break.
enum class Band { layered, skipping, unbroken };
Model banded_model(uint64_t seed, Band band);

Values random_values(size_t count, uint64_t seed);
