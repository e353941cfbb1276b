// What belongs to the browser's window: its address, its layout, its type size and its connection.

const RETRY = 1500 // Milliseconds.
const OPENERS = ["Enter", " ", "ArrowDown", "ArrowUp"]

export function render({model, view}) {
  const warning = document.createElement("div")
  warning.className = "disconnected"
  warning.role = "alert"
  warning.hidden = true
  warning.textContent = "The connection to the server was lost. The page will reload when it is back, with your settings."

  // Every control that appears or changes size lays out the whole page, plots and all, at once.
  // One layout a frame gives the same picture.
  const page = view.root
  const layOut = page.compute_layout.bind(page)
  let asked = null
  page.compute_layout = () => asked ??= requestAnimationFrame(() => {
    asked = null
    layOut()
  })

  const showAddress = () => {
    const query = new URLSearchParams(model.query)
    const theme = new URLSearchParams(location.search).get("theme")
    if (theme) query.set("theme", theme)
    history.replaceState(null, "", `?${query}`)
  }
  const showSize = () => {
    document.documentElement.classList.toggle("presenting", model.presenting)
    window.dispatchEvent(new Event("resize"))
  }
  const reloadWhenBack = () => fetch("static/js/bokeh.min.js", {method: "HEAD", cache: "no-store"})
    .then(() => location.reload(), () => setTimeout(reloadWhenBack, RETRY))

  // Material's drop-down lists open only on a click.
  window.addEventListener("keydown", event => {
    const target = event.composedPath()[0]
    if (target.role === "combobox" && OPENERS.includes(event.key)) target.click()
  })

  let leaving = false
  window.addEventListener("beforeunload", () => leaving = true)
  window.addEventListener("pagehide", () => model.send_msg("closing"))
  view.model.document.on_event("connection_lost", () => {
    if (leaving || !warning.hidden) return
    warning.hidden = false
    setTimeout(reloadWhenBack, RETRY)
  })
  model.on("query", showAddress)
  model.on("presenting", showSize)
  showAddress()
  showSize()
  return warning
}
