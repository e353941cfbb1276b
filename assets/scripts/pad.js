// A square to spray points on. Each stroke is sent when it ends.

const SIDE = 560 // Canvas pixels, two to a screen pixel.
const POINTS_A_SIDE = 160 // For a stroke as long as the side, however fast it is drawn.
const POINTS_A_CLICK = 30
const CLICK_SPREAD = 2.5 // A click leaves a ball this many times as wide as a stroke.

// A standard normal number, by Box and Muller's method.
const normal = () => Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random())

export function render({model}) {
  const root = document.createElement("div")
  root.className = "pad"
  root.innerHTML = `
    <canvas width="${SIDE}" height="${SIDE}" aria-label="Drawing pad"></canvas>
    <div class="row">
      <label>Spray <input type="range" min="0.002" max="0.05" step="0.002" value="0.01"></label>
      <button>Undo</button><button>Clear</button>
    </div>`
  const [canvas, spray, undo, clear] = root.querySelectorAll("canvas, input, button")
  const pen = canvas.getContext("2d")
  const strokes = []
  let last = null

  const draw = () => {
    const points = strokes.flat()
    pen.clearRect(0, 0, SIDE, SIDE)
    pen.fillStyle = "#2A85D0"
    points.forEach(([x, y]) => pen.fillRect(x * SIDE - 2.5, (1 - y) * SIDE - 2.5, 5, 5))
    Object.assign(pen, {fillStyle: "#78848F", font: "28px sans-serif", textAlign: "center"})
    if (!points.length) pen.fillText("Drag a few lines, or click for balls.", SIDE / 2, SIDE / 2)
    if (points.length >= model.most) pen.fillText("The pad is full.", SIDE / 2, 40)
    undo.disabled = clear.disabled = !strokes.length
  }
  const send = () => {
    draw()
    model.points = strokes.flat(2)
  }
  const scatter = (count, place, spread) => {
    const room = Math.min(count, model.most - strokes.flat().length)
    for (let each = 0; each < room; each++) {
      strokes.at(-1).push(place(Math.random()).map(value => value + spread * normal()))
    }
  }
  const position = event => [event.offsetX / canvas.clientWidth, 1 - event.offsetY / canvas.clientHeight]

  canvas.onpointerdown = event => {
    canvas.setPointerCapture(event.pointerId)
    strokes.push([])
    last = position(event)
  }
  canvas.onpointermove = event => {
    if (!last) return
    const now = position(event)
    const count = Math.floor(POINTS_A_SIDE * Math.hypot(now[0] - last[0], now[1] - last[1]))
    if (count < 2) return
    scatter(count, share => last.map((from, axis) => from + share * (now[axis] - from)), spray.valueAsNumber)
    last = now
    draw()
  }
  canvas.onpointerup = canvas.onpointercancel = () => {
    if (!last) return
    if (!strokes.at(-1).length) scatter(POINTS_A_CLICK, () => last, CLICK_SPREAD * spray.valueAsNumber)
    last = null
    send()
  }
  undo.onclick = () => {
    strokes.pop()
    send()
  }
  clear.onclick = () => {
    strokes.length = 0
    send()
  }
  draw()
  return root
}
