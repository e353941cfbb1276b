// The answer, the replay controls and the groups; and the clock that asks the server for frames.

const PAUSE_AFTER_DRAWING = 70 // Milliseconds, which leaves the browser time for the user.
const PAUSES_WHILE_WAITING = [10, 120] // From the first to the last, so that a full class is not kept asking.
const SPEEDS = {"Whole search in 4 s": 0, "10 steps a second": 10, "3 steps a second": 3, "1 step a second": 1, "1 step in 3 s": 1 / 3}
const ICONS = {
  first: "M6 6h2v12H6zm3.5 6 8.5 6V6z",
  back: "M15.4 7.4 14 6l-6 6 6 6 1.4-1.4-4.6-4.6z",
  play: "M8 5v14l11-7z",
  pause: "M6 19h4V5H6zm8-14v14h4V5z",
  forward: "M8.6 16.6 10 18l6-6-6-6-1.4 1.4 4.6 4.6z",
  last: "m6 18 8.5-6L6 6zM16 6v12h2V6z",
}
const KEYS = {" ": "toggle", ArrowLeft: "back", ArrowRight: "forward", Home: "first", End: "last"}

const button = (action, label, key, icon = action) =>
  `<button data-action="${action}" aria-label="${label}" title="${label} (${key})">
     <svg viewBox="0 0 24 24"><path d="${ICONS[icon]}"/></svg></button>`

export function render({el: root, model, view}) {
  root.innerHTML = `
    <div class="headline"><span class="answer" role="status"></span> <span class="truth"></span></div>
    <progress max="1" aria-label="Progress of the search"></progress>
    <div class="row">
      ${button("first", "First step", "Home")}${button("back", "Step back", "←")}
      ${button("toggle", "Play or pause", "space", "play")}
      ${button("forward", "Step forward", "→")}${button("last", "Last step", "End")}
      <input type="range" min="0" aria-label="Step"><span class="counter"></span>
      <select aria-label="Replay speed">
        ${Object.entries(SPEEDS).map(([name, speed]) => `<option value="${speed}">${name}</option>`).join("")}
      </select>
      <div class="chips" role="group" aria-label="Highlight a group"></div>
    </div>
    <div class="sentence"></div>`
  const part = selector => root.querySelector(selector)
  const scrubber = part("input")

  // One message is out at a time, and the next waits until its answer has been painted.
  const queue = []
  let waiting = false
  let timer = null
  let pause = 0
  const flush = () => {
    root.dataset.working = Boolean(queue.length || waiting && !model.frame.playing || model.frame.working || model.awake && !model.frame.playing)
    if (waiting || !(model.awake || model.frame.number)) return
    clearTimeout(timer)
    if (!queue.length && !model.awake) return
    waiting = true
    model.send_msg(queue.shift() ?? {action: "tick"})
  }
  const send = (action, value = 0) => {
    if (action === "seek" && queue.at(-1)?.action === "seek") queue.pop()
    queue.push({action, value})
    flush()
  }

  let shownChips = ""
  const drawChips = ({colours, selected}) => {
    if (shownChips !== String(colours)) {
      shownChips = String(colours)
      part(".chips").replaceChildren(...colours.map((colour, group) => {
        const chip = document.createElement("button")
        chip.textContent = group + 1
        chip.title = `Highlight ${group + 1}`
        chip.style.setProperty("--colour", colour)
        chip.onclick = () => send("select", group)
        return chip
      }))
    }
    root.querySelectorAll(".chips button").forEach((chip, group) => chip.ariaPressed = group === selected)
  }

  const draw = () => {
    const frame = model.frame
    part(".answer").textContent = frame.answer
    part(".truth").textContent = frame.truth
    part(".headline").title = `${frame.answer} ${frame.truth}`
    part(".sentence").textContent = frame.sentence
    part(".counter").textContent = frame.steps ? `step ${frame.position + 1} of ${frame.steps}` : ""
    part("progress").value = frame.progress
    part("[data-action=toggle] path").setAttribute("d", ICONS[frame.playing ? "pause" : "play"])
    scrubber.max = Math.max(frame.steps - 1, 0)
    if (!queue.length) scrubber.value = frame.position
    drawChips(frame)
    Object.assign(root.dataset, {run: frame.run, playing: frame.playing, stale: frame.stale})
    // The plots dim through a variable, since restyling them would lay the page out again.
    view.parent.el.style.setProperty("--occam-freshness", frame.dimmed ? 0.45 : 1)
  }

  model.on("frame", () => {
    draw()
    requestAnimationFrame(() => requestAnimationFrame(() => {
      waiting = false
      const [shortest, longest] = PAUSES_WHILE_WAITING
      pause = !model.awake ? 0 : model.frame.drew ? PAUSE_AFTER_DRAWING : Math.min(1.3 * pause + shortest, longest)
      timer = setTimeout(flush, queue.length ? 0 : pause)
    }))
  })
  model.on("awake", flush)

  root.querySelectorAll("[data-action]").forEach(each => each.onclick = () => send(each.dataset.action))
  scrubber.oninput = () => send("seek", scrubber.valueAsNumber)
  part("select").onchange = event => send("speed", Number(event.target.value))

  const onKey = event => {
    const target = event.composedPath()[0]
    const taken = target.closest?.(event.key === " " ? "input:not([type=range]), textarea, select, button, a, [role]" : "input, textarea, select, [role]")
    if (taken || !(event.key in KEYS) || event.altKey || event.ctrlKey || event.metaKey) return
    event.preventDefault()
    send(KEYS[event.key])
  }
  // A notebook has keys of its own, so there these work only with the focus on the controls.
  const listener = model.frame.owns_window ? window : root
  listener.addEventListener("keydown", onKey)
  model.on("remove", () => listener.removeEventListener("keydown", onKey))

  draw()
  flush()
}
