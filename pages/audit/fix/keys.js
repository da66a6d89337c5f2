// The worklist from the keyboard. It is loaded after widgets/keys.js, as one module.

const EDITOR = ".st-key-fix-editor textarea";
const ROWS = "[class*=st-key-fix-row-]";
// The field first: a list of labels has a button for each.
const named = (name, parent = document) =>
  ["input", "button"].map((tag) => parent?.querySelector(`[class*=st-key-fix-${name}-] ${tag}`)).find(Boolean);

class Keys extends ItemKeys {
  row = 0;
  usedPointer = true;

  get isUnanswered() {
    return this.left.drawing === this.data.drawing;
  }

  // Until the last key is answered, and just after it has opened another item.
  get isBusy() {
    return this.isLeaving && (this.isUnanswered || this.left.item !== this.data.item);
  }

  handleEvent(event) {
    const target = event.composedPath()[0];
    if (event.type === "pointerdown") {
      this.typing = this.left = this.early = null;
      this.usedPointer = true;
      if (target.closest?.(".st-key-fix-answers button, .st-key-steps-fix button")) this.leave();
    } else if (target.matches?.(EDITOR)) {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.save(event, target);
    } else if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) {
      return;
    } else if (this.early && performance.now() - this.early.time < LONGEST_WAIT_MS) {
      // Typed between E and the opening of the field.
      if (event.key.length === 1) this.early.text += event.key;
      else if (event.key === "Backspace") this.early.text = this.early.text.slice(0, -1);
      drop(event);
    } else if (target.matches?.("input, textarea")) {
      const ours = target.closest(`${ROWS}, .st-key-fix-answers`);
      this.typing = ours && !endsTyping(event) ? { field: target, time: performance.now() } : null;
      if (ours && event.key === "Enter") this.leave();
      if (ours && endsTyping(event)) setTimeout(() => target.blur());
    } else if (this.lostField) {
      this.typing = endsTyping(event) ? null : { time: performance.now() };
      drop(event);
    } else if (this.data.item) {
      this.shortcut(event, target);
    }
  }

  shortcut(event, target) {
    const key = event.key.toLowerCase();
    if (key === "tab") this.usedPointer = false;
    if (!/^([1-9kuelmx]|arrow\w+)$/.test(key)) return;
    // Someone who tabbed to a row of choices moves through it with the arrows.
    if (key.startsWith("arrow") && !this.usedPointer && target.closest?.("[role=tablist], [role=radiogroup]")) return;
    const rows = [...document.querySelectorAll(ROWS)];
    const step = { arrowup: -1, arrowdown: 1 }[key];
    if (step && !rows[this.row + step]) return; // The page scrolls.
    drop(event);
    if (document.querySelector("[data-testid=stDialog], [data-testid=stPopoverBody]")) return;
    if (step) {
      this.mark(this.row + step);
      return rows[this.row].scrollIntoView({ block: "nearest" });
    }
    if (!key.startsWith("arrow") && (event.repeat || this.isBusy)) {
      if (/^[elm]$/.test(key)) this.typing = { time: performance.now() };
      return;
    }
    const control = named(`key-${key}`, /^[elmx]$/.test(key) ? (rows[this.row] ?? null) : document);
    if (!control || control.disabled) return;
    if (control.matches("input")) {
      control.focus();
      control.select();
      this.typing = { field: control, time: performance.now() };
      return;
    }
    if (key === "e") this.early = { text: "", time: performance.now() };
    this.leave();
    control.click();
  }

  leave() {
    this.left = { ...this.data, time: performance.now() };
  }

  save(event, field) {
    drop(event);
    this.leave();
    field.blur(); // That hands its text to Streamlit.
    setTimeout(() => named("save")?.click(), 50);
  }

  mark(row) {
    this.row = row;
    this.style.textContent = `.st-key-fix-item:has(.st-key-fix-row-1) .st-key-fix-row-${row} { border-color: currentColor; }`;
  }

  // The field may be drawn a moment after this script is told of it.
  focusEditor(until = performance.now() + LONGEST_WAIT_MS) {
    const field = document.querySelector(EDITOR);
    if (!field) return performance.now() < until && requestAnimationFrame(() => this.focusEditor(until));
    field.focus();
    field.setSelectionRange(field.value.length, field.value.length);
    if (this.early?.text) document.execCommand("insertText", false, this.early.text);
    this.early = null;
  }
}

export default function ({ data }) {
  const keys = (window.fixKeys ??= new Keys());
  keys.style ??= document.head.appendChild(document.createElement("style"));
  if (data.cookie) document.cookie = data.cookie;
  if (data.item !== keys.data?.item || data.page !== keys.data?.page) keys.mark(0);
  if (data.editor && data.editor !== keys.data?.editor) keys.focusEditor();
  return keys.listen(data);
}
