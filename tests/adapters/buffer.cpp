// millpond::device_buffer, and the exceptions that it shares with the other adapters.
#include <millpond/buffer.hpp>

#include <cstdlib>
#include <type_traits>
#include <utility>

#include "support.h"

using Buffer = millpond::device_buffer<float>;

static_assert(!std::is_copy_constructible<Buffer>::value, "a block has one owner");
static_assert(!std::is_copy_assignable<Buffer>::value, "a block has one owner");
static_assert(std::is_nothrow_move_constructible<Buffer>::value, "a std::vector must move it");
static_assert(std::is_nothrow_move_assignable<Buffer>::value, "a std::vector must move it");
static_assert(std::is_nothrow_copy_constructible<millpond::out_of_memory>::value,
              "throwing may copy it");

TEST_AT_EACH_AGE(a_buffer_lives_on_its_stream)
{
    millpond_stream stream = new_stream();
    {
        Buffer buffer(1000, stream);
        expect_equal(allocated_on(), stream);
        expect_equal(buffer.size(), 1000);
        assert_false(buffer.empty());
        expect_equal(stats().requested_bytes, 4000);
        use_slowly(buffer.data(), 4000, stream);
    }
    expect_equal(freed_on(), stream);
    churn(4000);
}

TEST(an_empty_buffer_holds_nothing)
{
    const Buffer unset;
    const Buffer of_nothing(0, new_stream());
    assert_true(unset.empty() && of_nothing.empty());
    assert_true(!unset.data() && !of_nothing.data());
    expect_equal(stats().live_blocks, 0);
}

TEST(a_moved_block_takes_its_stream_along)
{
    millpond_stream first = new_stream();
    millpond_stream second = new_stream();
    Buffer source(10, first);
    const float *block = source.data();
    Buffer between(std::move(source));
    Buffer target(20, second);
    target = std::move(between);
    expect_equal(freed_on(), second);
    expect_equal(target.data(), block);
    expect_equal(target.size(), 10);
    target.reset();
    expect_equal(freed_on(), first);
    expect_equal(stats().live_blocks, 0);
}

TEST(a_buffer_survives_a_move_to_itself)
{
    Buffer buffer(10, MILLPOND_ANY_STREAM);
    Buffer &same = buffer;
    buffer = std::move(same);
    expect_equal(buffer.size(), 10);
    expect_equal(stats().live_blocks, 1);
}

TEST_AT_EACH_AGE(a_buffer_can_be_freed_on_another_stream)
{
    millpond_stream stream = new_stream();
    Buffer buffer(1000, MILLPOND_ANY_STREAM);
    use_slowly(buffer.data(), 4000, stream);
    buffer.reset(stream);
    expect_equal(freed_on(), stream);
    assert_true(buffer.empty() && !buffer.data());
    churn(4000);
}

// per_thread.cpp, in the same program, gives stream 0 its other meaning.
TEST(stream_zero_is_the_legacy_stream_by_default)
{
    Buffer buffer(10, nullptr);
    assert_null(allocated_on());
    buffer.reset(nullptr);
    assert_null(freed_on());
}

TEST(running_out_throws_bad_alloc_with_the_pools_message)
{
    millpond_stream stream = new_stream();
    set_limit(32 * MP_MIB);
    expect_to_throw<std::bad_alloc>("out of memory on device 0", [&] { Buffer(MP_GIB, stream); });
    expect_to_throw<millpond::out_of_memory>("limit", [&] { Buffer(MP_GIB, stream); });
    expect_equal(Buffer(1000, stream).size(), 1000);
}

TEST(a_count_that_overflows_is_refused)
{
    expect_to_throw<std::bad_alloc>("overflow", [] { Buffer(SIZE_MAX / 4 + 2, nullptr); });
}

TEST_ALONE(other_failures_throw_their_status)
{
    setenv("MILLPOND_LIMIT", "plenty", 1);
    millpond_status status = MILLPOND_OK;
    try {
        const Buffer buffer(1, nullptr);
    } catch (const millpond::error &error) {
        status = error.status();
        assert_non_null(std::strstr(error.what(), "MILLPOND_LIMIT"));
    }
    expect_equal(status, MILLPOND_ERROR_INVALID_VALUE);
}
