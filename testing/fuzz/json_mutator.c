/* Makes half of libFuzzer's mutations keep the JSON well formed. */
#include "json_damage.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    json_t *root = seed % 2 ? json_loadb((const char *)data, size, 0, NULL) : NULL;
    if (!root)
        return LLVMFuzzerMutate(data, size, capacity);
    json_damage(root, &(uint64_t){seed});
    size_t length = json_dumpb(root, (char *)data, capacity, JSON_COMPACT);
    json_decref(root);
    return length < capacity ? length : capacity;
}
