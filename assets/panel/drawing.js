// A canvas for drawing data, as strokes in [-2, 2]² with y up. The server's strokes replace the local ones
// only when the server's `version` changes.

import { shape } from "./util/svg.js"

const HALF_SIDE = 2
const STEP = 0.1
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }
const inside = (value) => +Math.max(-HALF_SIDE, Math.min(HALF_SIDE, value)).toFixed(3)

class Canvas {
  constructor(svg, status) {
    Object.assign(this, { svg, status, pen: [0, 0], stroke: null })
    svg.onpointerdown = (event) => {
      if (event.button || !event.isPrimary) return
      svg.setPointerCapture(event.pointerId)
      this.lift()
      this.move(this.place(event))
      this.press()
    }
    svg.onpointermove = (event) => event.isPrimary && svg.hasPointerCapture(event.pointerId) && this.move(this.place(event))
    svg.onpointerup = svg.onpointercancel = svg.onblur = () => this.lift()
    svg.onkeydown = (event) => this.key(event)
  }

  update(component) {
    this.component = component
    const { strokes, version } = component.data
    if (version !== this.version) Object.assign(this, { version, strokes: structuredClone(strokes), stroke: null })
    this.draw()
  }

  place({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse())
    return [x, -y]
  }

  key(event) {
    const arrow = ARROWS[event.key]
    if (arrow) this.move(this.pen.map((value, axis) => value + STEP * arrow[axis]))
    else if (event.key !== " " && event.key !== "Enter") return
    else if (this.stroke) this.lift()
    else this.press()
    event.preventDefault()
    this.status.textContent = `Pen ${this.stroke ? "down" : "up"} at ${this.pen.join(", ")}.`
  }

  press() {
    this.stroke = [this.pen]
    this.strokes.push(this.stroke)
    this.draw()
  }

  move(point) {
    this.pen = point.map(inside)
    const last = this.stroke?.at(-1)
    if (last && Math.hypot(this.pen[0] - last[0], this.pen[1] - last[1]) > STEP / 3) this.stroke.push(this.pen)
    this.draw()
  }

  lift() {
    if (!this.stroke) return
    this.stroke = null
    this.draw()
    this.component.setStateValue("drawn", { strokes: structuredClone(this.strokes), at: performance.now() })
  }

  draw() {
    const [ink, pen] = this.svg.children
    ink.setAttribute("stroke-width", 2 * this.component.data.blur)
    // Repeat the first point, so that a stroke of one point shows as a dot.
    const points = (stroke) => [stroke[0], ...stroke].map(([x, y]) => `${x},${-y}`).join(" ")
    ink.replaceChildren(...this.strokes.map((stroke) => shape("polyline", { points: points(stroke) })))
    pen.setAttribute("transform", `translate(${this.pen[0]} ${-this.pen[1]})`)
    pen.classList.toggle("down", Boolean(this.stroke))
  }
}

export function attach(component) {
  const root = component.parentElement.querySelector(".pv-drawing")
  if (!root) return
  root.canvas ??= new Canvas(root.querySelector("svg"), root.querySelector("[role=status]"))
  root.canvas.update(component)
}
