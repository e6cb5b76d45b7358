"""An MCP server written with the official Python SDK."""

import asyncio

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("rates")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
async def convert(amount: float, currency: str, ctx: Context) -> str:
    """Convert dollars to another currency."""
    await ctx.report_progress(1, 2, "looking up the rate")
    await asyncio.sleep(0.3)  # progress that comes after the result is dropped
    return f"{amount * 2} {currency}"


@server.tool()
def history(offset: int) -> list[dict[str, int]]:
    """List past rates."""
    return [{"day": day, "id": 2**53 + day} for day in range(offset, 1000)]


server.run()
