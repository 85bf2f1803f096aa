// When Python replaces the control that has the focus, this gives the focus to the new control of the same name.

const nameOf = (control) => control.ariaLabel ?? control.textContent;
let focused = null;

addEventListener("focusin", ({ target }) => (focused = target));
addEventListener("pointerdown", () => (focused = null), { capture: true });

new MutationObserver(() => {
  if (!focused || focused.isConnected || document.activeElement !== document.body) return;
  const name = nameOf(focused);
  const same = [...document.getElementsByTagName(focused.tagName)].find((control) => nameOf(control) === name);
  if (name) same?.focus({ preventScroll: true });
}).observe(document.body, { childList: true, subtree: true });
