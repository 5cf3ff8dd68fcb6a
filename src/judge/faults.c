#include "judge/faults.h"

#include <math.h>
#include <strings.h>

struct message failure_text(enum failure failure, const char *which)
{
    static const char *const texts[FAILURE_KINDS][2] = {
        [FAILURE_CUT_SHORT] = {"", "run was cut short"},
        [FAILURE_INVALID] = {"", "result is INVALID"},
        [FAILURE_CORRUPTION] = {"data arrived corrupted in ", "run"},
        [FAILURE_DEVICE] = {"a device of ", "run failed a check"},
        [FAILURE_NODE] = {"a node of ", "run failed"},
        [FAILURE_UNTESTED_NODE] = {"a node of ", "run is untested"},
    };
    struct message text;
    message_set(&text, "%sthe %s%s%s", texts[failure][0], which, *which ? " " : "", texts[failure][1]);
    return text;
}

enum failure first_failure(const struct digest *digest)
{
    return (enum failure)(ffs((int)digest->failures) - 1);
}

/* The same in every result, whichever way round a pair is named. */
static struct message key_of(const struct digest *digest, const struct past_finding *finding, int index)
{
    const struct accusation *accusation = &finding->accusations[index];
    int ends[2] = {accusation->one, accusation->other};
    for (int end = 0; end < 2 && accusation->subject == SUBJECT_DEVICE; end++)
        ends[end] = ends[end] < 0 ? ends[end] : digest->slots.items[ends[end]].device;
    struct message key;
    message_set(&key, "%d %d %d %s", (int)accusation->subject, ends[ends[0] > ends[1]],
                ends[ends[0] <= ends[1]], finding->kind);
    return key;
}

bool *findings_are_new(const struct digest *digest, const struct digest *earlier)
{
    size_t room = 0;
    for (int i = 0; i < earlier->finding_count; i++)
        room += earlier->findings[i].accusation_count;
    struct names accused = {0};
    double *factors = memory_allocate(room, sizeof *factors);
    for (int i = 0; i < earlier->finding_count; i++)
        for (int j = 0; j < earlier->findings[i].accusation_count; j++) {
            double *factor = &factors[names_add(&accused, key_of(earlier, &earlier->findings[i], j).text)];
            *factor = fmax(*factor, earlier->findings[i].factor);
        }
    bool *is_new = memory_allocate(digest->finding_count, sizeof *is_new);
    for (int i = 0; i < digest->finding_count; i++)
        for (int j = 0; j < digest->findings[i].accusation_count; j++) {
            int known = names_find(&accused, key_of(digest, &digest->findings[i], j).text);
            struct reference then = {.value = known != NONE && factors[known] > 0 ? factors[known] : NAN};
            is_new[i] |=
                known == NONE ||
                judge(&policies[POLICY_PAST_FAULT], digest->findings[i].factor, then).outcome == JUDGED_WORSE;
        }
    memory_free(factors);
    names_free(&accused);
    return is_new;
}
