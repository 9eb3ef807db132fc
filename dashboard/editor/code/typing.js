// Letters and digits, which all belong to the classes: a number labels, and a name is looked for.

const PAUSE_MS = 800; // this ends a number, or a word
const BEGINS_A_NAME = /^\d{1,4}(\D\d{1,2})?\D{0,2}$/; // as in 5ml, 3-way or 0.9% saline

export class Typing {
  #number = ""; // so far, while a longer one could be meant
  #timer = 0;
  #enterEndsIt = false;
  #run = null; // { text, labels }: what was typed without a pause, and how many objects it labelled

  constructor(editor, classes, commands) {
    Object.assign(this, { editor, classes, commands });
  }

  /** Says whether the key was for the classes. Any other ends the number, and is left to act. */
  take(key) {
    if (/^\d$/.test(key)) {
      this.#digit(key);
    } else if (/^\p{L}$/u.test(key)) {
      this.#letter(key);
    } else if (this.#number && ["Escape", "Backspace"].includes(key)) {
      this.#forget();
    } else if (this.#run && /^[ .%-]$/.test(key)) {
      this.#run.text += key;
      this.#goOn();
      return false;
    } else {
      const isTaken = key === "Enter" && this.#enterEndsIt;
      this.end();
      return isTaken;
    }
    return true;
  }

  end() {
    this.#label();
    this.#forget();
  }

  #digit(key) {
    if (/\D$/.test(this.#run?.text ?? "")) this.#label();
    this.#run ??= { text: "", labels: 0 };
    this.#run.text += key;
    this.#number += key;
    const mayGrow = this.editor.store.classes.some(
      ({ digit }) => `${digit}`.startsWith(this.#number) && `${digit}` !== this.#number,
    );
    // Whoever ends 1 with Enter ends 12 so too, and does not mean the next image by it.
    this.#enterEndsIt = mayGrow || this.#number.length > 1;
    if (mayGrow) this.editor.tell(`Class ${this.#number}…`);
    else this.#label();
    this.#goOn();
  }

  /** A number labels without delay, so it is taken back if it turns out to begin a name. */
  #letter(key) {
    const [run, number] = [this.#run, this.#number];
    if (!BEGINS_A_NAME.test(run?.text ?? "")) {
      this.end();
      return this.classes.find(key);
    }
    this.#forget();
    const takeBack = () =>
      this.editor.inTurn(async () => {
        for (; run.labels > 0; run.labels--) await this.editor.reverse("undo");
        this.editor.tell("");
      });
    if (!number) return this.classes.find(key, { text: run.text, takeBack });
    takeBack();
    return this.classes.find(run.text + key);
  }

  #label() {
    const [run, number] = [this.#run, this.#number];
    if (!number) return;
    this.#number = "";
    this.editor.tell("");
    this.commands.number({ number, onLabelled: () => run.labels++ });
  }

  #goOn() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      if (!this.#number) return this.#forget();
      this.#label();
      return this.#goOn();
    }, PAUSE_MS);
  }

  #forget() {
    clearTimeout(this.#timer);
    if (this.#number) this.editor.tell("");
    [this.#number, this.#run, this.#enterEndsIt] = ["", null, false];
  }
}
