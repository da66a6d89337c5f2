// Reports the files that the upload field beside it lists as failed. They never reach the server.

function refusedIn(field) {
  return [...field.querySelectorAll("[data-testid=stFileChip][aria-invalid=true]")].map((chip) => {
    const reason = chip.querySelector("[role=alert]").textContent.replace(/^Error: /, "");
    const name = chip.querySelector("[data-testid=stFileChipName]").title;
    return { name, reason, tooLarge: /or smaller|\b413\b/.test(reason) };
  });
}

export default function ({ data, parentElement, setStateValue }) {
  const field = parentElement.closest("[data-testid=stVerticalBlock]");
  let reported = JSON.stringify(data.refused);
  const report = () => {
    const refused = refusedIn(field);
    if (JSON.stringify(refused) !== reported) {
      reported = JSON.stringify(refused);
      setStateValue("refused", refused);
    }
  };
  // This runs again whenever `data` changes.
  field.refusals?.disconnect();
  field.refusals = new MutationObserver(report);
  field.refusals.observe(field, { childList: true, subtree: true });
  report();
  return () => field.refusals.disconnect();
}
