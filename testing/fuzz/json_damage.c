#include "json_damage.h"

#include "base/random.h"

#include <stdbool.h>

static json_t *odd_value(uint64_t *seed)
{
    static const char *const values[] = {
        "null",
        "true",
        "false",
        "0",
        "-1",
        "1",
        "2147483648",
        "9223372036854775807",
        "1e308",
        "-1e308",
        "5e-324",
        "\"\"",
        "[]",
        "{}",
        "[{}]",
        "[0,0]",
        "\"INCLUDE\"",
        "\"SCOREP_X\"",
        "\"%s</script>\\nVerdict: \"",
    };
    return json_loads(values[random_next(seed) % (sizeof values / sizeof *values)], JSON_DECODE_ANY, NULL);
}

static bool goes_deeper(const json_t *value, uint64_t *seed)
{
    return json_object_size(value) + json_array_size(value) > 0 && random_next(seed) % 8 != 0;
}

static void damage_array(json_t *array, uint64_t *seed)
{
    size_t index = random_next(seed) % json_array_size(array);
    json_t *item = json_array_get(array, index);
    if (goes_deeper(item, seed))
        json_damage(item, seed);
    else if (random_next(seed) % 4 == 0)
        json_array_remove(array, index);
    else if (random_next(seed) % 3 == 0)
        json_array_append_new(array, json_deep_copy(item));
    else
        json_array_set_new(array, index, odd_value(seed));
}

static void damage_object(json_t *object, uint64_t *seed)
{
    void *member = json_object_iter(object);
    for (size_t skipped = random_next(seed) % json_object_size(object); skipped > 0; skipped--)
        member = json_object_iter_next(object, member);
    if (goes_deeper(json_object_iter_value(member), seed))
        json_damage(json_object_iter_value(member), seed);
    else if (random_next(seed) % 4 == 0)
        json_object_del(object, json_object_iter_key(member));
    else
        json_object_iter_set_new(object, member, odd_value(seed));
}

void json_damage(json_t *root, uint64_t *seed)
{
    if (json_array_size(root) > 0)
        damage_array(root, seed);
    else if (json_object_size(root) > 0)
        damage_object(root, seed);
}
