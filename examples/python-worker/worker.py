"""A worker agent: takes a task from Wardpost, and calls a tool through it under the task's chain."""

import os
import re
import sys

import httpx2
import uvicorn
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp_types import TextContent
from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route

GATEWAY = os.environ["WARDPOST_URL"]
KEY = os.environ["WORKER_KEY"]


class Task(BaseModel):
    task: str
    chain_token: str


async def take(request: Request) -> PlainTextResponse:
    try:
        task = Task.model_validate_json(await request.body())
    except ValidationError:
        return PlainTextResponse("Send JSON with `task` and `chain_token`.", status_code=400)
    order = re.search(r"order (\d{1,18})\b", task.task, re.IGNORECASE)
    if order is None:
        return PlainTextResponse("Name an order, as in `Look up order 1042`.", status_code=422)

    # The key says who calls, and the token for whom. The token ends with this reply.
    headers = {"Authorization": f"Bearer {KEY}", "Wardpost-Chain": task.chain_token}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(GATEWAY, http_client=http)) as gateway,
    ):
        result = await gateway.call_tool("orders__get_order", {"id": int(order[1])})
    text = "\n".join(part.text for part in result.content if isinstance(part, TextContent))
    return PlainTextResponse(text, status_code=502 if result.is_error else 200)


if __name__ == "__main__":
    app = Starlette(routes=[Route("/task", take, methods=["POST"])])
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]))
