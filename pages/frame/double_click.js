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
