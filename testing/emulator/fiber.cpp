#include "fiber.hpp"

#include "device.hpp"
#include "sanitizer.hpp"

#include <sys/mman.h>

#ifdef __x86_64__
// Saves the registers that a callee must keep. swapcontext also saves the signal mask, with a system call.
extern "C" void emulator_switch_stacks(void **save, void *resume);
asm(R"(
    .pushsection .text
    .globl emulator_switch_stacks
    .hidden emulator_switch_stacks
    .type emulator_switch_stacks, @function
emulator_switch_stacks:
    .irp name, rbp, rbx, r12, r13, r14, r15
    push %\name
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp name, r15, r14, r13, r12, rbx, rbp
    pop %\name
    .endr
    ret
    .size emulator_switch_stacks, . - emulator_switch_stacks
    .popsection
)");
#endif

namespace emulator
{
namespace
{

constexpr size_t mapped_bytes = size_t{256} << 10;
constexpr size_t guard_bytes = size_t{64} << 10;

Fiber *leaving = nullptr;
Fiber *arriving = nullptr;

} // namespace

Fiber::Fiber(Entry entry) : entry(entry)
{
    void *mapping =
        mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping, guard_bytes, PROT_NONE) != 0)
        die("no memory for a thread's stack");
    char *bottom = static_cast<char *>(mapping) + guard_bytes;

    // Stacks that all end at a page boundary would compete for the same few cache sets.
    static size_t fiber_count = 0;
    stack = bottom;
    stack_bytes = mapped_bytes - guard_bytes - fiber_count++ % 128 * 448;
#ifdef __x86_64__
    // Six registers, the address to resume at, and the null return address of start().
    auto *frame = reinterpret_cast<Entry *>(bottom + stack_bytes) - 8;
    frame[6] = start;
    stack_pointer = frame;
#else
    getcontext(&context);
    context.uc_stack.ss_sp = bottom;
    context.uc_stack.ss_size = stack_bytes;
    makecontext(&context, start, 0);
#endif
}

void Fiber::switch_to(Fiber &next)
{
    leaving = this;
    arriving = &next;
    if (__sanitizer_start_switch_fiber != nullptr)
        __sanitizer_start_switch_fiber(&fake_stack, next.stack, next.stack_bytes);
#ifdef __x86_64__
    emulator_switch_stacks(&stack_pointer, next.stack_pointer);
#else
    swapcontext(&context, &next.context);
#endif
    arrive();
}

void Fiber::start()
{
    arriving->arrive();
    arriving->entry();
}

// ASan also tells the bounds of the stack just left, which is how the caller's own become known.
void Fiber::arrive()
{
    if (__sanitizer_finish_switch_fiber != nullptr)
        __sanitizer_finish_switch_fiber(fake_stack, &leaving->stack, &leaving->stack_bytes);
}

} // namespace emulator
