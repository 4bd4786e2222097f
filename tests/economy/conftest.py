import pytest

from openclaw import Context, Tool, ToolResult, hookimpl


class Warehouse:
    """Two hundred tools that nobody declared rare."""

    def __init__(self):
        field = {"type": "string", "description": "The id of the record in the warehouse system."}
        schema = {"type": "object", "properties": {"record": field}, "required": ["record"]}
        about = {f"stock_report_{n:03}": f"Make report {n} on the stock held." for n in range(198)}
        about |= {"tianqi": "查询一个城市的天气预报。", "bookRoom": "Reserves a meeting room."}
        self.tools = [Tool(name=n, description=d, parameters=schema) for n, d in about.items()]

    @hookimpl
    async def build_context(self):
        return Context(tools=self.tools)

    @hookimpl
    async def run_tool(self, call):
        if all(tool.name != call.name for tool in self.tools):
            return None
        return ToolResult(text=f"{call.name} ran on {call.arguments['record']}")


@pytest.fixture
def warehouse():
    return {"warehouse": Warehouse()}
