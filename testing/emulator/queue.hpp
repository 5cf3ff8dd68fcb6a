// Work that is put off until something waits for it. Only what is waited for runs, so a missing wait shows.
#pragma once

#include <hip/hip_runtime.h>

#include <deque>
#include <memory>
#include <utility>

namespace emulator
{

class Queue;

// The point where a queue has finished its first `count` steps. Without a queue, it is reached.
struct Mark {
    std::shared_ptr<Queue> queue;
    uint64_t count = 0;

    [[nodiscard]] bool reached() const;
};

class Queue : public std::enable_shared_from_this<Queue>
{
public:
    void push(Work work)
    {
        steps.push_back({std::move(work), {}});
    }

    void wait_for(const Mark &mark)
    {
        if (!mark.reached())
            steps.push_back({nullptr, mark});
    }

    Mark end()
    {
        return {shared_from_this(), finished + steps.size()};
    }

    // Hands `take` all the work that must precede the mark, in a valid order, and no other.
    template <typename Take>
    static void advance_to(const Mark &mark, const Take &take)
    {
        while (!mark.reached()) {
            Queue &queue = *mark.queue;
            Step step = std::move(queue.steps.front());
            queue.steps.pop_front();
            if (step.work)
                take(step.work);
            else
                advance_to(step.awaited, take);
            queue.finished++;
        }
    }

private:
    friend Mark;

    struct Step {
        Work work;
        Mark awaited;
    };

    std::deque<Step> steps;
    uint64_t finished = 0;
};

inline bool Mark::reached() const
{
    return !queue || queue->finished >= count;
}

} // namespace emulator
