// Sorts and reduces 2^20 ints with Thrust, again and again. The vector and the scratch space of
// both algorithms come from cudaMalloc each time. It prints the median time of an iteration.
#include "common.cuh"

#include <thrust/device_vector.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/sort.h>

#include <exception>

constexpr int key_count = 1 << 20;

struct RandomKey {
    uint32_t seed;

    __host__ __device__ int operator()(uint32_t index) const
    {
        uint32_t bits = (seed * key_count + index) * 0x9e3779b1;
        bits = (bits ^ (bits >> 15)) * 0x85ebca6b;
        return int(bits >> 12);
    }
};

// Weighting each key by its place makes the sum depend on the order.
static uint64_t sort_and_reduce(uint32_t seed)
{
    auto random_keys =
        thrust::make_transform_iterator(thrust::counting_iterator<uint32_t>(0), RandomKey{seed});
    thrust::device_vector<int> keys(random_keys, random_keys + key_count);
    thrust::sort(keys.begin(), keys.end());
    return thrust::inner_product(keys.begin(), keys.end(), thrust::counting_iterator<uint64_t>(0),
                                 uint64_t(0));
}

int main(int argc, char **argv)
try {
    const int iterations = count_argument(argc, argv, 1, 500);
    if (iterations == 0 || argc > 2) {
        std::fprintf(stderr, "Usage: thrust_sort [ITERATIONS=500]\n");
        return 2;
    }
    Checksum checksum;
    std::vector<double> times;
    for (int iteration = 0; iteration < iterations; iteration++) {
        const auto start = Clock::now();
        checksum.add(sort_and_reduce(iteration));
        times.push_back(microseconds_since(start));
    }
    std::printf("checksum=%016" PRIx64 " iteration_us=%.1f\n", checksum.value,
                percentile(times, 50));
    return 0;
} catch (const std::exception &error) {
    fail("thrust_sort", error.what());
}
