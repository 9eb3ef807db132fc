// Requests to the editor's routes.

const SIGNED_OUT = "You are signed out. Sign in again, and what is not yet saved will be.";
const UNREACHABLE = "Wardlens cannot be reached.";
const PATIENCE_MS = 70_000; // longer than the server waits for anything

/** Rejects with a message that is fit to show. */
export async function ask(route, body) {
  let response;
  try {
    response = await fetch(`/editor/${route}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (response.ok) return await response.json();
  } catch {
    throw new Error(UNREACHABLE);
  }
  if (response.status === 401) throw new Error(SIGNED_OUT);
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.error ?? "Wardlens met a fault.");
}

export function newKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
