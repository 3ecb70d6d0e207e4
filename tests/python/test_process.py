"""Importing, recording and the command, each in a process of its own."""

import json
import subprocess
import sys


def command(*arguments):
    words = [sys.executable, "-m", "millpond", *arguments]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_importing_loads_no_framework_and_no_driver(run_alone):
    run_alone("""
        import sys
        assert not {"torch", "cupy", "numba", "numpy"} & set(sys.modules)
        assert "libcuda" not in open("/proc/self/maps").read()
        assert not hasattr(millpond, "jax")
    """)


def test_without_a_device_calls_say_so(run_alone):
    script = """
        with pytest.raises(millpond.Error, match="device"):
            millpond.limit()
    """
    run_alone(script, MILLPOND_EMULATOR_PROFILE="none")


def test_a_recording_has_the_innermost_tag_of_each_block(run_alone, tmp_path):
    run_alone("""
        from millpond import _blocks
        with millpond.tag("outer é"):
            millpond.record("ré.mpr")
            with millpond.tag("<inner>"):
                _blocks.malloc(3 << 20, 0)
            _blocks.malloc(2 << 20, 0)
        _blocks.malloc(1 << 20, 0)
    """)
    report = json.loads(command("report", "--json", tmp_path / "ré.mpr").stdout)
    sites = report["processes"][0]["sites"]
    tags = {site["tag"]: site["allocated_bytes"] >> 20 for site in sites}
    assert tags == {"<inner>": 3, "outer é": 2, None: 1}


def test_a_recording_that_would_miss_blocks_or_cannot_be_written_is_refused(run_alone, tmp_path):
    run_alone("""
        from millpond import _blocks
        with pytest.raises(millpond.Error, match="missing/a.mpr"):
            millpond.record("missing/a.mpr")
        with pytest.raises(ValueError, match="null character"):
            millpond.record("a\\0.mpr")
        _blocks.malloc(1, 0)
        with pytest.raises(millpond.TooLateError, match="before the first allocation"):
            millpond.record("late.mpr")
    """)
    assert not list(tmp_path.glob("*.mpr"))


def test_the_command_passes_on_its_status():
    assert command("cost", "1MiB").returncode == 0
    refusal = command("no-such-command")
    assert refusal.returncode == 2
    assert "no-such-command" in refusal.stderr


def test_a_forked_child_of_a_recorded_process_may_use_tags(run_alone):
    script = """
        import os
        millpond.stats()
        if os.fork() == 0:
            with millpond.tag("worker"):
                os._exit(0)
        assert os.wait()[1] == 0
    """
    run_alone(script, MILLPOND_RECORD="parent.mpr")


def test_a_block_that_dies_in_a_streams_callback_is_freed_later(run_alone):
    run_alone("""
        import ctypes, threading
        from millpond import _blocks
        address = _blocks.malloc(1 << 20, 0)
        driver, context, ran = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), threading.Event()
        driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        driver.cuCtxSetCurrent(context)

        @ctypes.CFUNCTYPE(None, ctypes.c_void_p)
        def callback(_):
            _blocks.when_allowed(lambda: _blocks.free(address, 0))
            ran.set()

        assert driver.cuLaunchHostFunc(None, callback, None) == 0
        ran.wait()
        assert millpond.stats().live_blocks == 0
        assert driver.millpond_emulator_violations() == 0
    """)
