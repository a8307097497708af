// A model server for coding agents. It asks for the given tool calls, one a turn, and keeps what it is sent.
"use strict";

const http = require("node:http");
const { once } = require("node:events");
const { json } = require("node:stream/consumers");

/** @typedef {{name: string, input: object | string}} ToolCall A string is the input of a free-form tool. */
/** @typedef {(call: ToolCall | undefined, id: string) => object[]} Api The events of one streamed turn. */

/** @type {Api} */
function anthropic(call, id) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const [block, delta] = call
    ? [
        { type: "tool_use", id, name: call.name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: "Done." },
      ];
  return [
    { type: "message_start", message: { id: `msg_${id}`, type: "message", role: "assistant", model: "mock", content: [], usage } },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

/** @type {Api} */
function responses(call, id) {
  let item = { type: "message", id, role: "assistant", content: [{ type: "output_text", text: "Done." }] };
  if (typeof call?.input === "string") item = { type: "custom_tool_call", call_id: id, ...call };
  else if (call) item = { type: "function_call", call_id: id, name: call.name, arguments: JSON.stringify(call.input) };
  return [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id } },
  ];
}

/** @type {Api} */
function completions(call, id) {
  const called = call && { name: call.name, arguments: JSON.stringify(call.input) };
  const delta = call ? { tool_calls: [{ index: 0, id, type: "function", function: called }] } : { content: "Done." };
  const choice = { index: 0, delta: { role: "assistant", ...delta }, finish_reason: call ? "tool_calls" : "stop" };
  return [{ id, object: "chat.completion.chunk", created: 1, model: "mock", choices: [choice] }];
}

/** @type {Api} */
function gemini(call) {
  const part = call ? { functionCall: { name: call.name, args: call.input } } : { text: "Done." };
  return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
}

/** @type {[string, Api][]} */
const APIS = [
  ["/messages", anthropic],
  ["/responses", responses],
  ["/chat/completions", completions],
  [":streamGenerateContent", gemini],
];

/**
 * @param {ToolCall[]} calls
 * @returns {Promise<{url: string, requests: object[], close: () => void}>}
 */
async function start(calls) {
  /** @type {object[]} */
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const api = APIS.find(([end]) => request.url.split("?")[0].endsWith(end))?.[1];
    if (!api || request.method !== "POST") return response.writeHead(404).end();
    const body = await json(request);
    // A request without tools is for a title or a summary, and is no turn.
    const turn = body.tools?.length ? requests.push(body) - 1 : -1;
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of api(calls[turn], `call_${turn}`)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    return response.end(api === completions ? "data: [DONE]\n\n" : "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close: () => server.close().closeAllConnections() };
}

module.exports = { start };
