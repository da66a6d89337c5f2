// The keys that Streamlit's button shortcuts cannot give. It is loaded after widgets/keys.js, as one module.

const FIELDS = { n: ".st-key-review-note input", l: ".st-key-review-label input" };
const SAVE_AFTER_MS = 250;

class Keys extends ItemKeys {
  constructor(root, box) {
    super();
    Object.assign(this, { root, box, input: box.querySelector("input") });
    this.input.oninput = () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.saveNote(), SAVE_AFTER_MS);
    };
    this.input.onblur = () => {
      this.saveNote();
      // It also loses the focus with its window, and then gets it back.
      if (document.hasFocus()) box.hidden = true;
    };
  }

  listen(data, sendNote) {
    this.sendNote = sendNote;
    return super.listen(data);
  }

  handleEvent(event) {
    const target = event.composedPath()[0];
    if (event.type === "pointerdown") {
      this.typing = this.left = null;
      if (target.closest?.(":is(.st-key-review-verdicts, .st-key-steps-review) button")) this.leave();
    } else if (target === this.input) {
      // Streamlit cannot see that this is a field, and would take its letters for shortcuts.
      event.stopImmediatePropagation();
      if (endsTyping(event)) this.input.blur();
    } else if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) {
      return;
    } else if (target.matches?.("input, textarea")) {
      const ours = target.closest(".st-key-review-verdict");
      this.typing = ours && !endsTyping(event) ? { field: target, time: performance.now() } : null;
      if (ours && endsTyping(event)) setTimeout(() => target.blur());
    } else if (this.lostField) {
      this.typing = endsTyping(event) ? null : { time: performance.now() };
      this.sayNotSaved();
      drop(event);
    } else {
      this.shortcut(event, target);
    }
  }

  get isUnanswered() {
    return this.left.text === this.data.text && this.left.verdict === this.data.verdict;
  }

  leave(key) {
    const note = document.querySelector(FIELDS.n);
    if (note && !note.disabled) this.left = { ...this.data, key, note: note.value, time: performance.now() };
  }

  shortcut(event, target) {
    const key = event.key.toLowerCase();
    // A key that is held down would judge texts that nobody has read, and one meant for a dialog the text behind it.
    if (event.repeat && /^[1-4s]$/.test(key)) return drop(event);
    if (document.querySelector("[data-testid=stDialog]")) {
      if (/^[1-4s]$/.test(key)) drop(event);
      return;
    }
    const hasMoved = this.isLeaving && this.left.text !== this.data.text;
    if (hasMoved && /^[1-4]$/.test(key) && key === this.left.key) return drop(event); // A double tap.
    if (/^[1-4]$/.test(key) || (/^arrow(left|right)$/.test(key) && !target.matches?.(".editable"))) return this.leave(key);
    if (this.isLeaving && key === "n") return this.openNote(event);
    if (hasMoved && /^[lsw]$/.test(key)) {
      if (key === "l") this.typing = { time: performance.now() };
      return drop(event);
    }
    const field = key === "w" ? this.root.querySelector(".editable") : FIELDS[key] && document.querySelector(FIELDS[key]);
    if (field) {
      event.preventDefault();
      field.focus();
      if (key !== "w") this.typing = { field, time: performance.now() };
    }
  }

  // The page's own field goes with its text, so this note is typed in one that stays.
  openNote(event) {
    drop(event);
    [this.noted, this.left] = [this.left, null];
    this.box.querySelector("span").textContent = `Note on ${this.noted.name} (Enter ends it)`;
    Object.assign(this.input, { value: this.noted.note, maxLength: this.noted.longestNote });
    this.box.hidden = this.input.hidden = false;
    this.input.focus();
  }

  sayNotSaved() {
    this.box.querySelector("span").textContent = "Not saved: the next text had opened. Press ← and type it again.";
    [this.box.hidden, this.input.hidden] = [false, true];
    clearTimeout(this.hiding);
    this.hiding = setTimeout(() => (this.box.hidden ||= this.input.hidden), LONGEST_WAIT_MS);
  }

  saveNote() {
    clearTimeout(this.timer);
    if (this.input.value === this.noted.note) return;
    this.noted.note = this.input.value;
    const { run, address, note } = this.noted;
    this.sendNote({ run, address, note, time: performance.now() });
  }
}
