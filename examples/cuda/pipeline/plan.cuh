// The plan of one frame: which temporary is made from which, and when each is released. It is
// random but fixed, and the same as that of the OpenCV program that the pipeline stands in for.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

constexpr int temporaries_per_frame = 800;
constexpr size_t most_alive = 25;
constexpr int steps_per_tap = 16;
constexpr int tap_alignment = 64;

// The multiply-with-carry generator of cv::RNG, so that a seed gives the same plan as there.
struct Random {
    uint64_t state;

    int below(size_t bound)
    {
        state = uint64_t(uint32_t(state)) * 4164903690U + (state >> 32);
        return int(uint32_t(state) % bound);
    }
};

struct Size {
    int width;
    int height;

    bool operator==(const Size &other) const
    {
        return width == other.width && height == other.height;
    }
};

constexpr Size camera_size = {1280, 720};
constexpr Size resized_sizes[] = {{64, 64},   {128, 128}, {160, 120}, {320, 240}, {417, 311},
                                  {640, 360}, {640, 480}, {960, 540}, {1280, 720}};

// Each value is the bytes in a pixel.
enum class Format {
    gray = 1,
    color = 3,
    real = 4
};

enum class Operation {
    upload,
    resize,
    convert,
    invert,
    blend,
    difference,
    merge,
    to_gray
};

// Step i makes temporary i from the temporaries `first` and `second`.
struct Step {
    Operation operation = Operation::upload;
    Size size = camera_size;
    Format format = Format::color;
    int first = -1;
    int second = -1;
    bool releases_first = false;
    // Where the result's middle row goes in the host's buffer of taps, or -1 for nowhere.
    int tap = -1;

    int row_bytes() const
    {
        return size.width * int(format);
    }
};

struct Plan {
    std::vector<Step> steps;
    // The temporaries that are alive after the last step.
    std::vector<int> alive;
    size_t bytes = 0;
    int tap_bytes = 0;
};

inline void choose_operation(Step &step, Random &random)
{
    const Size input_size = step.size;
    int roll = random.below(100);
    if (roll < 30) {
        step.operation = Operation::resize;
        while (step.size == input_size)
            step.size = resized_sizes[random.below(std::size(resized_sizes))];
    } else if (roll < 60 && step.second >= 0) {
        step.operation = roll < 52 ? Operation::blend : Operation::difference;
    } else if (roll < 68) {
        step.operation = Operation::invert;
    } else if (step.format == Format::color) {
        step.operation = Operation::to_gray;
        step.format = Format::gray;
    } else if (step.format == Format::gray && roll % 2 == 1) {
        step.operation = Operation::merge;
        step.format = Format::color;
    } else {
        step.operation = Operation::convert;
        step.format = step.format == Format::gray ? Format::real : Format::gray;
    }
}

inline Step next_step(const Plan &plan, Random &random)
{
    Step step;
    step.first = plan.alive[random.below(plan.alive.size())];
    step.releases_first = plan.alive.size() == most_alive - 1;
    step.size = plan.steps[step.first].size;
    step.format = plan.steps[step.first].format;
    for (int index : plan.alive) {
        const Step &other = plan.steps[index];
        if (index != step.first && other.size == step.size && other.format == step.format)
            step.second = index;
    }
    choose_operation(step, random);
    if (step.second < 0)
        step.second = step.first;
    return step;
}

inline void place_taps(Plan &plan)
{
    for (int index = 0; index < temporaries_per_frame; index++) {
        bool survives = std::count(plan.alive.begin(), plan.alive.end(), index) > 0;
        if (index % steps_per_tap != 0 && !survives)
            continue;
        Step &step = plan.steps[index];
        step.tap = plan.tap_bytes;
        plan.tap_bytes += (step.row_bytes() + tap_alignment - 1) / tap_alignment * tap_alignment;
    }
}

inline Plan make_plan(uint64_t seed)
{
    Random random{seed};
    Plan plan;
    for (int index = 0; index < temporaries_per_frame; index++) {
        Step step = index == 0 ? Step() : next_step(plan, random);
        plan.steps.push_back(step);
        plan.bytes += size_t(step.row_bytes()) * step.size.height;
        plan.alive.push_back(index);
        if (step.releases_first)
            plan.alive.erase(std::find(plan.alive.begin(), plan.alive.end(), step.first));
    }
    place_taps(plan);
    return plan;
}

// The plan of the first seed whose temporaries sum to 500 MB within 1%.
inline Plan choose_plan()
{
    for (uint64_t seed = 1;; seed++) {
        Plan plan = make_plan(seed);
        if (plan.bytes > 495e6 && plan.bytes < 505e6)
            return plan;
    }
}
