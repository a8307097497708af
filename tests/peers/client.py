"""Drives the official Python client, as client.cjs does the TypeScript ones (less its first argument)."""

import json
import os
import sys
from typing import Any

import anyio
import httpx2
import mcp_types as types
from mcp import Client, StdioServerParameters
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

events: list[dict[str, Any]] = []


def plain(model: types.Result | types.RequestParams | types.ErrorData) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def sample(_context: object, request: types.CreateMessageRequestParams) -> types.CreateMessageResult:
    events.append({"sampling": plain(request)})
    return types.CreateMessageResult(
        role="assistant", model="test", content=types.TextContent(text="A sampled reply.")
    )


async def note_progress(progress: float, _total: float | None, _message: str | None) -> None:
    events.append({"progress": progress})


async def send(client: Client, method: str, params: dict[str, Any]) -> types.Result:
    methods = {
        "tools/list": client.list_tools,
        "tools/call": lambda **call: client.call_tool(**call, progress_callback=note_progress),
        "resources/list": client.list_resources,
        "resources/read": client.read_resource,
        "prompts/list": client.list_prompts,
        "prompts/get": client.get_prompt,
    }
    return await methods[method](**params)


async def open_url(url: str) -> None:
    print(json.dumps({"open": url}), flush=True)


async def main(target: str, *rest: str) -> None:
    auth = None
    if target.startswith("http://") and not rest:
        server, auth = target, BrowserAuth("test-client", open_url=open_url)
    elif target.startswith("http://"):
        http = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {rest[0]}"}, timeout=None, trust_env=False
        )
        server = streamable_http_client(target, http_client=http)
    else:
        server = StdioServerParameters(command=target, args=list(rest), env=dict(os.environ))
    async with Client(server, sampling_callback=sample, auth=auth) as client:
        print(json.dumps({"version": client.protocol_version}), flush=True)
        async for line in anyio.wrap_file(sys.stdin):
            try:
                answer = {"result": plain(await send(client, **json.loads(line)))}
            except MCPError as error:
                answer = {"error": plain(error.error)}
            print(json.dumps({**answer, "events": events}), flush=True)
            events.clear()


anyio.run(main, *sys.argv[1:])
