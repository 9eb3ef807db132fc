// An inspection: its photo above its list, with what needs a person first.

import { element, fillIfChanged } from "../../editor/code/dom.js";
import { Inspection } from "./inspection.js";
import { lineCard } from "./line_cards.js";
import { doubtCard, objectCard } from "./object_cards.js";
import { box, button, cameraButton, link, small } from "./parts.js";
import { outlinedPhoto } from "./photo.js";
import * as questions from "./questions.js";
import { teachingLink } from "./teach_screen.js";
import { uploads } from "./uploads.js";
import { announce, notify } from "./visit.js";

const FROM_MEMORY =
  "Lay the table out from memory, and then take a photo. You see the list only after that.";

export function inspectionScreen(root, query, signal) {
  return new Screen(root, query.inspection, signal).inspection.refresh();
}

const note = (tone, ...children) => element("p", { className: `note ${tone}` }, ...children);
const section = (title, cards) => (cards.length ? [element("h2", {}, title), ...cards] : []);

class Screen {
  chosen = {}; // the line and the object that were tapped last
  photoKey = null; // of the photo in view, if it is not the latest
  isOutlining = false;
  wasFinished = false;
  isImpatient = false; // to tick by hand before the model has answered

  constructor(root, key, signal) {
    this.inspection = new Inspection(key, () => this.draw(), signal);
    this.head = element("header");
    [this.stage, this.list, this.bar] = ["stage", "list stack", "bar row"].map((name) => box(name));
    root.classList.add("inspection");
    root.append(this.head, this.stage, this.list, this.bar);
  }

  get photo() {
    const { photos } = this.inspection.state;
    return photos.find(({ key }) => key === this.photoKey) ?? photos.at(-1);
  }

  /** What the person is waiting for, if anything. */
  get activity() {
    if (this.inspection.isSendingPhoto) return "Sending the photo…";
    if (this.inspection.isSearching && !this.inspection.state.finished) return "Looking at it…";
    return this.isOutlining ? "Outlining it…" : null;
  }

  draw() {
    const { state, gone, offline, reason } = this.inspection;
    const fill = (node, content, build) =>
      fillIfChanged(node, content, () => build().filter(Boolean));
    if (gone || !state) {
      for (const node of [this.head, this.stage]) fill(node, null, () => []);
      const said = gone ?? offline ?? this.activity ?? "Starting…";
      fill(this.list, said, () => [note(gone ? "bad" : "", said)]);
      fill(this.bar, null, () => [link("Inspections", {}, "button")]);
      return;
    }
    if (state.finished && !this.wasFinished) this.chosen = {};
    this.wasFinished = state.finished;
    const { doubts, searches, objects } = this.inspection;
    const awaited = [
      state.lines.map(({ number }) => this.inspection.awaits("line", number)),
      objects.map(({ number }) => this.inspection.awaits("object", number)),
    ];
    const shown = [state, reason, doubts, this.chosen];
    fill(this.head, [state, reason], () => this.#head());
    fill(this.stage, [shown, this.photoKey, this.activity, [...searches]], () => this.#stage());
    fill(this.list, [shown, awaited, this.#isWaiting], () => this.#list());
    fill(this.bar, [state.finished, state.photos.length, reason, doubts.length > 0], () =>
      this.#bar(),
    );
  }

  /** Until the first photo has been searched, every line would look like a doubt. */
  get #isWaiting() {
    const { state, isSendingPhoto, isSearching } = this.inspection;
    const isFirst = state.model && !state.finished && !state.photos.some((each) => each.searched);
    return Boolean(isFirst && !this.isImpatient && (isSendingPhoto || isSearching));
  }

  #head() {
    const { state, editable } = this.inspection;
    const mayLocate = editable && !state.practice;
    return [
      link("‹", {}, "back"),
      element("h1", {}, state.practice ? `Practice: ${state.title}` : state.title),
      mayLocate && button("Place", () => questions.locate(this.inspection), "plain"),
      state.finished && this.#verdict(),
    ];
  }

  #stage() {
    const { state, searches } = this.inspection;
    const photo = this.photo;
    const failure = !photo?.searched && !state.finished && searches.get(photo?.key);
    return [
      ...state.photos.map((each) => box(each === photo ? "" : "on-paper", this.#picture(each))),
      this.activity && element("p", { className: "activity", role: "status" }, this.activity),
      photo && this.#photoButtons(photo),
      failure &&
        note(
          "bad",
          `The model did not look at it, so tick by hand. ${failure} `,
          button("Try again", () => this.inspection.search(photo.key), "plain"),
        ),
    ];
  }

  #verdict() {
    const { complete, sentence, note: written, who, when, model, id } = this.inspection.state;
    return box(
      "stack verdict",
      note(complete ? "good" : "bad", sentence),
      written && note("", `Note: ${written}`),
      small(`Inspection ${id}, finished by ${who} on ${when}. Model: ${model ?? "none"}.`),
    );
  }

  #picture(photo) {
    if (!photo.picture) return small("A photo has been deleted.");
    const asked = this.inspection.doubts.map(({ object }) => object);
    const lit = this.#objectsChosen().map(({ number }) => number);
    const classOf = ({ number, name, repeats }) => {
      const isTicked = this.inspection.lineOf(name) && !repeats;
      const kind = asked.includes(number) ? "doubt" : isTicked ? "ticked" : "other";
      return `${kind} ${lit.includes(number) ? "lit" : lit.length ? "dimmed" : ""}`;
    };
    return outlinedPhoto(photo, classOf, (number, point) =>
      number ? this.#showObject(number) : this.#outline(photo, point),
    );
  }

  #photoButtons(photo) {
    const { photos, finished } = this.inspection.state;
    const tab = ({ key }, place) => {
      const node = button(`Photo ${place + 1}`, () => this.#choose({}, key), "plain");
      node.ariaPressed = key === photo.key;
      return node;
    };
    const hint = !finished && small("Tap an item to outline it.");
    return box(
      "photo-buttons",
      box("tabs", ...(photos.length > 1 ? photos.map(tab) : [hint])),
      !finished && cameraButton("Retake", (file) => this.#send(file, photo.key), "plain"),
      !finished &&
        button("Remove", () => questions.removePhoto(this.inspection, photo.key), "plain"),
    );
  }

  #list() {
    const { inspection } = this;
    const { state, doubts } = inspection;
    if (!state.lines.length) return [note("", FROM_MEMORY), this.#foot()];
    if (this.#isWaiting) {
      const begin = () => {
        this.isImpatient = true;
        this.draw();
      };
      return [button("Tick by hand meanwhile", begin, "plain")];
    }
    const asked = doubts.filter(({ object }) => !object).map(({ line }) => line);
    const rest = state.lines.filter(({ number }) => !asked.includes(number));
    const loose = inspection.objects.filter(
      ({ number, name }) => !inspection.lineOf(name) && !doubts.some((d) => d.object === number),
    );
    const lines = (wanted) => rest.filter(wanted).map((line) => this.#line(line, false));
    const cards = (wanted) => loose.filter(wanted).map((object) => this.#object(object));
    const isWrong = ({ name, identity }) => name || identity === "unlisted";
    const isFault = (line) => !line.in_order && line.state !== "to check";
    const questionOf = (doubt) =>
      doubt.object
        ? doubtCard(inspection, doubt, (number) => this.#showObject(number, false))
        : this.#line(inspection.line(doubt.line), true);
    return [
      ...state.cautions.map((caution) => note("", caution)),
      inspection.reason && note("", `Amending, because: ${inspection.reason}`),
      !state.finished && !doubts.length && this.#summary(),
      ...section(`Needs you: ${doubts.length}`, doubts.map(questionOf)),
      ...section("Not in order", lines(isFault)),
      ...section("Not on the list", cards(isWrong)),
      ...section(
        "On the list",
        lines((line) => !isFault(line)),
      ),
      ...section(
        "Also on the photo",
        cards((object) => !isWrong(object)),
      ),
      ...section("Amendments", state.amendments.map(amendment)),
      this.#foot(),
    ];
  }

  #summary() {
    const { complete, sentence, doubts } = this.inspection.state;
    if (doubts.length) return note("", "Your answers are on their way.");
    return note(complete ? "good" : "bad", sentence);
  }

  #line(line, asked) {
    const open = this.chosen.line === line.number;
    const objects = () =>
      this.inspection.objects
        .filter(({ name }) => name === line.name)
        .map((object) => this.#object(object));
    const onShow = () => this.#choose(open ? {} : { line: line.number });
    return lineCard(this.inspection, line, { asked, open, objects, onShow });
  }

  #object(object) {
    const open = this.chosen.object === object.number;
    return objectCard(this.inspection, object, open, (number) => this.#showObject(number, false));
  }

  #foot() {
    const { inspection } = this;
    if (inspection.state.finished) return teachingLink(inspection.state);
    const withNote = () => questions.finish(inspection, { withNote: true });
    return box(
      "links",
      !inspection.state.practice && button("Finish with a note", withNote, "plain"),
      button("Discard", () => questions.discard(inspection), "plain"),
    );
  }

  #bar() {
    const { inspection } = this;
    const { state, doubts, reason } = inspection;
    if (reason) {
      const done = () => {
        inspection.reason = "";
        this.#choose({});
      };
      return [button("Done amending", done, "primary")];
    }
    if (state.finished) {
      return [
        button("Print", () => print()),
        !state.practice && button("Amend", () => questions.amend(inspection, () => this.draw())),
        link("Next", {}, "button primary"),
      ];
    }
    const label = state.photos.length ? "Add a photo" : "Take a photo";
    const isReady = state.lines.length > 0;
    return [
      cameraButton(label, (file) => this.#send(file), isReady ? "" : "primary"),
      isReady &&
        button("Finish", () => questions.finish(inspection), doubts.length ? "" : "primary"),
    ];
  }

  async #send(file, insteadOf) {
    announce("photo");
    await uploads.add(this.inspection.key, file, insteadOf);
    this.#choose({}, null);
  }

  async #outline(photo, point) {
    if (this.chosen.line || this.chosen.object) this.#choose({}, photo.key);
    if (this.inspection.state.finished || this.activity) return;
    this.isOutlining = true;
    this.draw();
    const number = await this.inspection.outline(photo.key, point).catch((error) => {
      notify(error.message);
    });
    this.isOutlining = false;
    if (this.inspection.object(number)) this.#showObject(number);
    else this.draw();
  }

  #objectsChosen() {
    const { inspection, chosen } = this;
    if (chosen.object) return inspection.objects.filter(({ number }) => number === chosen.object);
    const name = inspection.line(chosen.line)?.name;
    const asked = inspection.doubts.filter(({ line }) => line === chosen.line);
    return inspection.objects.filter(
      (each) => name && (each.name === name || asked.some(({ object }) => object === each.number)),
    );
  }

  #showObject(number, scroll = true) {
    const isAsked = this.inspection.doubts.some(({ object }) => object === number);
    const line = !isAsked && this.inspection.lineOf(this.inspection.object(number).name)?.number;
    this.#choose({ line, object: number });
    const card = this.list.querySelector(
      line ? `[data-line="${line}"]` : `[data-object="${number}"]`,
    );
    if (!scroll || !card) return;
    const isBeside = card.offsetLeft >= this.stage.offsetLeft + this.stage.offsetWidth;
    const covered = isBeside ? 0 : this.stage.offsetHeight;
    scrollBy(0, card.getBoundingClientRect().top - covered - 8);
  }

  /** Chooses a line or an object, and turns to a photo that shows it. */
  #choose(chosen, photoKey = this.photoKey) {
    [this.chosen, this.photoKey] = [chosen, photoKey];
    const photos = this.#objectsChosen().map(({ number }) => this.inspection.photoOf(number));
    if (photos.length && !photos.includes(this.photo)) this.photoKey = photos[0].key;
    this.draw();
  }
}

function amendment({ who, at, what, reason }) {
  return box("card amendment", element("h3", {}, what), small(`${who}, ${at}: ${reason}`));
}
