// The settings: sliders that act during the drag, each with a box to type in, and further settings in a fold-out.

import { element, fillOptions, setText, update } from "../util/dom.js"
import { giveMeaning } from "./glossary.js"

function build({ name, label, options, stops }, onSet) {
  const input = element(options ? "select" : "input", "")
  Object.assign(input, { id: `pv-${name}`, autocomplete: "off", spellcheck: false })
  input.oninput = () => (input.typing = !options)
  input.onchange = () => {
    input.typing = false
    onSet(name, input.value)
  }
  input.onblur = () => (input.typing = false)
  const title = Object.assign(element("label", "", [label]), { htmlFor: input.id })
  title.onclick = (click) => click.preventDefault() // A tap explains the setting, and should not raise a phone's keyboard.
  const names = element("span", "pv-setting-names", [title, element("small", "")])
  const row = element("div", stops ? "pv-setting pv-sliding" : "pv-setting", [names, input])
  row.dataset.control = name
  if (stops) {
    const slider = Object.assign(element("input", ""), { type: "range", min: 0, step: 1, ariaLabel: label })
    slider.oninput = () => onSet(name, row.control.stops[slider.value])
    row.append(slider)
  }
  return row
}

/** Sets an input's text. Selected text stays selected, so that typing still replaces it. */
function write(input, text) {
  if (input.value === text) return
  const selected = input === document.activeElement && input.selectionEnd - input.selectionStart === input.value.length
  input.value = text
  if (selected) input.select()
}

/** Draws a row for each control. Rows are reused, so that an update keeps a drag, the focus and half-typed text. */
export function drawControls({ settings, moreSettings, hint }, controls, lags, onSet) {
  settings.rows ??= new Map()
  const rows = controls.map((control) => {
    if (!settings.rows.has(control.name)) settings.rows.set(control.name, build(control, onSet))
    const row = settings.rows.get(control.name)
    const [names, input, slider] = row.children
    row.control = control
    update(input, { ariaDescription: control.help, ariaInvalid: Boolean(control.refused) })
    setText(names.firstChild, control.label)
    setText(names.lastChild, control.nickname ?? "")
    giveMeaning(names, control.help)
    // λ is the slider to try first, so its help is always in sight.
    if (control.name === "lam" && slider) {
      if (hint.parentNode !== row) row.append(hint)
      update(hint, { hidden: false, textContent: control.help })
    }
    if (control.options) fillOptions(input, control.options)
    else update(input, { placeholder: control.placeholder ?? "" })
    if (!input.typing && (slider || !lags(control.name))) write(input, control.text)
    if (slider) {
      update(slider, { max: control.stops.length - 1, ariaValueText: control.text })
      if (!lags(control.name)) update(slider, { value: control.position })
    }
    return row
  })
  for (const [box, more] of [[settings, false], [moreSettings, true]]) {
    const wanted = rows.filter((row) => Boolean(row.control.more) === more)
    for (const row of [...box.children]) if (!wanted.includes(row)) row.remove()
    wanted.forEach((row, index) => {
      if (box.children[index] !== row) box.insertBefore(row, box.children[index] ?? null)
    })
  }
}
