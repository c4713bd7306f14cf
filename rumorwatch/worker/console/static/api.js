// Calls to the JSON API, and the page's address, which holds all that a view shows.

/** What the last call to /api/status gave. */
export const session = {};

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Leaves out empty values, and repeats a name for each item of a list. */
export function withQuery(path, values = {}) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().filter(Boolean).map((each) => [name, each]));
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

export async function call(method, path, body) {
  const isFile = body instanceof Blob;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  const signal = method === "GET" ? AbortSignal.timeout(60_000) : null;
  const response = await fetch(`/api${path}`, { method, headers, signal, body: isFile ? body : JSON.stringify(body) }).catch(() => {
    throw new ApiError("The console's server does not answer.", 0);
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  throw new ApiError(answer?.detail ?? `The server failed with status ${response.status}. Its log says why.`, response.status);
}

export const get = (path, values) => call("GET", withQuery(path, values));
export const post = (path, body) => call("POST", path, body);

/** Wraps calls so that a slow answer is dropped, and never comes, once a later call has been made. */
export function latestOnly() {
  let turn = 0;
  return (promise) => {
    const own = ++turn;
    return new Promise((resolve, reject) =>
      promise.then((answer) => own === turn && resolve(answer), (error) => own === turn && reject(error)));
  };
}

export const query = () => Object.fromEntries(new URLSearchParams(location.search));

export function go(address, { replace = false } = {}) {
  history[replace || address === location.pathname + location.search ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new Event("popstate"));
}

export const changeQuery = (changes, options) => go(withQuery(location.pathname, { ...query(), ...changes }), options);

/** Has every view catch up with the server now, rather than at the next poll. */
export const announceChange = () => dispatchEvent(new Event("changed"));
