// Shows a link with a button that copies it, even where the browser withholds its clipboard.

/** The clipboard is only for secure pages and permitted frames. The older command works on plain HTTP too. */
async function copy(box) {
  box.select();
  if (document.execCommand("copy")) return;
  await navigator.clipboard.writeText(box.value);
}

export default class Link {
  constructor(root) {
    [this.box, this.button, this.status] = root.children;
    this.button.onclick = () =>
      copy(this.box).then(
        () => (this.status.textContent = this.texts.copied),
        () => (this.status.textContent = this.texts.failed),
      );
  }

  update({ address, texts }) {
    if (address !== this.box.value) this.status.textContent = "";
    this.texts = texts;
    this.box.value = address;
    this.box.ariaLabel = texts.label;
    this.button.textContent = texts.copy;
  }

  remove() {}
}
