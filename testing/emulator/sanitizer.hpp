// AddressSanitizer's interface. The functions are null in a program without it.
#pragma once

#include <cstddef>

extern "C" {
[[gnu::weak]] void __asan_poison_memory_region(const volatile void *start, size_t bytes);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);
[[gnu::weak]] void __sanitizer_start_switch_fiber(void **fake_stack, const void *stack, size_t stack_bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void *fake_stack, const void **left, size_t *left_bytes);
}
