// A server of the official SDK behind that SDK's bearer auth, which takes the tokens of the issuer in its argument.
//
// Every request needs the scope `read`, and the tool `write` the scope `write`. A session serves only the account that opened it.
// It tells stderr its URL and each token that it is sent. Routes under /test/ are for the tests.
const { randomUUID } = require("node:crypto");
const { once } = require("node:events");
const { InvalidTokenError } = require("@modelcontextprotocol/sdk/server/auth/errors.js");
const { requireBearerAuth } = require("@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js");
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StreamableHTTPServerTransport } = require("@modelcontextprotocol/sdk/server/streamableHttp.js");
const express = require("express");
const { createRemoteJWKSet, jwtVerify } = require("jose");

const METADATA_PATH = "/.well-known/oauth-protected-resource/mcp";
// Seconds for which an expired token still passes, so that a test can tell a refresh that no 401 has caused.
const TOLERANCE = 300;
const issuer = process.argv[2];
const text = (value, more) => ({ content: [{ type: "text", text: value }], ...more });

function newServer() {
  const server = new McpServer({ name: "protected", version: "1" });
  server.registerTool("whoami", {}, ({ authInfo }) => text(authInfo.extra.sub));
  server.registerTool("write", {}, () => text("written"));
  server.registerTool("echo_token", {}, ({ authInfo: { token } }) =>
    text(`Bearer ${token} and ${Buffer.from(token).toString("base64")}`, { structuredContent: { [token]: encodeURIComponent(token) } }),
  );
  server.registerTool("fail_with_token", {}, ({ authInfo }) => {
    throw new Error(`cannot use ${authInfo.token}`);
  });
  return server;
}

async function main() {
  const app = express().use(express.json());
  const listener = app.listen(0, "127.0.0.1");
  await once(listener, "listening");
  const origin = `http://127.0.0.1:${listener.address().port}`;
  const resource = `${origin}/mcp`;
  const keys = createRemoteJWKSet(new URL(`${issuer}/jwks`));
  const [seen, rejected, sessions] = [new Set(), new Set(), new Map()];
  let metadata = { resource, authorization_servers: [issuer], scopes_supported: ["read"] };

  async function verifyAccessToken(token) {
    if (!seen.has(token)) console.error(`was sent ${token}`);
    seen.add(token);
    const verified = await jwtVerify(token, keys, { issuer, audience: resource, clockTolerance: TOLERANCE }).catch(() => null);
    if (!verified || rejected.has(token)) throw new InvalidTokenError(`cannot use ${token}`);
    const { client_id: clientId, scope = "", exp, sub } = verified.payload;
    return { token, clientId, scopes: scope.split(" "), expiresAt: exp + TOLERANCE, extra: { sub } };
  }

  function authenticate(request, response, next) {
    const requiredScopes = [request.body?.params?.name === "write" ? "write" : "read"];
    return requireBearerAuth({ verifier: { verifyAccessToken }, requiredScopes, resourceMetadataUrl: origin + METADATA_PATH })(request, response, next);
  }

  app.get(METADATA_PATH, (_, response) => response.json(metadata));
  app.post("/test/metadata", (request, response) => response.json((metadata = { ...metadata, ...request.body })));
  app.post("/test/reject", (_, response) => {
    for (const token of seen) rejected.add(token);
    response.end();
  });
  app.all("/mcp", authenticate, async (request, response) => {
    const { sub } = request.auth.extra;
    let session = sessions.get(request.headers["mcp-session-id"]);
    if (session && session.sub !== sub) return response.status(403).end();
    if (!session) {
      const onsessioninitialized = (id) => sessions.set(id, session);
      session = { sub, transport: new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, onsessioninitialized }) };
      await newServer().connect(session.transport);
    }
    return session.transport.handleRequest(request, response, request.body);
  });
  console.error(`listening on ${resource}`);
}

main();
