// A sheet is a lesson or a proof: controls, and the blocks that Python rendered for each of their positions.
// The blocks are stored once each in a list, the pool, and are referred to by their place in it.

import { attach as attachSlider } from "../panel/slider.js"
import { ADDRESS_MS, writeQuery } from "../panel/util/address.js"
import { element } from "../panel/util/dom.js"
import { catalogue, loadPlotly } from "./store.js"

let charts // Plotly is loaded with the first chart, so that the text appears at once.

/** Returns a div with this HTML. Nothing is escaped, so never pass a user's text. */
export const markup = (className, innerHTML) => Object.assign(element("div", className), { innerHTML })

export const alert = (text) => Object.assign(element("p", "pv-alert", [text]), { role: "alert" })

export function radios(name, label, texts, onChoose) {
  const options = texts.map((text, index) => {
    const input = Object.assign(element("input", ""), { type: "radio", name, onchange: () => onChoose(index) })
    return element("label", "", [input, text])
  })
  return Object.assign(element("div", "pv-radios", options), { role: "radiogroup", ariaLabel: label })
}

export class Sheet {
  /** `name` is the prefix of the file names of saved charts. */
  constructor(name, controls, pool, link) {
    Object.assign(this, { name, pool, hidden: link.hidden, drawers: [], detachers: new Map() })
    this.controls = Object.fromEntries(controls.map((control) => [control.name, control]))
    this.places = Object.fromEntries(controls.map(({ name, values, start }) => [name, link.place(name, values) ?? start]))
  }

  shows(name) {
    return !this.hidden.includes(name)
  }

  /** The index of the current outcome, computed from the positions of all controls. */
  get state() {
    return Object.values(this.controls).reduce((place, { name, values }) => place * values.length + this.places[name], 0)
  }

  /** Returns the page's query: `before`, the controls' values and `after`, without undefined values. */
  link(before, after) {
    const values = Object.values(this.controls).map(({ name, values }) => [name, values[this.places[name]]])
    const link = { ...before, ...Object.fromEntries(values), ...after, hide: this.hidden.join() || undefined }
    return Object.fromEntries(Object.entries(link).filter(([, value]) => value !== undefined))
  }

  /** Moves a control and the controls that follow it, except hidden ones, which nobody could move back. */
  move(name, place) {
    const implied = Object.entries(this.controls[name].implies).filter(([other]) => this.shows(other))
    Object.assign(this.places, { [name]: place }, Object.fromEntries(implied))
    this.drawing ??= requestAnimationFrame(() => this.draw())
  }

  draw() {
    this.drawing = null
    for (const draw of this.drawers) draw()
    this.addressing ??= setTimeout(() => this.leave(), ADDRESS_MS)
  }

  /** Brings the address up to date. */
  leave() {
    this.addressing = clearTimeout(this.addressing)
    writeQuery(this.link())
  }

  close() {
    clearTimeout(this.addressing)
    cancelAnimationFrame(this.drawing)
    for (const detach of this.detachers.values()) detach()
  }

  control(name) {
    const { label, labelHtml, values, texts, implies, hasFewerStops } = this.controls[name]
    if (!this.shows(name)) return markup("pv-prose", `<p>${labelHtml}: ${texts[this.places[name]]}</p>`)
    const box = element("div", "pv-control")
    if (typeof values[0] === "string" || name === "seed") {
      const group = radios(name, label, texts, (place) => this.move(name, place))
      box.append(markup("", labelHtml), group)
      this.drawers.push(() => (group.children[this.places[name]].firstChild.checked = true))
    } else {
      box.innerHTML = '<label class="pv-slider"><span></span><output></output><input type="range" min="0" step="1"></label>'
      const setStateValue = (_, { index }) => this.move(name, index)
      this.drawers.push(() => attachSlider({ parentElement: box, data: { label, labelHtml, texts, index: this.places[name] }, setStateValue }))
    }
    const held = Object.keys(implies).filter((other) => !this.shows(other) && implies[other] !== this.places[other]).map((other) => {
      const fields = { control: label, other: this.controls[other].label, value: this.controls[other].texts[this.places[other]] }
      return catalogue.words.held.replace(/\{(\w+)\}/g, (_, field) => fields[field])
    })
    const notes = [...held, ...(hasFewerStops ? [`Computed ahead at ${values.length} values; the pacviz app has more.`] : [])]
    box.append(...notes.map((note) => element("small", "", [note])))
    return box
  }

  /** Returns an element that shows the blocks at `place()` in the pool. Charts are redrawn in place. */
  blocks(part, place) {
    const list = element("div", "pv-blocks")
    this.drawers.push(() => {
      const blocks = (this.pool[place()] ?? []).map((at) => this.pool[at]).filter(({ control }) => this.shows(control))
      blocks.forEach((block, index) => {
        const box = list.children[index] ?? list.appendChild(element("div", "pv-prose"))
        if (box.block === block) return
        if (block.traces) this.chart(box, block, `${this.name}-${part}-${index}`)
        else box.innerHTML = block.html
        box.block = block
      })
      for (const extra of [...list.children].slice(blocks.length)) extra.remove()
    })
    return list
  }

  async chart(box, block, name) {
    const { traces, layout, paper, alt, height } = block
    if (!box.block?.traces) box.innerHTML = `<div class="pv-figure" style="height: ${height}px"><div></div></div>`
    charts ??= loadPlotly().then(() => import("../panel/chart.js"))
    const { attach } = await charts
    if (box.block !== block || !box.isConnected) return
    const figure = JSON.stringify({ data: traces.map((at) => this.pool[at]), layout: this.pool[layout], paper: this.pool[paper] })
    this.detachers.set(box.firstChild, attach({ parentElement: box, data: { figure, alt, name, height, minWidth: 0 } }))
  }
}
