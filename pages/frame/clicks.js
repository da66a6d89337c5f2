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
// The button may be replaced while it is held down, which gives no click. So this goes by the release.
window.downloadButtons ??= () => [...document.querySelectorAll("[data-testid=stDownloadButton] button")];
window.noteDownload ??= (event) => {
  const isEditing = event.button === 0 && document.activeElement?.matches("input, textarea");
  const position = isEditing ? window.downloadButtons().indexOf(event.target.closest?.("button")) : -1;
  window.heldDownload = position < 0 ? null : { position, box: event.target.closest("button").getBoundingClientRect() };
};
window.delayDownload ??= ({ clientX: x, clientY: y }) => {
  const { position, box } = window.heldDownload ?? {};
  if (!box || x < box.left || x > box.right || y < box.top || y > box.bottom) return (window.heldDownload = null);
  const timer = setInterval(() => {
    if (!document.querySelector("[data-test-script-state=notRunning]")) return;
    clearInterval(timer);
    window.heldDownload = null;
    window.downloadButtons()[position]?.click();
  }, 400);
};
window.dropEarlyDownload ??= (event) => {
  if (window.heldDownload && event.target.closest?.("[data-testid=stDownloadButton]")) event.stopImmediatePropagation();
};
window.addEventListener("pointerdown", window.noteDownload, true);
window.addEventListener("pointerup", window.delayDownload, true);
window.addEventListener("click", window.dropEarlyDownload, true);
