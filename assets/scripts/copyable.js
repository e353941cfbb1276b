// Text beside a button that copies it.

export function render({el: root, model}) {
  root.innerHTML = `<textarea readonly spellcheck="false"></textarea><button></button>`
  const [area, button] = root.children
  area.ariaLabel = model.label

  const draw = () => {
    area.value = model.is_query ? new URL(model.text, location.href).href : model.text
    area.rows = Math.max(2, area.value.trimEnd().split("\n").length)
    button.textContent = model.label
  }
  button.onclick = () => {
    // navigator.clipboard exists only on https and localhost, and a classroom has neither.
    area.select()
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl-C"
  }
  model.on("text", draw)
  draw()
}
