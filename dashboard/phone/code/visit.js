// Who is holding the phone, the way to the server, and the way from one screen to the next.

import { ask as askAt } from "../../editor/code/api.js";
import { element, fillIfChanged } from "../../editor/code/dom.js";
import { Outbox } from "../../editor/code/outbox.js";

const HOME = "/inspect";
const NOTICE_MS = 8000;

export const visitor = JSON.parse(document.body.dataset.visitor);
export const may = (role) => visitor.roles.includes(role);
export const outbox = new Outbox(visitor.outbox, `${HOME}/save`);
export const ask = (route, body = {}) => askAt(`${HOME}/${route}`, body);

/** A query without its empty values. */
export function queryOf(values) {
  return new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
}

export const addressOf = (values = {}) => `${HOME}?${queryOf(values)}`.replace(/\?$/, "");

export function go(values, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", addressOf(values));
  dispatchEvent(new Event("popstate"));
}

/** What this phone remembers for this account, such as the last checklist. */
export const memory = {
  get: (name) => localStorage.getItem(`wardlens-${visitor.outbox}-${name}`) ?? "",
  set: (name, value) => localStorage.setItem(`wardlens-${visitor.outbox}-${name}`, value),
};

const notices = new Map();

/** Shows a text until it is taken back with none, or tapped. */
export function announce(about, text) {
  if (text) notices.set(about, text);
  else notices.delete(about);
  fillIfChanged(document.querySelector("#notices"), [...notices], () =>
    [...notices].map(([key, said]) => element("p", { onclick: () => announce(key) }, said)),
  );
}

/** Shows a text for a few seconds. */
export function notify(text) {
  announce("passing", text);
  clearTimeout(notify.timer);
  notify.timer = setTimeout(() => announce("passing"), NOTICE_MS);
}
