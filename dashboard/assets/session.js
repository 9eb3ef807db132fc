// Leaves the page when its session has ended, so that no patient's image stays on the screen.

const EVERY_MS = 3000;

export default function () {
  window.wardlensSession ??= setInterval(async () => {
    const answer = await fetch("/session", { cache: "no-store" }).catch(() => null);
    if (answer?.status === 401) location.reload();
  }, EVERY_MS);
}
