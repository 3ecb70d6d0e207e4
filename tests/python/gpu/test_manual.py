import re
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[3] / "docs" / "integrations.md"
EXAMPLES = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_runs_in_the_pool(run_alone, example):
    assert run_alone(f"{example}\nprint(millpond.stats().driver_calls > 0)").endswith("True\n")
