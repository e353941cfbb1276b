// A slider over given stops, with a box for an exact number and one for automatic.

export function render({el: root, model}) {
  root.innerHTML = `
    <div class="row">
      <span class="label"></span><span class="help" tabindex="0" role="note">?</span>
      <input type="number" step="any">
    </div>
    <div class="about"></div>
    <div class="row"><input type="range" min="0"><label><input type="checkbox">auto</label></div>`
  const [box, slider, automatic] = root.querySelectorAll("input")
  root.querySelector(".label").textContent = slider.ariaLabel = model.label
  root.querySelector(".about").textContent = root.querySelector(".help").ariaLabel = model.help
  box.ariaLabel = `${model.label}, exactly`
  automatic.ariaLabel = `${model.label}, automatic`
  automatic.parentElement.hidden = !model.optional

  const draw = () => {
    const shown = model.value ?? model.chosen
    const gaps = model.stops.map(stop => Math.abs(stop - shown))
    slider.max = model.stops.length - 1
    slider.value = gaps.indexOf(Math.min(...gaps))
    const rounded = shown == null || Number.isInteger(shown) ? shown : Number(shown.toPrecision(3))
    box.value = slider.ariaValueText = model.value ?? rounded ?? ""
    root.dataset.automatic = automatic.checked = model.value == null
  }
  const set = value => {
    model.value = value
    draw()
  }
  slider.oninput = () => set(model.stops[slider.valueAsNumber])
  box.onchange = () => set(box.value !== "" ? box.valueAsNumber : model.optional ? null : model.value)
  automatic.onchange = () => set(automatic.checked ? null : model.chosen ?? model.stops[slider.valueAsNumber])
  model.on(["value", "chosen"], draw)
  draw()
}
