// One thread's part of the pipeline: a stream, a scene, and the operations of a frame.
#pragma once

#include "common.cuh"
#include "pipeline/plan.cuh"

#include <opencv2/core.hpp>
#include <opencv2/core/cuda.hpp>
#include <opencv2/cudaarithm.hpp>
#include <opencv2/cudawarping.hpp>

#include <algorithm>
#include <vector>

// The camera pans over a scene that is this much wider and higher than a frame.
constexpr int margin = 64;

inline cv::Size size_of(const Step &step)
{
    return {step.size.width, step.size.height};
}

inline int type_of(const Step &step)
{
    if (step.format == Format::real)
        return CV_32FC1;
    return step.format == Format::color ? CV_8UC3 : CV_8UC1;
}

// Each operation writes every pixel of the result, which OpenCV allocates if it is empty.
inline void compute(const Step &step, const cv::cuda::GpuMat &first, const cv::cuda::GpuMat &second,
                    cv::cuda::GpuMat &result, cv::cuda::Stream &stream)
{
    switch (step.operation) {
    case Operation::convert:
        return first.convertTo(result, type_of(step), stream);
    case Operation::invert:
        return first.convertTo(result, type_of(step), -1.0, 255.0, stream);
    case Operation::resize:
        return cv::cuda::resize(first, result, size_of(step), 0, 0, cv::INTER_NEAREST, stream);
    case Operation::to_gray:
        return cv::cuda::resize(first.reshape(1), result, size_of(step), 0, 0, cv::INTER_LINEAR,
                                stream);
    case Operation::blend:
        return cv::cuda::addWeighted(first, 0.75, second, 0.25, 0.0, result, -1, stream);
    case Operation::difference:
        return cv::cuda::absdiff(first, second, result, stream);
    case Operation::merge: {
        const cv::cuda::GpuMat planes[] = {first, second, first};
        return cv::cuda::merge(planes, std::size(planes), result, stream);
    }
    case Operation::upload:
        CV_Error(cv::Error::StsBadArg, "an upload has no inputs");
    }
}

class Worker
{
public:
    Worker(const Plan &plan, int number)
        : plan_(plan), scene_(camera_size.height + margin, camera_size.width + margin, CV_8UC3),
          taps_(1, plan.tap_bytes, CV_8UC1), temporaries_(temporaries_per_frame)
    {
        cv::Mat scene = scene_.createMatHeader();
        cv::RNG(1000 + number).fill(scene, cv::RNG::UNIFORM, 0, 256);
        taps_.createMatHeader().setTo(0);
    }

    // Allocates every temporary now and keeps it, so that a frame allocates nothing.
    void preallocate()
    {
        for (int index = 0; index < temporaries_per_frame; index++)
            temporaries_[index].create(size_of(plan_.steps[index]), type_of(plan_.steps[index]));
        is_preallocated_ = true;
    }

    void run_frame(int frame)
    {
        const cv::Rect view(frame % margin, frame / margin % margin, camera_size.width,
                            camera_size.height);
        for (int index = 0; index < temporaries_per_frame; index++)
            run_step(plan_.steps[index], view, temporaries_[index]);
        for (int index : plan_.alive)
            release(index);
        stream_.waitForCompletion();
        checksum_.add_bytes(taps_.data, plan_.tap_bytes);
    }

    // The last frame's taps that are not one flat value, which shows that the checksum has content.
    int count_varied_taps() const
    {
        return int(std::count_if(plan_.steps.begin(), plan_.steps.end(), [this](const Step &step) {
            if (step.tap < 0)
                return false;
            const uchar *row = taps_.data + step.tap;
            return !std::equal(row + int(step.format), row + step.row_bytes(), row);
        }));
    }

    const cv::cuda::Stream &stream() const
    {
        return stream_;
    }

    uint64_t checksum() const
    {
        return checksum_.value;
    }

private:
    void run_step(const Step &step, const cv::Rect &view, cv::cuda::GpuMat &result)
    {
        if (step.operation == Operation::upload)
            result.upload(scene_.createMatHeader()(view), stream_);
        else
            compute(step, temporaries_[step.first], temporaries_[step.second], result, stream_);
        CV_Assert(result.size() == size_of(step) && result.type() == type_of(step));
        if (step.tap >= 0) {
            cv::Mat row(1, step.size.width, type_of(step), taps_.data + step.tap);
            result.row(step.size.height / 2).download(row, stream_);
        }
        if (step.releases_first)
            release(step.first);
    }

    void release(int index)
    {
        if (!is_preallocated_)
            temporaries_[index].release();
    }

    const Plan &plan_;
    bool is_preallocated_ = false;
    cv::cuda::Stream stream_;
    cv::cuda::HostMem scene_;
    cv::cuda::HostMem taps_;
    std::vector<cv::cuda::GpuMat> temporaries_;
    Checksum checksum_;
};
