// Keeps no patient's image on the screen once the session has ended, the image has been erased, or
// its dataset has been hidden from this user.

const EVERY_MS = 3000;

export default function (page) {
  window.wardlensPage = page;
  window.wardlensSession ??= setInterval(async () => {
    const seen = window.wardlensPage.data.datasets;
    const answer = await fetch("/session", { cache: "no-store" }).catch(() => null);
    if (answer?.status === 401) location.reload();
    if (!answer?.ok) return;
    const now = await answer.json().catch(() => null);
    const { data, setTriggerValue } = window.wardlensPage;
    if (now && (now.erasures > data.erasures || seen.some((id) => !now.datasets.includes(id))))
      setTriggerValue("withdrawn", true);
  }, EVERY_MS);
}
