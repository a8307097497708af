// Drives an official TypeScript client.
//
// Usage: client.cjs 1|2 URL [KEY], or client.cjs 1|2 COMMAND ARGUMENT...
// With no key the client signs in by its own OAuth support, and prints {"open"} with each URL that a browser is to visit.
// Prints {"version"} once connected. Then, for each {"method", "params"} line of stdin, prints
// {"result" or "error", "events"}; the events are the progress and sampling requests that came meanwhile.
const readline = require("node:readline");
const { signIn } = require("./sign-in.cjs");

// The test has its own deadline, and a gateway's first start compiles plugins.
const timeout = 600_000;
const identity = { name: "test-client", version: "1" };
const capabilities = { sampling: {} };
const events = [];
// The URI of a folder that version 1 gives as its root.
const root = process.env.CLIENT_ROOT;

function sample(request) {
  events.push({ sampling: request.params });
  return { role: "assistant", model: "test", content: { type: "text", text: "A sampled reply." } };
}

const majorVersions = {
  1() {
    const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
    const client = new Client(identity, { capabilities: root ? { ...capabilities, roots: {} } : capabilities });
    if (root) {
      const { ListRootsRequestSchema } = require("@modelcontextprotocol/sdk/types.js");
      client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: root }] }));
    }
    client.setRequestHandler(require("@modelcontextprotocol/sdk/types.js").CreateMessageRequestSchema, sample);
    return {
      client,
      Stdio: require("@modelcontextprotocol/sdk/client/stdio.js").StdioClientTransport,
      Http: require("@modelcontextprotocol/sdk/client/streamableHttp.js").StreamableHTTPClientTransport,
      callTool: (params, options) => client.callTool(params, undefined, options),
    };
  },
  2() {
    const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
    const client = new Client(identity, { capabilities, versionNegotiation: { mode: "auto" } });
    client.setRequestHandler("sampling/createMessage", sample);
    return {
      client,
      Stdio: require("@modelcontextprotocol/client/stdio").StdioClientTransport,
      Http: StreamableHTTPClientTransport,
      callTool: (params, options) => client.callTool(params, options),
    };
  },
};

async function main(major, target, ...rest) {
  const { client, Stdio, Http, callTool } = majorVersions[major]();
  const connect = (transport) => client.connect(transport, { timeout });
  if (!target.startsWith("http://")) {
    await connect(new Stdio({ command: target, args: rest, env: process.env }));
  } else if (rest.length > 0) {
    await connect(new Http(new URL(target), { requestInit: { headers: { authorization: `Bearer ${rest[0]}` } } }));
  } else {
    await signIn((authProvider) => new Http(new URL(target), { authProvider }), connect);
  }
  console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion?.() }));

  const onprogress = ({ progress }) => events.push({ progress });
  const methods = {
    "tools/list": () => client.listTools(),
    "tools/call": (params) => callTool(params, { timeout, onprogress }),
    "resources/list": () => client.listResources(),
    "resources/read": (params) => client.readResource(params),
    "prompts/list": () => client.listPrompts(),
    "prompts/get": (params) => client.getPrompt(params),
  };
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const { method, params } = JSON.parse(line);
    const answer = await methods[method](params).then(
      (result) => ({ result }),
      ({ code, message, data }) => ({ error: { code, message, data } }),
    );
    console.log(JSON.stringify({ ...answer, events: events.splice(0) }));
  }
  await client.close();
}

main(...process.argv.slice(2));
