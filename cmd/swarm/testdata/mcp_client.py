"""Start a preset through `swarm mcp` with the official client, and print its result."""

import asyncio
import json
import os

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main():
    server = StdioServerParameters(command="swarm", args=["mcp"], env=dict(os.environ))
    async with stdio_client(server) as (read, write), ClientSession(read, write) as session:
        await session.initialize()

        async def call(name, **arguments):
            return json.loads((await session.call_tool(name, arguments)).content[0].text)

        run = await call("start_run", preset="echo", variables={"words": ["one", "two"]})
        while (await call("follow_run", run_id=run["run_id"]))["status"] == "running":
            pass
        print((await call("get_result", run_id=run["run_id"]))["content"])


asyncio.run(main())
