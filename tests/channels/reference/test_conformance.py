import re
from pathlib import Path

from openclaw.testing.conformance.channel import ChannelSuite

from .driver import ExampleDriver

MANUAL = Path(__file__).parents[3] / "docs/writing-channels.md"


class TestExample(ChannelSuite):
    driver = ExampleDriver

    async def test_the_manuals_own_test_passes(self, trial):
        [code] = re.findall(r"```python\n(async def test_.*?)```", MANUAL.read_text("utf-8"), re.S)
        exec(code, example := {})
        await example["test_a_greeting"](self, trial)
