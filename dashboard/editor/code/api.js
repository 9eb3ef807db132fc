// Requests to the server. A route without a leading slash is one of the editor's.

const SIGNED_OUT = "You are signed out. Sign in again, and what is not yet saved will be.";
const UNREACHABLE = "Wardlens cannot be reached.";
const PATIENCE_MS = 70_000; // longer than the server waits for anything
const SLOWEST_BYTES_A_MS = 20;

/** An answer that asking again would not change. */
export class Refusal extends Error {}

/** Sends JSON or a file, until the signal `patience` ends. Rejects with a message fit to show. */
export async function ask(route, body, patience = null) {
  let response;
  try {
    const isFile = body instanceof Blob;
    response = await fetch(new URL(route, `${location.origin}/editor/`), {
      method: "POST",
      headers: { "Content-Type": `application/${isFile ? "octet-stream" : "json"}` },
      body: isFile ? body : JSON.stringify(body),
      signal:
        patience ??
        AbortSignal.timeout(PATIENCE_MS + (isFile ? body.size / SLOWEST_BYTES_A_MS : 0)),
    });
    if (response.ok) return await response.json();
  } catch {
    throw new Error(UNREACHABLE);
  }
  if (response.status === 401) throw new Error(SIGNED_OUT);
  const answer = await response.json().catch(() => ({}));
  throw new (response.status < 500 ? Refusal : Error)(answer.error ?? "Wardlens met a fault.");
}

export function newKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
