// Shows an upload as a row. Users' text goes in through textContent only.

const INTERRUPTED =
  "It was interrupted. Choose the same files again to send the rest, or cancel it.";
const REPLACED = "It differs from the earlier choice, which it has replaced.";

function fileSize(bytes) {
  if (bytes >= 2 ** 30) return `${(bytes / 2 ** 30).toFixed(1)} GB`;
  return bytes >= 2 ** 20 ? `${(bytes / 2 ** 20).toFixed(1)} MB` : `${Math.ceil(bytes / 1024)} kB`;
}

function timeLeft({ size, done, bytesAMs, isComparing, fault, refusal }) {
  if (!bytesAMs || isComparing || fault || refusal) return "";
  const seconds = Math.ceil((size - done) / bytesAMs / 1000);
  return seconds < 90 ? `${seconds} s left` : `${Math.round(seconds / 60)} min left`;
}

const sent = (upload) => (upload.hasFiles ? upload.done : upload.arrived);

function figures(upload) {
  if (!upload.count) return "";
  const files = upload.count > 1 && `${upload.count.toLocaleString("en")} files`;
  const size = fileSize(upload.size);
  const rest = upload.isWhole
    ? [size, "arrived"]
    : [`${fileSize(sent(upload))} of ${size}`, timeLeft(upload)];
  return [files, ...rest].filter(Boolean).join(" · ");
}

/** A sentence that changes seldom, as a screen reader says it each time. */
function state(upload) {
  if (upload.isWhole) return upload.hasChanged ? REPLACED : "All of it is here.";
  if (!upload.hasFiles) return INTERRUPTED;
  if (upload.refusal) return upload.refusal;
  if (upload.fault) return `${upload.fault} The upload goes on by itself as soon as it can.`;
  return upload.isComparing ? "Checking what has arrived before." : "Sending. Keep this tab open.";
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function fillRow(row, upload) {
  const part = (selector) => row.querySelector(selector);
  const title = upload.title ?? "Your files";
  const verb = upload.isWhole ? "Remove" : "Cancel";
  setText(part(".title"), title);
  setText(part(".figures"), figures(upload));
  setText(part(".state"), state(upload));
  setText(part(".remove"), verb);
  part(".remove").ariaLabel = `${verb} ${title}`;
  part(".again").hidden = !upload.refusal;
  Object.assign(part("progress"), {
    hidden: Boolean(upload.isWhole),
    value: upload.size ? sent(upload) / upload.size : 0,
    ariaLabel: `Upload of ${title}`,
  });
  row.classList.toggle("plain", Boolean(upload.isWhole) && !upload.hasChanged);
  row.classList.toggle("stopped", upload.isStopped);
}
