// Blacking out a part of the picture. It cannot be undone, so it skips the outbox.

import { ask } from "./api.js";

const [PREVIEW_WIDTH, PREVIEW_HEIGHT] = [500, 240];
const PICTURES_A_REQUEST = 10;

export class Blackout {
  constructor(root, editor) {
    this.editor = editor;
    this.dialog = root.querySelector("#blackout-dialog");
    this.deviceDialog = root.querySelector("#device-dialog");
  }

  /** `box` is x, y, width and height in the image in view. */
  confirm(box) {
    const { editor, dialog } = this;
    const { image, bitmap } = editor;
    const { picture } = image;
    const [, , width, height] = box;
    const scale = Math.min(PREVIEW_WIDTH / width, PREVIEW_HEIGHT / height);
    const size = { width: Math.ceil(width * scale), height: Math.ceil(height * scale) };
    const part = box.map((side) => (side * bitmap.width) / image.width);
    const canvas = Object.assign(dialog.querySelector("canvas"), size);
    canvas.getContext("2d").drawImage(bitmap, ...part, 0, 0, size.width, size.height);
    dialog.querySelector("form").onsubmit = () =>
      editor.inTurn(async () => {
        await editor.outbox.flush();
        await ask("blackout", { picture, box }).finally(() => editor.reload());
        editor.tell("Blacked out for good.");
      });
    dialog.showModal();
  }

  /** Blacks out the boxes that were in view when the key went down, and never the next image's. */
  found() {
    const { editor } = this;
    const { picture, text_boxes: boxes } = editor.image ?? {};
    if (!boxes?.length) return;
    editor.inTurn(async () => {
      if (editor.image?.picture !== picture) return;
      await this.#send([picture], boxes);
      editor.tell("Blacked out for good.");
      await editor.leaveDecided();
    });
  }

  /** Asks, and then blacks out the boxes in view on every film of the same device and size. */
  async onDevice() {
    const { editor, deviceDialog } = this;
    const { id, text_boxes: boxes } = editor.image ?? {};
    if (!boxes?.length) return;
    const pictures = await ask("device", { image: id });
    const films = pictures.length === 1 ? "1 film" : `${pictures.length.toLocaleString()} films`;
    deviceDialog.querySelector("h2").textContent = `Black out the same place on ${films}?`;
    deviceDialog.querySelector("form").onsubmit = () =>
      editor.inTurn(async () => {
        for (let done = 0; done < pictures.length; done += PICTURES_A_REQUEST) {
          editor.tell(`Blacking out: ${done} of ${films}. Keep this page open.`);
          await this.#send(pictures.slice(done, done + PICTURES_A_REQUEST), boxes);
        }
        editor.tell(`Blacked out on ${films}, for good.`);
        editor.store.images.clear();
        await editor.openQueue(editor.queueName, editor.queueName === "text" ? null : id);
      });
    deviceDialog.showModal();
  }

  async #send(pictures, boxes) {
    const { editor } = this;
    await editor.outbox.flush();
    if (editor.image) editor.image.expectsNews = true;
    const request = { dataset: editor.dataset, pictures, boxes };
    await ask("blackout-text", request).finally(() => editor.reload());
  }
}
