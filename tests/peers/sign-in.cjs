// What an application gives the official TypeScript clients so that they can sign in: storage, a browser and a callback.
const { once } = require("node:events");
const http = require("node:http");

function newProvider(redirectUrl) {
  const saved = {};
  return {
    redirectUrl,
    clientMetadata: {
      client_name: "test-client",
      redirect_uris: [redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    clientInformation: () => saved.client,
    saveClientInformation: (client) => void (saved.client = client),
    tokens: () => saved.tokens,
    saveTokens: (tokens) => void (saved.tokens = tokens),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
    discoveryState: () => saved.discovery,
    saveDiscoveryState: (discovery) => void (saved.discovery = discovery),
    redirectToAuthorization(url) {
      this.hasRedirected = true;
      console.log(JSON.stringify({ open: url }));
    },
  };
}

/** Connects with a transport that `newTransport` makes for a provider. The first attempt fails, and starts the sign-in. */
async function signIn(newTransport, connect) {
  const server = http.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const callback = once(server, "request");
  const provider = newProvider(`http://127.0.0.1:${server.address().port}/callback`);

  const first = newTransport(provider);
  await connect(first).catch((error) => {
    if (!provider.hasRedirected) throw error;
  });
  const [request, response] = await callback;
  response.setHeader("connection", "close").end("Signed in.");
  server.close();
  const answer = new URL(request.url, provider.redirectUrl).searchParams;
  if (answer.has("error")) throw new Error(`The issuer answered ${answer}`);
  await first.finishAuth(answer.get("code"), answer.get("iss") ?? undefined);
  await connect(newTransport(provider));
}

module.exports = { signIn };
