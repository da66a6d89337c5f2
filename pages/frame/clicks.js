// By the second click of a double click, another button, or the next text's, may be under the pointer.
// Buttons in a container whose key starts with "steps" are meant to be pressed in quick succession.
window.dropSecondClick ??= (event) => {
  const button = event.target.closest?.("[data-testid^=stBaseButton-]");
  if (event.detail > 1 && button && !button.closest("[class*=st-key-steps]")) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
};
window.addEventListener("click", window.dropSecondClick, true);

// A table or a chart that loads late may push a control away between press and release. The click is still its own.
window.notePress ??= (event) =>
  (window.press = { control: event.target.closest?.("button, a, label"), x: event.clientX, y: event.clientY });
window.followControl ??= (event) => {
  if (!event.isTrusted || event.detail !== 1) return;
  const { control, x, y } = window.press ?? {};
  window.press = null;
  if (!control || control.contains(event.target) || Math.hypot(event.clientX - x, event.clientY - y) > 4) return;
  const box = control.getBoundingClientRect();
  if (x >= box.left && x <= box.right && y >= box.top && y <= box.bottom) return;
  event.stopImmediatePropagation();
  control.click();
};
window.addEventListener("mousedown", window.notePress, true);
window.addEventListener("click", window.followControl, true);

// Leaving a field draws the page again, so a download that was clicked in the same go would be of the old entry.
window.noteEditing ??= () => (window.wasEditing = document.activeElement?.matches("input, textarea"));
window.delayDownload ??= (event) => {
  const downloads = () => [...document.querySelectorAll("[data-testid=stDownloadButton] button")];
  const position = downloads().indexOf(event.target.closest?.("button"));
  if (position < 0 || !window.wasEditing) return;
  window.wasEditing = false;
  event.stopImmediatePropagation();
  const timer = setInterval(() => {
    if (!document.querySelector("[data-test-script-state=notRunning]")) return;
    clearInterval(timer);
    downloads()[position]?.click();
  }, 400);
};
window.addEventListener("pointerdown", window.noteEditing, true);
window.addEventListener("click", window.delayDownload, true);
