// A real OpenID Connect provider on a loopback port, for people who sign in and for upstreams that need OAuth.
//
// Its argument is JSON: `people` (claims by sub), `clients` (registered beforehand), and optionally `audience` (of every access
// token, in place of the resource that was asked for), `alg` and `seconds` (an access token's lifetime). Its sign-in page is a form
// with one field, `sub`. It tells stderr its address and each grant. Routes under /test/ are for the tests.
const { generateKeyPairSync, randomUUID } = require("node:crypto");
const { once } = require("node:events");
const http = require("node:http");
const { json, text } = require("node:stream/consumers");
const { SignJWT } = require("jose");
const { default: Provider } = require("oidc-provider");

const { people = {}, clients = [], audience, alg = "RS256", seconds = 600 } = JSON.parse(process.argv[2] ?? "{}");
const KEY_TYPES = { RS256: ["rsa", { modulusLength: 2048 }], PS256: ["rsa", { modulusLength: 2048 }], ES256: ["ec", { namedCurve: "P-256" }], EdDSA: ["ed25519"] };

function newKey() {
  const { privateKey } = generateKeyPairSync(...KEY_TYPES[alg]);
  return { ...privateKey.export({ format: "jwk" }), kid: randomUUID(), alg, use: "sig" };
}

function newProvider(url, keys) {
  const resourceIndicators = {
    useGrantedResource: () => true,
    getResourceServerInfo: (_, resource) => ({ scope: "read write", audience: audience ?? resource, accessTokenFormat: "jwt", accessTokenTTL: seconds, jwt: { sign: { alg } } }),
  };
  const provider = new Provider(url, {
    clients,
    clientDefaults: { id_token_signed_response_alg: alg },
    jwks: { keys },
    cookies: { keys: ["made up for the tests"] },
    scopes: ["openid", "offline_access", "read", "write"],
    claims: { openid: ["sub"], profile: ["name"], email: ["email"], groups: ["groups"] },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
    extraTokenClaims: (_, token) => people[token.accountId ?? token.clientId],
    issueRefreshToken: (_, client) => client.grantTypeAllowed("refresh_token"),
    // A refresh token that is used twice then ends the whole grant, as at careful providers.
    rotateRefreshToken: true,
    ttl: { AccessToken: seconds, ClientCredentials: seconds, Grant: 3600, IdToken: 600, Interaction: 600, RefreshToken: 3600, Session: 3600 },
    features: { clientCredentials: { enabled: true }, devInteractions: { enabled: false }, registration: { enabled: true }, revocation: { enabled: true }, resourceIndicators },
  });
  provider.on("grant.success", ({ oidc }) => console.error(`granted ${oidc.params.grant_type} for ${oidc.params.resource}`));
  provider.on("grant.error", (_, error) => console.error(`refused: ${error.message}: ${error.error_detail ?? error.error_description}`));
  provider.on("registration_create.success", () => console.error("registered a client"));
  return provider;
}

/** Signs in whoever the form names, who consents to all that was asked. */
async function interact(provider, request, response) {
  if (request.method === "GET") {
    return response.setHeader("content-type", "text/html").end('<form method="post"><input name="sub" aria-label="Who"><button>Sign in</button></form>');
  }
  const accountId = new URLSearchParams(await text(request)).get("sub");
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope ?? "");
  for (const resource of [params.resource ?? []].flat()) grant.addResourceScope(resource, params.scope ?? "");
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

async function main() {
  const server = http.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  let key = newKey();
  let provider = newProvider(url, [key]);
  let tokenEndpoint = "up";

  server.on("request", async (request, response) => {
    const { pathname } = new URL(request.url, url);
    if (pathname === "/test/sign") {
      response.end(await new SignJWT(await json(request)).setProtectedHeader({ alg, kid: key.kid }).sign(key));
    } else if (pathname === "/test/rotate") {
      key = newKey();
      provider = newProvider(url, [key]);
      response.end();
    } else if (pathname === "/test/token-endpoint") {
      tokenEndpoint = await text(request);
      server.emit(tokenEndpoint);
      response.end();
    } else if (pathname === "/token" && tokenEndpoint === "held") {
      console.error("holding a token request");
      await once(server, "up");
      provider.callback()(request, response);
    } else if (pathname === "/token" && tokenEndpoint !== "up") {
      const refusal = { error: "invalid_grant", error_description: await text(request) };
      response.writeHead(tokenEndpoint === "down" ? 503 : 400).end(JSON.stringify(refusal));
    } else if (pathname.startsWith("/interaction/")) {
      await interact(provider, request, response);
    } else {
      console.error(`asked for ${pathname}`);
      provider.callback()(request, response);
    }
  });
  console.error(`listening on ${url}`);
}

main();
