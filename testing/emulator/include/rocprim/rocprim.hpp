// The emulator's part of rocPRIM, over the C++ library. Each call is ordered in its stream. With no storage
// it only states how much it needs, and otherwise it overwrites that much.
#pragma once

#include <hip/hip_runtime.h>

#include <algorithm>
#include <iterator>
#include <numeric>
#include <vector>

namespace rocprim
{

template <typename T = void>
using plus = std::plus<T>;

namespace detail
{

template <typename Iterator>
using value_of = typename std::iterator_traits<Iterator>::value_type;

// The real algorithms keep some state for each block of items, and a sort also a copy of its input.
inline size_t storage_bytes_for(size_t size, size_t copied_bytes_per_item = 0)
{
    return 256 + size / 64 + size * copied_bytes_per_item;
}

template <typename... Iterators>
hipError_t run(void *storage, size_t &storage_bytes, size_t needed_bytes, hipStream_t stream,
               const emulator::Work &work, Iterators... arrays)
{
    if (storage == nullptr) {
        storage_bytes = needed_bytes;
        return hipSuccess;
    }
    if (storage_bytes < needed_bytes)
        return emulator::fail(hipErrorInvalidValue);
    if (!(emulator::is_valid_argument(arrays) && ...))
        return emulator::fail(hipErrorIllegalAddress);
    const hipError_t error = hipMemsetAsync(storage, 0xA5, needed_bytes, stream);
    return error != hipSuccess ? error : emulator::submit(stream, work);
}

// Where each output comes from, in a stable sort by bits [begin_bit, end_bit) of the keys.
template <typename Keys>
std::vector<size_t> radix_order(Keys keys, size_t size, unsigned begin_bit, unsigned end_bit)
{
    using Key = value_of<Keys>;
    constexpr uint64_t sign = std::is_signed_v<Key> ? uint64_t{1} << (8 * sizeof(Key) - 1) : 0;
    std::vector<uint64_t> digits(size);
    for (size_t i = 0; i < size; i++) {
        const uint64_t bits = static_cast<std::make_unsigned_t<Key>>(keys[i]) ^ sign;
        digits[i] = bits << (64 - end_bit) >> (64 - end_bit + begin_bit);
    }
    std::vector<size_t> order(size);
    std::iota(order.begin(), order.end(), size_t{0});
    std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return digits[a] < digits[b]; });
    return order;
}

template <typename Input, typename Output>
void gather(Input input, Output output, const std::vector<size_t> &order)
{
    for (size_t i = 0; i < order.size(); i++)
        output[i] = input[order[i]];
}

template <typename Input, typename Output>
bool overlap(Input input, Output output, size_t size)
{
    if constexpr (std::is_pointer_v<Input> && std::is_pointer_v<Output>) {
        const std::less<const void *> before;
        return input != nullptr && before(input, output + size) && before(output, input + size);
    } else {
        return false;
    }
}

template <typename Keys>
bool are_key_bits(unsigned begin_bit, unsigned end_bit)
{
    return begin_bit < end_bit && end_bit <= 8 * sizeof(value_of<Keys>);
}

} // namespace detail

template <typename KeysIn, typename KeysOut, typename ValuesIn, typename ValuesOut>
hipError_t radix_sort_pairs(void *storage, size_t &storage_bytes, KeysIn keys_in, KeysOut keys_out,
                            ValuesIn values_in, ValuesOut values_out, size_t size, unsigned begin_bit = 0,
                            unsigned end_bit = 8 * sizeof(detail::value_of<KeysIn>),
                            hipStream_t stream = nullptr)
{
    if (!detail::are_key_bits<KeysIn>(begin_bit, end_bit) ||
        (storage != nullptr &&
         (detail::overlap(keys_in, keys_out, size) || detail::overlap(values_in, values_out, size))))
        return emulator::fail(hipErrorInvalidValue);
    const auto sort = [=] {
        const std::vector<size_t> order = detail::radix_order(keys_in, size, begin_bit, end_bit);
        detail::gather(keys_in, keys_out, order);
        detail::gather(values_in, values_out, order);
    };
    const size_t item_bytes = sizeof(detail::value_of<KeysIn>) + sizeof(detail::value_of<ValuesIn>);
    return detail::run(storage, storage_bytes, detail::storage_bytes_for(size, item_bytes), stream, sort,
                       keys_in, keys_out, values_in, values_out);
}

// Sums have the type of `initial`.
template <typename Input, typename Output, typename Sum, typename Operation = plus<detail::value_of<Input>>>
hipError_t exclusive_scan(void *storage, size_t &storage_bytes, Input input, Output output, Sum initial,
                          size_t size, Operation operation = {}, hipStream_t stream = nullptr)
{
    const auto scan = [=] {
        Sum sum = initial;
        for (size_t i = 0; i < size; i++) {
            const Sum item = input[i];
            output[i] = sum;
            if (i + 1 < size)
                sum = operation(sum, item);
        }
    };
    return detail::run(storage, storage_bytes, detail::storage_bytes_for(size), stream, scan, input, output);
}

} // namespace rocprim
