// Photographing one item as the page prompts. Each photo comes back with its outline.

import { Refusal } from "../../editor/code/api.js";
import { element, fillIfChanged } from "../../editor/code/dom.js";
import { box, button, cameraButton, link, sheet, small } from "./parts.js";
import { ask, notify, queryOf } from "./visit.js";

export function itemScreen(root, dataset, name, signal) {
  return new Screen(root, dataset, name, signal).refresh();
}

class Screen {
  item = null;
  unsent = []; // photos, until the server has them
  problem = null; // why they are not sent
  failed = new Set(); // photos that could not be outlined. Training tries them again
  #isSending = false;
  #isOutlining = false;
  #looks = 0;

  constructor(root, dataset, name, signal) {
    Object.assign(this, { dataset, name, signal, back: { screen: "teach", dataset } });
    [this.photos, this.foot] = [box("photos"), box("start")];
    const header = element("header", {}, link("‹", this.back, "back"), element("h1", {}, name));
    const advice = small("Check each outline. Tap a photo to correct it or to remove it.");
    root.append(header, advice, this.photos, this.foot);
  }

  async refresh() {
    const look = ++this.#looks;
    const item = await ask("teach/item", { dataset: this.dataset, name: this.name });
    if (look !== this.#looks && this.item) return; // a later look is on its way
    this.item = item;
    this.draw();
    this.#outlineNext();
  }

  draw() {
    const { item, unsent, problem, failed } = this;
    fillIfChanged(this.photos, [item.photos, [...failed]], () =>
      item.photos.map((photo) => this.#tile(photo)),
    );
    const content = [item.prompt, item.different, item.photos.length, unsent.length, problem];
    fillIfChanged(this.foot, content, () => this.#foot().filter(Boolean));
  }

  #foot() {
    const { different, needed, advised, prompt, photos } = this.item;
    const enough = different >= needed;
    const count = enough
      ? `${different} photos are enough${different < advised ? `, and ${advised} are better` : ""}.`
      : `${different} of ${needed} photos.`;
    const alike = photos.length > different ? " Photos that are nearly the same count once." : "";
    const said = this.problem ?? (this.unsent.length ? "Sending the photo…" : prompt);
    return [
      element("p", { className: `note ${this.problem ? "bad" : "good"}`, role: "status" }, said),
      small(count + alike),
      this.problem && button("Send it again", () => this.#send()),
      box(
        "row",
        enough && !this.unsent.length && link("Done", this.back, "button large"),
        cameraButton("Take a photo", (file) => this.#send(file), "primary large"),
      ),
    ];
  }

  #tile(photo) {
    const isWaiting = !photo.searched && !this.failed.has(photo.image);
    const said = isWaiting ? "Outlining…" : photo.outlined ? "Outlined" : "No outline: tap it";
    const picture = element("img", { src: photo.thumbnail, alt: "" });
    return button([picture, small(said)], () => this.#correct(photo));
  }

  async #send(file) {
    if (file) this.unsent.push(new Blob([await file.arrayBuffer()]));
    if (this.#isSending) return;
    [this.#isSending, this.problem] = [true, null];
    this.draw();
    while (this.unsent.length && !this.problem) {
      try {
        const query = queryOf({ dataset: this.dataset, name: this.name });
        await ask(`teach/photo?${query}`, this.unsent[0]);
      } catch (error) {
        if (error instanceof Refusal) notify(error.message);
        else this.problem = `The photo is not sent yet. ${error.message}`;
      }
      if (!this.problem) {
        await this.refresh().catch((error) => notify(error.message));
        this.unsent.shift();
      }
    }
    this.#isSending = false;
    this.draw();
  }

  async #outlineNext() {
    const waits = ({ image, searched }) => !searched && !this.failed.has(image);
    const photo = this.item.photos.findLast(waits);
    if (!photo || this.#isOutlining || this.signal.aborted) return;
    this.#isOutlining = true;
    try {
      await ask("teach/outline", { dataset: this.dataset, image: photo.image });
      photo.searched = true;
    } catch (error) {
      this.failed.add(photo.image);
      notify(error.message);
    }
    this.#isOutlining = false;
    await this.refresh().catch(() => this.draw());
  }

  #correct({ image, size, whole }) {
    const of = { dataset: this.dataset, image };
    const hint = "If the outline is wrong, tap the middle of the item.";
    const advice = small(hint);
    const picture = element("img", { className: "whole", src: whole, alt: this.name });
    picture.onclick = async ({ offsetX, offsetY }) => {
      const x = (offsetX / picture.clientWidth) * size[0];
      const y = (offsetY / picture.clientHeight) * size[1];
      advice.textContent = "Outlining it…";
      try {
        await ask("teach/tap", { ...of, x, y });
        await this.refresh();
        picture.src = this.item.photos.find((each) => each.image === image)?.whole ?? whole;
        advice.textContent = hint;
      } catch (error) {
        advice.textContent = error.message;
      }
    };
    const remove = button("Remove this photo", async () => {
      await ask("teach/remove", of);
      remove.closest("dialog").close();
      await this.refresh();
    });
    sheet("Is this the whole item, and nothing else?", [picture, advice, remove], "Done", () => {});
  }
}
