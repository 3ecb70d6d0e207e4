"""What a user does with any package of Millpond, on the emulator that the package holds."""

import json
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
FIRST_BLOCK = CHECKOUT / "examples/first_block.c"
TRACE = CHECKOUT / "examples/traces/segment_varsize_infer.csv"


def run(*command, status=0, **variables):
    """Returns both outputs as one text. The keywords are added to the environment."""
    process = subprocess.run(
        [str(word) for word in command],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
        check=False,
    )
    assert process.returncode == status, process.stdout
    return process.stdout


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def emulator(prefix):
    return prefix / "lib/millpond/emulator"


def check_first_block(program, *library_path):
    output = run(program, LD_LIBRARY_PATH=":".join(map(str, library_path)))
    assert output.startswith("6220800 bytes requested")


def build_consumer(folder, *options):
    run("cmake", "-S", HERE / "consumer", "-B", folder, f"-DPROGRAM={FIRST_BLOCK}", *options)
    run("cmake", "--build", folder)


def check_consumer(folder, driver_folder):
    for name, is_shared in (("with_millpond", True), ("with_millpond_static", False)):
        check_first_block(folder / name, driver_folder)
        assert ("[libmillpond.so.0]" in run("readelf", "-d", folder / name)) == is_shared


def check_command(command, prefix):
    """Leaves its files in the working folder."""
    # With no device in sight, the command must find its emulator by itself.
    replay = json.loads(run(command, "replay", "--json", TRACE, CUDA_VISIBLE_DEVICES=""))
    assert replay["emulated"]
    assert replay["allocators"][0]["status"] == "ok"

    driver = emulator(prefix)
    run("cc", "-g", HERE / "unmodified.c", driver / "libcuda.so.1", "-o", "unmodified")
    assert "served 9 of 10" in run(command, "run", "./unmodified", LD_LIBRARY_PATH=driver)
    report = run(command, "explain", "./unmodified", LD_LIBRARY_PATH=driver)
    assert "main at unmodified.c:" in report
