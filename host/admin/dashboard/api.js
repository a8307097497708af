// Talks to the gateway.

// A person who approves a call must see its numbers as the tool will get them, so none is rounded.
export const keepDigits = (_key, value, context) =>
  typeof value === "number" && JSON.rawJSON && String(value) !== context.source ? JSON.rawJSON(context.source) : value;

/** The JSON answer. A refusal is thrown, with its `status` and the fields of its body. */
export async function request(method, path, body, signal) {
  const response = await fetch(path, {
    method,
    signal,
    headers: { "Wardpost-Dashboard": "1", "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("The gateway cannot be reached.");
  });
  // Every role may read, so either of these means that the session or its role has ended.
  if ((response.status === 401 || (response.status === 403 && method === "GET")) && path.startsWith("/api/")) location.reload();
  const isJson = response.headers.get("Content-Type") === "application/json";
  const answer = isJson ? JSON.parse(await response.text(), keepDigits) : null;
  if (response.ok) return answer;
  const cause = answer?.error ?? `the gateway answered with status ${response.status}`;
  throw Object.assign(new Error(cause[0].toUpperCase() + cause.slice(1)), answer, { status: response.status });
}

/** A query string of the `parameters` that are set. */
export function query(parameters) {
  const text = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return text && `?${text}`;
}

export const get = (path, parameters = {}) => request("GET", `/api${path}${query(parameters)}`);

/** A template tag for a path under /api, in which each value is one segment. */
export const route = (parts, ...values) => `/api${String.raw(parts, ...values.map(encodeURIComponent))}`;
