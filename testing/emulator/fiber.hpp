// A stack and saved registers, on which a GPU thread can wait while others run.
#pragma once

#include <cstddef>

#ifndef __x86_64__
#include <ucontext.h>
#endif

namespace emulator
{

// Fibers last as long as the program.
class Fiber
{
public:
    using Entry = void (*)();

    Fiber() = default;           // stands for the caller's own stack
    explicit Fiber(Entry entry); // `entry` never returns

    // Called on the running fiber. Returns when another switches back.
    void switch_to(Fiber &next);

private:
    static void start();
    void arrive();

    Entry entry = nullptr;
    const void *stack = nullptr;
    size_t stack_bytes = 0;
    void *fake_stack = nullptr; // ASan's
#ifdef __x86_64__
    void *stack_pointer = nullptr;
#else
    ucontext_t context{};
#endif
};

} // namespace emulator
