// Blacking out a part of the picture. It cannot be undone, so it asks first and skips the outbox.

import { ask } from "./api.js";

const [PREVIEW_WIDTH, PREVIEW_HEIGHT] = [500, 240];

export class Blackout {
  constructor(root, editor) {
    this.editor = editor;
    this.dialog = root.querySelector("#blackout-dialog");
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
}
