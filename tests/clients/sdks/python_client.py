"""One connection of the official Python SDK, driven by python.ts.

The argument is an Endpoint (see sdk.ts) as JSON. The first line out names the revision and the tools.
Then each line in is a tool call, and each line out is its result.
"""

import json
import sys
from contextlib import AsyncExitStack

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client


async def main(endpoint):
    complaints = []

    async def on_message(message):
        if isinstance(message, Exception):
            complaints.append(repr(message))

    async with AsyncExitStack() as stack:
        transport = await transport_to(endpoint, stack)
        mode = "auto" if endpoint["stateless"] else "legacy"
        client = await stack.enter_async_context(Client(transport, mode=mode, message_handler=on_message))
        listing = await client.list_tools()
        send(revision=client.protocol_version, tools=[tool.name for tool in listing.tools])

        async for line in anyio.wrap_file(sys.stdin):
            call = json.loads(line)
            result = await client.call_tool(call["name"], call["input"])
            send(result=result.model_dump(mode="json", by_alias=True, exclude_none=True), complaints=complaints)
            complaints.clear()


async def transport_to(endpoint, stack):
    if endpoint["transport"] == "stdio":
        return StdioServerParameters(command=endpoint["command"], cwd=endpoint["cwd"], env=endpoint["env"])
    if endpoint["transport"] == "sse":
        return sse_client(endpoint["url"], headers=endpoint["headers"])
    http = await stack.enter_async_context(httpx2.AsyncClient(headers=endpoint["headers"], timeout=None))
    return streamable_http_client(endpoint["url"], http_client=http)


def send(**message):
    print(json.dumps(message), flush=True)


anyio.run(main, json.loads(sys.argv[1]))
