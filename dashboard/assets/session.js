// Keeps no patient's image on the screen once the session has ended, or the image has been erased.

const EVERY_MS = 3000;

export default function (page) {
  window.wardlensPage = page;
  window.wardlensSession ??= setInterval(async () => {
    const answer = await fetch("/session", { cache: "no-store" }).catch(() => null);
    const { data: erasures, setTriggerValue } = window.wardlensPage;
    if (answer?.status === 401) location.reload();
    else if (Number(answer?.headers.get("Wardlens-Erasures") ?? 0) > erasures)
      setTriggerValue("erased", true);
  }, EVERY_MS);
}
