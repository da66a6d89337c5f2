// What Review and Fix share: the rule that a key acts only on the item it was meant for.

// Nobody reads an item this soon after leaving another, so such a key was meant for the one that they left.
const REACTION_MS = 400;
const LONGEST_WAIT_MS = 5000;
const TYPING_PAUSE_MS = 1500;

// A subclass has `handleEvent` and `isUnanswered`. It sets `left` and `typing`, each with its `time`.
class ItemKeys {
  // Returns the function that stops listening.
  listen(data) {
    this.data = data;
    const events = ["keydown", "pointerdown"];
    events.forEach((name) => window.addEventListener(name, this, true));
    return () => events.forEach((name) => window.removeEventListener(name, this, true));
  }

  // Whether the field that was being typed in has gone with its item.
  get lostField() {
    return this.typing && !this.typing.field?.isConnected && performance.now() - this.typing.time < TYPING_PAUSE_MS;
  }

  get isLeaving() {
    return !!this.left && performance.now() - this.left.time < (this.isUnanswered ? LONGEST_WAIT_MS : REACTION_MS);
  }
}

const endsTyping = (event) => !event.isComposing && (event.key === "Enter" || event.key === "Escape");

function drop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}
