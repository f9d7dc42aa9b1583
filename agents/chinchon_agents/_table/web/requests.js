// Asking the server for something that it has at hand.

/** Its answer, or null if none comes in time: a server that hangs never refuses. */
export const look = (path, seconds = 4) =>
  fetch(path, { signal: AbortSignal.timeout(1000 * seconds) })
    .then((response) => (response.ok ? response.json() : null))
    .catch(() => null);
