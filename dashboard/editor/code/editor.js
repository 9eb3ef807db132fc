// Where the user is: the queue, the image, the object and the tool. Emits "change" when that changes.

import { ask, sleep } from "./api.js";
import { Pictures } from "./pictures.js";
import { Store, needsWork } from "./store.js";
import { Viewport } from "./viewport.js";

const [STATES_BEHIND, STATES_AHEAD] = [4, 30];
const PICTURES_AHEAD = 12;
const SCENES_AHEAD = 4;
const POLL_MS = 1500;

export class Editor extends EventTarget {
  queueName = "todo";
  queue = null; // image ids
  position = 0; // the queue's length stands for its end
  image = null;
  bitmap = null;
  selected = null; // an object's key. With none, the next shape makes a new object
  prompt = null; // the clicks and box that made the selected mask, while more can refine it
  drawnHere = new Set();
  busy = false; // with a gesture
  waiting = 0; // commands that have been given, and have not run to their end
  thinking = false;
  readiness = { prepared: [], activity: null, problems: [] };
  settings = { size: 24, opacity: 0.4, level: 0.5, window: 1, invert: false };
  viewport = new Viewport();
  pictures = new Pictures();
  #turn = Promise.resolve();
  #running = new Set();

  constructor({ dataset, films, hasFindings }, outbox, tell) {
    super();
    Object.assign(this, { dataset, films, hasFindings, outbox, tell });
    this.tool = films ? "move" : "select";
    this.store = new Store(dataset, outbox);
  }

  get object() {
    return this.image?.objects.find(({ key }) => key === this.selected);
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  /** Commands run strictly in order, so a key pressed while an image loads lands on that image. */
  inTurn(command) {
    // One that waits behind another may hold an edit, which must not pass for saved.
    if (++this.waiting > 1) this.changed();
    this.#turn = this.#turn
      .then(command)
      .catch((error) => this.tell(error.message))
      .then(() => {
        this.waiting -= 1;
        this.changed();
      });
  }

  /** Keeps up with the server for as long as `isOpen()`. */
  async run(isOpen) {
    const address = new URLSearchParams(location.search);
    const name = ["uncertain", "unsure", "text", "chosen", "all"].find(
      (known) => known === address.get("queue"),
    );
    this.isOpen = isOpen;
    this.inTurn(() => this.openQueue(name ?? "todo", Number(address.get("image")) || null));
    while (isOpen()) {
      await sleep(POLL_MS);
      if (isOpen() && !document.hidden) this.catchUp();
    }
  }

  async openQueue(name, startAt = null) {
    await this.outbox.flush();
    const wanted = { dataset: this.dataset, queue: name };
    const ranges = await this.#patiently(() => ask("queue", wanted));
    const queue = [];
    for (const [first, length] of ranges) for (let n = 0; n < length; n++) queue.push(first + n);
    if (startAt && !queue.includes(startAt)) queue.unshift(startAt);
    Object.assign(this, { queueName: name, queue });
    await this.goTo(Math.max(queue.indexOf(startAt), 0));
  }

  step(by) {
    return this.goTo(Math.min(Math.max(this.position + by, 0), this.queue.length));
  }

  async goTo(position) {
    this.dispatchEvent(new Event("leave"));
    const id = this.queue[position];
    if (id && !this.store.images.has(id))
      await this.#patiently(() => this.store.refresh(this.#window(position), this));
    const image = this.store.images.get(id) ?? null;
    if (id && !image) {
      this.queue.splice(position, 1); // it has been erased
      return this.goTo(position);
    }
    const bitmap = image && (await this.#bitmapOf(image));
    this.dispatchEvent(new Event("leave"));
    Object.assign(this, { position, image, bitmap, prompt: null, drawnHere: new Set() });
    this.selected = this.firstToDo() ?? image?.objects[0]?.key ?? null;
    if (image) this.viewport.fit(image);
    this.#writeAddress();
    this.#fetchPictures();
    this.catchUp();
    return undefined;
  }

  /** After the server has changed the image in view. The zoom stays. */
  async reload() {
    if (!this.image) return;
    await this.outbox.flush();
    await this.store.refresh([this.image.id], this);
    await this.#showLatestPixels();
  }

  /** The doubtful masks of an image come first. */
  firstToDo() {
    const waiting = this.image?.objects.filter((object) => needsWork(object, this.image)) ?? [];
    return (waiting.find(({ doubtful }) => doubtful) ?? waiting[0])?.key ?? null;
  }

  select(key) {
    this.dispatchEvent(new Event("leave"));
    Object.assign(this, { selected: key, prompt: null });
  }

  selectNext(by) {
    const objects = this.image?.objects ?? [];
    if (objects.length)
      this.select(objects.at((objects.indexOf(this.object) + by) % objects.length).key);
  }

  useTool(tool) {
    this.dispatchEvent(new Event("leave"));
    this.tool = tool;
    this.catchUp();
  }

  setThinking(thinking) {
    this.thinking = thinking;
    this.changed();
  }

  commit(verb, changes) {
    this.store.commit(this.image, verb, changes);
    this.changed();
  }

  markFreeOfText() {
    Object.assign(this.image, { burned_in: false, text_boxes: [] });
    this.commit("mark text", []);
    return this.leaveDecided();
  }

  /** In the queue of burned-in text, a decision leads on to the next image. */
  leaveDecided() {
    return this.queueName === "text" && this.step(1);
  }

  /** "undo" or "redo". It goes to the image concerned, so nothing changes out of sight. */
  async reverse(verb) {
    const step = (verb === "undo" ? this.store.undoable : this.store.redoable).at(-1);
    if (!step || !(await this.visit(step.imageId))) return;
    const key = this.store.reverse(verb, this.image, step);
    if (step.before.length) this.select(key ?? null);
  }

  /** Go to an image, send actions as they stand, and show what the server made of them. */
  async commitAndWait(imageId, actions) {
    if (!(await this.visit(imageId))) return;
    for (const action of actions) await this.store.commitAndWait(this.image, action, this);
    const { objects } = this.image;
    const chosen = objects.find(({ key }) => key === actions.at(-1).changes[0]?.key);
    this.select((chosen ?? this.object)?.key ?? null);
  }

  async visit(imageId) {
    if (this.image?.id !== imageId) {
      if (!this.queue.includes(imageId)) this.queue.splice(this.position, 0, imageId);
      await this.goTo(this.queue.indexOf(imageId));
    }
    return this.image?.id === imageId;
  }

  /** Fetch news of the images around this one, and tell the server which to prepare. */
  catchUp() {
    if (!this.queue) return;
    this.#oneAtATime("images", async () => {
      const hadObjects = this.image?.objects.length;
      if (!(await this.store.refresh(this.#window(this.position), this))) return;
      if (this.selected && !this.object && this.image?.layout === "table") {
        // To choose another would hand it the key that is on its way to this one.
        this.selected = null;
        this.tell("The chosen object has been removed elsewhere.");
      } else if (!this.object && (this.selected || hadObjects === 0) && !this.busy) {
        this.selected = this.firstToDo();
      }
      await this.#showLatestPixels();
      this.#fetchPictures();
      this.changed();
    });
    this.#oneAtATime("attend", async () => {
      const upcoming = this.#upcoming(PICTURES_AHEAD);
      const clicking = !this.films || ["select", "add", "remove"].includes(this.tool);
      const pictures = clicking
        ? upcoming.slice(0, SCENES_AHEAD).map(({ picture }) => picture)
        : [];
      const readiness = await ask("attend", {
        dataset: this.dataset,
        images: upcoming.map(({ id }) => id),
        pictures,
      });
      if (JSON.stringify(readiness) === JSON.stringify(this.readiness)) return;
      this.readiness = readiness;
      this.changed();
    });
  }

  async #oneAtATime(name, request) {
    if (this.#running.has(name)) return;
    this.#running.add(name);
    await request().catch(() => null); // the next poll tries again
    this.#running.delete(name);
  }

  /** For what the editor cannot go on without. Keys pressed meanwhile wait their turn. */
  async #patiently(request) {
    for (;;) {
      try {
        return await request();
      } catch (error) {
        if (!this.isOpen()) throw error;
        this.tell(`${error.message} Trying again…`);
        await sleep(POLL_MS);
      }
    }
  }

  /** A picture that the server has lost must not block the queue, so it is shown as a blank. */
  #bitmapOf(image) {
    return this.#patiently(() =>
      this.pictures.screen(image).catch((error) => {
        if (!error.isFinal) throw error;
        this.tell(error.message);
        return document.createElement("canvas");
      }),
    );
  }

  /** A part may have been blacked out, here or in another tab. */
  async #showLatestPixels() {
    const { image } = this;
    const picture = image?.picture;
    const bitmap = image && (await this.pictures.screen(image).catch(() => null));
    if (bitmap && this.image === image && image.picture === picture) this.bitmap = bitmap;
  }

  #window(position) {
    return this.queue.slice(Math.max(position - STATES_BEHIND, 0), position + STATES_AHEAD);
  }

  #upcoming(count) {
    const ids = this.queue.slice(this.position, this.position + count);
    return ids.map((id) => this.store.images.get(id)).filter(Boolean);
  }

  #fetchPictures() {
    this.pictures.fetchAhead(this.#upcoming(PICTURES_AHEAD));
  }

  #writeAddress() {
    if (!this.isOpen()) return;
    const address = new URL(location);
    address.searchParams.set("queue", this.queueName);
    if (this.image) address.searchParams.set("image", this.image.id);
    else address.searchParams.delete("image");
    try {
      history.replaceState(history.state, "", address);
    } catch {
      // Safari allows only so many a minute. The next image brings the address up to date.
    }
  }
}
