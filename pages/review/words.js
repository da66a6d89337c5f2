// The clickable text. It is loaded after keys.js, as one module.

const isOn = (word) => word.classList.contains("marked");
const reveal = (word) => word.closest("details")?.setAttribute("open", "");

export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector(".root");
  // A field that was just filled in keeps the focus, and would swallow the next verdict's key.
  const leave = (field) => document.activeElement?.matches(field) && document.activeElement.blur();
  if (data.cookie && data.cookie !== root.cookie) {
    document.cookie = root.cookie = data.cookie;
    leave(".st-key-reviewer-field input");
  }
  if (root.text !== data.text || root.markup !== data.markup) {
    Object.assign(root, { text: data.text, markup: data.markup, clicked: null });
    draw(root, (selected) => {
      root.clicked = performance.now();
      setStateValue("clicked", { run: data.run, address: data.address, selected, time: root.clicked });
    });
    leave("[role=combobox]");
  }
  // An answer from the server may be a click behind, and then the browser's highlights are the true ones.
  if (root.clicked === null || root.clicked === data.clicked) {
    const selected = new Set(data.selected);
    root.words.forEach((word, position) => word.classList.toggle("marked", selected.has(position)) && reveal(word));
  }

  root.keys ??= new Keys(root, parentElement.querySelector(".late-note"));
  return root.keys.listen(data, (note) => setStateValue("note", note));
}

function draw(root, report) {
  root.innerHTML = root.markup; // The server has escaped the user's text.
  const text = root.querySelector(".hw-text");
  const words = (root.words = [...text.querySelectorAll(".word")]);
  text.classList.add("editable");
  text.tabIndex = 0;
  text.role = "application";
  text.ariaLabel = "The text. Arrow keys move from word to word, Space turns one on or off, and Escape leaves.";
  // Two sides have the same folds, which open together so that their lines stay level.
  const folds = [...root.querySelectorAll(".hw-pair details")];
  folds.forEach((fold, at) => (fold.ontoggle = () => (folds[(at + folds.length / 2) % folds.length].open = true)));
  if (!words.length) return;

  let cursor = 0;
  let anchor = null;
  words[0].classList.add("cursor");
  const moveTo = (position) => {
    words[cursor].classList.remove("cursor");
    cursor = Math.max(0, Math.min(words.length - 1, position));
    words[cursor].classList.add("cursor");
    reveal(words[cursor]);
    words[cursor].scrollIntoView({ block: "nearest" });
  };
  const toggle = (asRange) => {
    const from = asRange ? (anchor ?? cursor) : cursor;
    const on = from === cursor ? !isOn(words[cursor]) : isOn(words[from]);
    for (const word of words.slice(Math.min(from, cursor), Math.max(from, cursor) + 1)) {
      word.classList.toggle("marked", on);
    }
    anchor = cursor;
    report(words.flatMap((word, position) => (isOn(word) ? [position] : [])));
  };

  // A click leaves the focus on the page, so that the arrow keys still go from text to text.
  text.onmousedown = (event) => {
    event.preventDefault();
    (root.getRootNode().activeElement ?? document.activeElement)?.blur();
  };
  text.onclick = (event) => {
    const position = words.indexOf(event.target);
    if (position < 0) return;
    moveTo(position);
    toggle(event.shiftKey);
  };
  text.onkeydown = (event) => {
    if (event.target !== text) return;
    const forward = getComputedStyle(text).direction === "rtl" ? -1 : 1;
    const step = { ArrowRight: forward, ArrowLeft: -forward, ArrowDown: 10, ArrowUp: -10 }[event.key];
    if (step) moveTo(cursor + step);
    else if (event.key === " ") toggle(event.shiftKey);
    else if (event.key === "Escape") text.blur();
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
}
