#include "backend/audit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

extern "C" {
#include "solver/cg.h"
#include "solver/ops.h"
#include "solver/transport.h"
}

namespace
{

Values plus_scaled(Values x, double scale, const Values &y)
{
    for (size_t i = 0; i < x.size(); i++)
        x[i] += scale * y[i];
    return x;
}

double global_dot(const Values &x, const Values &y)
{
    return comm_sum(std::inner_product(x.begin(), x.end(), y.begin(), 0.0));
}

class LevelAudit
{
public:
    LevelAudit(level *subject, const ModelLevel &model, std::vector<std::string> &mismatches)
        : a(subject), table(*subject->hierarchy->backend), model(model), mismatches(mismatches),
          u(random_values(model.rows(), 1)), v(random_values(model.rows(), 2))
    {
    }

    void check_storage()
    {
        std::vector<int32_t> sorted = model.order, all(sorted.size());
        std::sort(sorted.begin(), sorted.end());
        std::iota(all.begin(), all.end(), 0);
        note("sweep_order", sorted == all);

        int64_t nonzeros = model.rows();
        for (const auto &terms : model.terms)
            nonzeros += static_cast<int64_t>(terms.size());
        note("nonzeros", table.nonzeros(a->a) == nonzeros);

        const schedule_trial *trials = a->schedule.trials;
        note("a schedule",
             std::none_of(trials, trials + a->schedule.count, [](auto &trial) { return trial.dropped; }));

        Values diagonal(model.rows());
        table.read_diagonal(a->a, diagonal.data());
        note("read_diagonal", diagonal == model.diagonal);

        vector *fresh = table.create_vector(a->a);
        compare("create_vector", fresh, Values(model.rows()));
        table.destroy_vector(fresh);
    }

    void check_rhs()
    {
        box own = geometry_box(&model.layout);
        table.generate_rhs(spoiled(a->r), &own);
        compare("generate_rhs", a->r, model.product(Values(model.rows(), 1)));
    }

    void check_vector_operations()
    {
        table.zero(spoiled(a->z));
        compare("zero", a->z, Values(model.rows()));
        ops_copy(a, spoiled(a->z), filled(a->r, u));
        compare("copy", a->z, u);
        ops_dot(a, a->r, filled(a->z, v), SCALAR_PAP);
        compare("dot", {ops_read(a, SCALAR_PAP)}, {global_dot(u, v)});

        table.write_scalar(a->hierarchy->device, SCALAR_RZ_ODD, 3);
        table.write_scalar(a->hierarchy->device, SCALAR_PAP, 8);
        const ratio factor = {-1, SCALAR_RZ_ODD, SCALAR_PAP};
        const Values combined = plus_scaled(u, -3.0 / 8, v);
        ops_waxpby(a, a->r, a->r, factor, a->z);
        compare("combine into x", a->r, combined);
        ops_waxpby(a, a->z, filled(a->r, u), factor, a->z);
        compare("combine into y", a->z, combined);
        ops_update_residual(a, a->r, factor, filled(a->z, v));
        compare("update_residual", a->r, combined);
        compare("norm of update_residual", {ops_read(a, SCALAR_RR)}, {global_dot(combined, combined)});
    }

    void check_matrix_operations()
    {
        ops_spmv(a, filled(a->r, u), spoiled(a->z));
        compare("product", a->z, model.product(u));
        ops_spmv_dot(a, a->r, spoiled(a->z), SCALAR_PAP);
        compare("spmv_dot", a->z, model.product(u));
        compare("sum of spmv_dot", {ops_read(a, SCALAR_PAP)}, {global_dot(u, model.product(u))});
        ops_symgs(a, a->r, filled(a->z, v));
        compare("smooth", a->z, model.sweep(u, v));
        compare("r after smooth", a->r, u);

        const Values smoothed = model.sweep(u, Values(model.rows()));
        ops_symgs_from_zero(a, a->r, spoiled(a->z));
        compare("smooth_from_zero", a->z, smoothed);
        if (a->coarser) {
            ops_restrict_residual(a, a->r, a->z, spoiled(a->coarser->r, model.coarse_points.size()));
            compare("restrict_residual", a->coarser->r, model.restricted_residual(u, smoothed));
        }
        table.undo_symgs(a->a, a->z, spoiled(a->r));
        compare("undo_symgs", a->r, u);
        if (a->coarser) {
            const Values coarse = random_values(model.coarse_points.size(), 3);
            ops_prolong(a, filled(a->coarser->z, coarse), filled(a->z, v));
            compare("prolong", a->z, model.prolonged(coarse, v));
        }
    }

    void check_vcycle(const Model &whole, const char *name)
    {
        filled(a->r, u);
        spoiled(a->z);
        vcycle(a);
        compare(name, a->z, whole.vcycle(u));
    }

private:
    vector *filled(vector *x, const Values &values) const
    {
        table.write_vector(x, values.data());
        return x;
    }

    // An output that is not wholly written, or is read first, shows as NaN.
    vector *spoiled(vector *x, size_t rows = 0) const
    {
        return filled(x, Values(rows ? rows : u.size(), NAN));
    }

    void note(const std::string &operation, bool agrees)
    {
        if (comm_min(agrees) == 0)
            mismatches.push_back(operation + " on level " + std::to_string(a->depth));
    }

    void compare(const std::string &operation, const Values &found, const Values &expected)
    {
        note(operation, std::equal(found.begin(), found.end(), expected.begin(), [](double x, double y) {
                 return std::abs(x - y) <= 1e-12 * (1 + std::abs(y));
             }));
    }

    void compare(const std::string &operation, const vector *x, const Values &expected)
    {
        Values found(expected.size());
        table.read_vector(x, found.data());
        compare(operation, found, expected);
    }

    level *a;
    const backend &table;
    const ModelLevel &model;
    std::vector<std::string> &mismatches;
    const Values u, v;
};

} // namespace

hierarchy *build_levels(const Subject &subject, Model &model)
{
    hierarchy *built = hierarchy_create(subject.table, subject.opened, subject.rules);
    for (const ModelLevel &level : model.levels) {
        if (model.is_generated) {
            hierarchy_generate_level(built, &level.layout, !level.coarse_points.empty());
        } else {
            sparse_matrix source = level.to_sparse_matrix();
            hierarchy_import_level(built, &level.layout, &source);
            sparse_matrix_free(&source);
        }
    }
    hierarchy_optimize(built, subject.order);
    choose_transport(built, TRANSPORT_MPI);
    for (level *each = built->levels; each; each = each->coarser)
        choose_schedule(each);
    check_schedules(built);
    for (size_t depth = 0; depth < model.levels.size(); depth++) {
        auto &order = model.levels[depth].order;
        order.resize(model.levels[depth].rows());
        if (subject.order == ROW_ORDER_NATURAL)
            std::iota(order.begin(), order.end(), 0);
        else
            subject.table->sweep_order(built->levels[depth].a, order.data());
    }
    return built;
}

std::vector<std::string> audit(const Subject &subject, Model model)
{
    std::vector<std::string> mismatches;
    hierarchy *built = build_levels(subject, model);
    for (size_t depth = 0; depth < model.levels.size(); depth++) {
        LevelAudit level(&built->levels[depth], model.levels[depth], mismatches);
        level.check_storage();
        if (model.is_generated)
            level.check_rhs();
        level.check_vector_operations();
        level.check_matrix_operations();
    }

    LevelAudit finest(built->levels, model.levels[0], mismatches);
    finest.check_vcycle(model, "vcycle");
    for (double &value : model.levels[0].diagonal)
        value *= 3;
    subject.table->write_diagonal(built->levels[0].a, model.levels[0].diagonal.data());
    finest.check_vcycle(model, "vcycle after write_diagonal");
    hierarchy_destroy(built);
    return mismatches;
}
