/* In place of libFuzzer: gives a target the same damaged copies of the JSON files named on every run. */
#include "json_damage.h"
#include "target.h"

#include <string.h>

enum { ROUNDS = 80, MOST_DAMAGES = 3 };

static void give_damaged_copy(const json_t *sample, uint64_t seed)
{
    json_t *copy = json_deep_copy(sample);
    for (uint64_t damages = 1 + seed % MOST_DAMAGES; damages > 0; damages--)
        json_damage(copy, &seed);
    char *text = json_dumps(copy, JSON_COMPACT);
    LLVMFuzzerTestOneInput((const uint8_t *)text, strlen(text));
    free(text);
    json_decref(copy);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        json_t *sample = json_load_file(argv[i], 0, NULL);
        require(sample, "the sample is JSON");
        accepted_inputs = 0;
        for (int round = 0; round < ROUNDS; round++)
            give_damaged_copy(sample, round);
        json_decref(sample);
        printf("%s: %ld of %d damaged copies were accepted\n", argv[i], accepted_inputs, ROUNDS);
        require(accepted_inputs > 0 && accepted_inputs < ROUNDS, "some copies are accepted and some refused");
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
