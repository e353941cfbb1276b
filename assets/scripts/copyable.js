// Text beside a button that copies it.

export function render({model}) {
  const root = document.createElement("div")
  root.className = "copyable"
  root.innerHTML = `<textarea readonly spellcheck="false"></textarea><button></button>`
  const [area, button] = root.children
  area.ariaLabel = model.label

  const draw = () => {
    area.value = model.link ? new URL(model.text, location.href).href : model.text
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
  return root
}
