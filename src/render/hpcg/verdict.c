/* The checks, and whether a run is valid and official, in words. */
#include "render/hpcg/writers.h"

#include "base/figures.h"
#include "base/message.h"
#include "probes/hpcg/diagnosis.h"

#include <math.h>

static void describe_iteration_count(struct message *text, const struct result *result)
{
    int count = result->counted_iterations;
    message_set(text, "%d iterations of at most %d reach a scaled residual of %s, for a tolerance of %s",
                count, MAX_ITERATIONS,
                figure_general(count > 0 ? result->optimized_residuals[count - 1] : 1).text,
                figure_general(result->tolerance).text);
}

static void describe_set_residual(struct message *text, const struct result *result)
{
    int set = result->validation.first_bad_set;
    if (result->validation.outcomes[CHECK_SET_RESIDUAL] == OUTCOME_FAILED)
        message_set(text, "set %d ends at a scaled residual of %s, for", set,
                    figure_general(result->sets[set].scaled_residual).text);
    else
        message_set(text, "no set ends far above");
    message_append(text, " a tolerance of %s", figure_general(result->tolerance).text);
}

struct message check_describe(enum check check, const struct result *result)
{
    const struct validation *validation = &result->validation;
    struct message text = {""};
    switch (check) {
    case CHECK_SPECTRAL:
        message_set(&text,
                    "%d iterations without the preconditioner (at most %d) and %d with it (at most %d)",
                    validation->spectral_plain_iterations, SPECTRAL_PLAIN_LIMIT,
                    validation->spectral_preconditioned_iterations, SPECTRAL_PRECONDITIONED_LIMIT);
        break;
    case CHECK_SYMMETRY:
        message_set(&text, "the departure is %s for SpMV and %s for MG (at most 1)",
                    figure_general(validation->spmv_departure).text,
                    figure_general(validation->mg_departure).text);
        break;
    case CHECK_ITERATION_COUNT:
        describe_iteration_count(&text, result);
        break;
    case CHECK_REPRODUCIBILITY:
        message_set(&text, "the variance of the sets' scaled residuals is %s (below 1e-06)",
                    figure_general(result->residual_variance).text);
        break;
    case CHECK_MATRIX:
        message_set(&text, "the largest entry of |A*1 - b| is %s (the nonzero counts must be right too)",
                    figure_general(validation->matrix_error).text);
        break;
    case CHECK_SMOOTHER:
        message_set(&text, "a sweep and plain products differ by a relative %s",
                    figure_general(validation->smoother_error).text);
        break;
    case CHECK_CROSS:
        message_set(&text, "the residuals and those of the reference back end differ by a relative %s",
                    figure_general(validation->cross_check_error).text);
        break;
    case CHECK_SET_RESIDUAL:
        describe_set_residual(&text, result);
        break;
    case CHECK_COUNT:
        break;
    }
    return text;
}

bool any_check_failed(const struct result *result)
{
    for (int check = 0; check < CHECK_COUNT; check++)
        if (result->validation.outcomes[check] == OUTCOME_FAILED)
            return true;
    return false;
}

void checks_print(FILE *stream, const struct result *result, enum outcome outcome)
{
    for (int check = 0; check < CHECK_COUNT; check++)
        if (result->validation.outcomes[check] == outcome)
            fprintf(stream, "  Check %s %s: %s\n", check_name(check), outcome_name(outcome),
                    check_describe(check, result).text);
}

const char *shortfall_name(enum shortfall shortfall)
{
    static const char *const names[] = {[SHORTFALL_VALIDITY] = "validity",
                                        [SHORTFALL_RUNTIME] = "runtime",
                                        [SHORTFALL_MEMORY] = "memory",
                                        [SHORTFALL_EMULATED] = "real_device",
                                        [SHORTFALL_COMPLETION] = "completion"};
    return names[shortfall];
}

struct message shortfall_describe(enum shortfall shortfall, const struct run *run)
{
    struct message text = {""};
    switch (shortfall) {
    case SHORTFALL_VALIDITY:
        message_set(&text, "a valid result%s", run->plan->has_tolerance ? ", so no --tol" : "");
        break;
    case SHORTFALL_RUNTIME:
        message_set(&text, "timed sets of at least %g s (these took %.1f s)", OFFICIAL_SECONDS,
                    floor(10 * run->result->total.seconds) / 10); /* a near miss must not read as the limit */
        break;
    case SHORTFALL_MEMORY:
        message_set(&text, "a problem that fills at least %g%% of the memory (this one fills %s)",
                    100 * OFFICIAL_MEMORY_FRACTION, figure_percent_down(run->result->data_fraction).text);
        break;
    case SHORTFALL_EMULATED:
        message_set(&text, "a real device (this GPU is emulated on the CPU, so its rates mean nothing)");
        break;
    case SHORTFALL_COMPLETION:
        message_set(&text, "to reach its end (this one was cut short after %d set%s: %s)",
                    run->result->set_count, plural(run->result->set_count), printable(run->cut_short).text);
        break;
    }
    return text;
}

static const char *standing(const struct run *run)
{
    if (run->cut_short)
        return "cut short and not official";
    if (run->result->valid)
        return run->result->shortfalls ? "VALID but not official" : "VALID and official";
    return run->plan->has_tolerance && !any_check_failed(run->result) ? "not validated" : "INVALID";
}

void verdict_print(FILE *stream, const struct run *run)
{
    const struct result *result = run->result;
    fprintf(stream, "Verdict: %s, ", standing(run));
    if (result->valid)
        fprintf(stream, "%s GFLOP/s ", figure_fixed(result->rating_gflops, 6).text);
    fprintf(stream, "on the %s%s back end under the %s rule set\n",
            result->shortfalls & SHORTFALL_EMULATED ? "emulated " : "", backends_name(run).text,
            rules_name(run->plan->rules));
    checks_print(stream, result, OUTCOME_FAILED);
    for (unsigned flag = 1; flag <= result->shortfalls; flag *= 2)
        if (result->shortfalls & flag)
            fprintf(stream, "  An official run needs %s\n", shortfall_describe(flag, run).text);
}
