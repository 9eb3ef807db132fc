// A film with several findings. Each is present, uncertain or absent, or else was not read.

const NEXT = { present: "uncertain", uncertain: "absent" };

export function stateOf(object, finding) {
  return object?.findings?.[finding] ?? null;
}

/** One press makes a finding present, the next uncertain, and the next absent. */
export function toggled(object, finding) {
  return [{ label: finding, state: NEXT[stateOf(object, finding)] ?? "present" }];
}

export function restAbsent(object, classes) {
  return unread(object, classes).map(({ id }) => ({ label: id, state: "absent" }));
}

export function unread(object, classes) {
  return classes.filter(({ id }) => !stateOf(object, id));
}

export function withStates(findings, changes) {
  return { ...findings, ...Object.fromEntries(changes.map(({ label, state }) => [label, state])) };
}

/** As in "Effusion, Mass?". Empty while nothing has been read. */
export function inWords(object, classes) {
  const marks = { present: "", uncertain: "?" };
  const shown = classes
    .filter(({ id }) => stateOf(object, id) in marks)
    .map(({ id, name }) => name + marks[stateOf(object, id)]);
  const left = unread(object, classes).length;
  if (shown.length || left === classes.length) return shown.join(", ");
  return left ? "None of those read" : "No finding";
}
