#include "backend/model.hpp"

#include <algorithm>
#include <numeric>
#include <random>

extern "C" {
#include "problem/geometry.h"
}

namespace
{

using Random = std::mt19937_64;

int below(Random &random, int limit)
{
    return static_cast<int>(random() % static_cast<uint64_t>(limit));
}

double signed_fraction(Random &random)
{
    return std::uniform_real_distribution<double>(-1, 1)(random);
}

// All ranks' values, one rank after another. Tests run on one node.
Values gather(const Values &x)
{
    Values all(x.size() * comm_size());
    comm_node_allgather(x.data(), x.size() * sizeof(double), all.data());
    return all;
}

double row_sum(const std::vector<Term> &terms, const Values &local, const Values &all)
{
    double sum = 0;
    for (const Term &term : terms)
        sum += term.value *
               (term.rank == comm_rank() ? local[term.row] : all[term.rank * local.size() + term.row]);
    return sum;
}

ModelLevel empty_level(int nx, int ny, int nz)
{
    ModelLevel level = {};
    level.layout = {comm_rank(), {}, {nx, ny, nz}, 0, 0, 0, nullptr};
    process_grid_default(comm_size(), level.layout.grid);
    level.diagonal.resize(static_cast<size_t>(nx) * ny * nz);
    level.terms.resize(level.diagonal.size());
    return level;
}

ModelLevel stencil_level(int nx, int ny, int nz, bool has_coarse_level)
{
    ModelLevel level = empty_level(nx, ny, nz);
    const int *grid = level.layout.grid, rank = comm_rank();
    for (int32_t row = 0; row < level.rows(); row++) {
        int i = row % nx, j = row / nx % ny, k = row / nx / ny;
        level.diagonal[row] = 26;
        if (has_coarse_level && i % 2 == 0 && j % 2 == 0 && k % 2 == 0)
            level.coarse_points.push_back(row);
        for (int cell = 0; cell < 27; cell++) {
            int x = rank % grid[0] * nx + i + cell % 3 - 1;
            int y = rank / grid[0] % grid[1] * ny + j + cell / 3 % 3 - 1;
            int z = rank / grid[0] / grid[1] * nz + k + cell / 9 - 1;
            if (cell != 13 && std::min({x, y, z}) >= 0 && x < grid[0] * nx && y < grid[1] * ny &&
                z < grid[2] * nz)
                level.terms[row].push_back({x / nx + grid[0] * (y / ny + grid[1] * (z / nz)),
                                            x % nx + nx * (y % ny + ny * (z % nz)), -1});
        }
    }
    return level;
}

void add_term(ModelLevel &level, int32_t row, int rank, int32_t column)
{
    auto &terms = level.terms[row];
    auto is_same = [&](const Term &term) { return term.rank == rank && term.row == column; };
    if ((rank != comm_rank() || column != row) && std::none_of(terms.begin(), terms.end(), is_same))
        terms.push_back({rank, column, 0});
}

// A dominant diagonal keeps rounding errors from growing in a sweep.
void draw_values(ModelLevel &level, Random &random)
{
    for (int32_t row = 0; row < level.rows(); row++) {
        std::shuffle(level.terms[row].begin(), level.terms[row].end(), random);
        level.diagonal[row] = 1.5 + signed_fraction(random);
        for (Term &term : level.terms[row]) {
            term.value = signed_fraction(random);
            level.diagonal[row] += std::abs(term.value);
        }
    }
}

ModelLevel random_level(int32_t rows, int32_t coarse_rows, int32_t clique, Random &random)
{
    ModelLevel level = empty_level(rows, 1, 1);
    std::vector<int32_t> shuffled(rows);
    std::iota(shuffled.begin(), shuffled.end(), 0);
    std::shuffle(shuffled.begin(), shuffled.end(), random);
    level.coarse_points.assign(shuffled.begin(), shuffled.begin() + coarse_rows);

    for (int32_t row = 0; row < rows; row++) {
        for (int length = below(random, 50) ? below(random, 7) : below(random, 45); length > 0; length--) {
            // Ranks read only from those below them, so messages go one way.
            int rank = below(random, 8) ? comm_rank() : below(random, comm_rank() + 1);
            add_term(level, row, rank, below(random, rows));
        }
    }
    // Rows that all depend on each other need a colour each, and may need more than a 64-bit mask has.
    std::shuffle(shuffled.begin(), shuffled.end(), random);
    for (int i = 0; i < std::min(rows, clique); i++)
        for (int j = 0; j < i; j++)
            add_term(level, shuffled[i], comm_rank(), shuffled[j]);
    draw_values(level, random);
    return level;
}

// Each term is stored in only one of its two rows.
ModelLevel banded_level(const std::vector<int32_t> &starts, int32_t coarse_rows, Band band, Random &random)
{
    ModelLevel level = empty_level(starts.back(), 1, 1);
    for (int32_t point = 0; point < coarse_rows; point++)
        level.coarse_points.push_back(2 * point + below(random, 2));
    auto join = [&](int32_t one, int32_t other) {
        if (below(random, 2) == 0)
            std::swap(one, other);
        add_term(level, one, comm_rank(), other);
    };
    for (size_t layer = 0; layer + 1 < starts.size(); layer++) {
        const int32_t first = band == Band::unbroken ? 0 : starts[layer];
        for (int32_t row = starts[layer]; row < starts[layer + 1]; row++) {
            for (int back : {1, 2 + below(random, 3), 2 + below(random, 3)})
                join(row, std::max(first, row - back));
            for (int terms = layer > 0 ? 1 + below(random, 12) : 0; terms > 0; terms--)
                join(row,
                     std::min(starts[layer] - 1, starts[layer - 1] + row - starts[layer] + below(random, 8)));
            if (below(random, 20) == 0)
                add_term(level, row, (comm_rank() + 1) % comm_size(), row);
        }
    }
    if (band == Band::skipping)
        join(starts[1] - 1, starts[2]);
    draw_values(level, random);
    return level;
}

template <typename T>
T *counted_copy(const std::vector<T> &items)
{
    return static_cast<T *>(memory_duplicate(items.data(), items.size(), sizeof(T)));
}

sparse_rows triangle(const ModelLevel &level, bool is_upper)
{
    std::vector<int64_t> starts = {0};
    std::vector<int32_t> columns;
    Values values;
    for (int32_t row = 0; row < level.rows(); row++) {
        for (const Term &term : level.terms[row]) {
            if (term.rank == comm_rank() && (term.row > row) == is_upper) {
                columns.push_back(term.row);
                values.push_back(term.value);
            }
        }
        starts.push_back(static_cast<int64_t>(columns.size()));
    }
    return {counted_copy(starts), counted_copy(columns), counted_copy(values)};
}

ghost_nonzeros ghosts(const ModelLevel &level)
{
    std::vector<int32_t> rows;
    std::vector<int64_t> columns;
    Values values;
    for (int32_t row = 0; row < level.rows(); row++) {
        for (const Term &term : level.terms[row]) {
            if (term.rank == comm_rank())
                continue;
            geometry owner = level.layout;
            owner.rank = term.rank;
            box its_box = geometry_box(&owner);
            rows.push_back(row);
            columns.push_back(box_global_row(&its_box, box_point(&its_box, term.row)));
            values.push_back(term.value);
        }
    }
    return {static_cast<int64_t>(rows.size()), counted_copy(rows), counted_copy(columns),
            counted_copy(values)};
}

} // namespace

Values ModelLevel::product(const Values &x) const
{
    Values all = gather(x), y(x.size());
    for (int32_t row = 0; row < rows(); row++)
        y[row] = diagonal[row] * x[row] + row_sum(terms[row], x, all);
    return y;
}

Values ModelLevel::sweep(const Values &r, Values x) const
{
    const Values frozen = gather(x);
    auto relax = [&](int32_t row) { x[row] = (r[row] - row_sum(terms[row], x, frozen)) / diagonal[row]; };
    std::for_each(order.begin(), order.end(), relax);
    std::for_each(order.rbegin(), order.rend(), relax);
    return x;
}

Values ModelLevel::restricted_residual(const Values &r, const Values &x) const
{
    Values ax = product(x), coarse_r;
    for (int32_t row : coarse_points)
        coarse_r.push_back(r[row] - ax[row]);
    return coarse_r;
}

Values ModelLevel::prolonged(const Values &coarse_x, Values x) const
{
    for (size_t row = 0; row < coarse_points.size(); row++)
        x[coarse_points[row]] += coarse_x[row];
    return x;
}

sparse_matrix ModelLevel::to_sparse_matrix() const
{
    return {rows(),
            counted_copy(diagonal),
            triangle(*this, false),
            triangle(*this, true),
            ghosts(*this),
            static_cast<int32_t>(coarse_points.size()),
            counted_copy(coarse_points)};
}

Values Model::vcycle(const Values &r, size_t depth) const
{
    const ModelLevel &level = levels[depth];
    Values x = level.sweep(r, Values(r.size()));
    if (depth + 1 == levels.size())
        return x;
    return level.sweep(r, level.prolonged(vcycle(level.restricted_residual(r, x), depth + 1), x));
}

Model stencil_model(int nx, int ny, int nz)
{
    Model model = {"stencil", true, {}};
    for (int depth = 0; depth < LEVELS; depth++)
        model.levels.push_back(stencil_level(nx >> depth, ny >> depth, nz >> depth, depth + 1 < LEVELS));
    return model;
}

Model damaged_stencil_model(int nx, int ny, int nz, uint64_t seed)
{
    Random random(seed * 1000 + comm_rank());
    Model model = {"damaged stencil, seed " + std::to_string(seed), false, stencil_model(nx, ny, nz).levels};
    for (ModelLevel &level : model.levels) {
        for (int32_t row = 0; row < level.rows(); row++) {
            auto &terms = level.terms[row];
            terms.erase(
                std::remove_if(terms.begin(), terms.end(), [&](auto) { return below(random, 10) == 0; }),
                terms.end());
            if (below(random, 500) == 0)
                add_term(level, row, below(random, comm_size()), below(random, level.rows()));
        }
        draw_values(level, random);
    }
    return model;
}

Model random_model(uint64_t seed, int32_t least_rows, int32_t clique)
{
    Random same_on_all_ranks(seed), random(seed * 1000 + comm_rank());
    const int32_t rows[LEVELS + 1] = {least_rows + below(same_on_all_ranks, 500),
                                      200 + below(same_on_all_ranks, 300), 10 + below(same_on_all_ranks, 60),
                                      1 + below(same_on_all_ranks, 3), 0};
    Model model = {"random, seed " + std::to_string(seed), false, {}};
    for (int depth = 0; depth < LEVELS; depth++)
        model.levels.push_back(random_level(rows[depth], rows[depth + 1], clique, random));
    return model;
}

Model banded_model(uint64_t seed, Band band)
{
    Random same_on_all_ranks(seed), random(seed * 1000 + comm_rank());
    const int32_t layers[LEVELS] = {13, 7, 4, 3}, least_rows[LEVELS] = {300, 150, 70, 40};
    Model model = {
        "band " + std::to_string(static_cast<int>(band)) + ", seed " + std::to_string(seed), false, {}};
    for (int32_t depth = LEVELS - 1, coarse_rows = 0; depth >= 0; depth--) {
        std::vector<int32_t> starts = {0};
        for (int layer = 0; layer < layers[depth]; layer++)
            starts.push_back(starts.back() + least_rows[depth] +
                             below(same_on_all_ranks, least_rows[depth] / 8));
        model.levels.insert(model.levels.begin(), banded_level(starts, coarse_rows, band, random));
        coarse_rows = starts.back();
    }
    return model;
}

Values random_values(size_t count, uint64_t seed)
{
    Random random(seed * 1000 + comm_rank());
    Values values(count);
    std::generate(values.begin(), values.end(), [&] { return signed_fraction(random); });
    return values;
}
