// Turns what was chosen or dropped into a list of `{ name, file }`, in the order of the names.

const byName = (a, b) => (a.name < b.name ? -1 : Number(a.name > b.name));

export function chosenIn(input) {
  const named = (file) => ({ name: file.webkitRelativePath || file.name, file });
  return Array.from(input.files, named).sort(byName);
}

/** Must be called during the event, after which the browser empties its `transfer`. */
export async function droppedIn(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    if (entry?.isDirectory) return filesBelow(entry);
    const file = item.getAsFile();
    return { name: file.name, file };
  });
  return (await Promise.all(found)).flat().sort(byName);
}

async function filesBelow(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ name: entry.fullPath.slice(1), file }];
  }
  const reader = entry.createReader();
  const found = [];
  // A reader gives a folder's entries a hundred at a time.
  for (;;) {
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return found.flat();
    found.push(...(await Promise.all(some.map(filesBelow))));
  }
}
