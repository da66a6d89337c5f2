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
