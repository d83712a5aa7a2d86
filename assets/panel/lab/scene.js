// The picture of the model: a figure from the server, with one frame's points, on a canvas under its axes.

import { element } from "../util/dom.js"
import { offerFigure } from "../util/export.js"
import { number } from "../util/numbers.js"
import { label, linear, linearTicks, rule, shape } from "../util/svg.js"
import { paintLens } from "./lens.js"
import { numbers, paint } from "./traces.js"

const MARGIN = { left: 46, right: 4, top: 2, bottom: 34 }

// The server escapes titles for Plotly, which reads them as HTML.
const asText = (html = "") => html.replace(/&(lt|gt|amp|#36);/g, (_, name) => ({ lt: "<", gt: ">", amp: "&", "#36": "$" })[name])

export class Scene {
  constructor(box, glossary) {
    Object.assign(this, { box, glossary })
    this.canvas = element("canvas", "")
    this.backdrop = element("canvas", "")
    this.axes = shape("svg", {})
    this.image = Object.assign(element("img", ""), { alt: "" })
    this.legend = element("div", "pv-legend")
    this.band = element("div", "pv-band")
    box.append(this.backdrop, this.canvas, this.axes, this.image, this.legend, this.band)
    box.onpointerdown = (down) => down.pointerType === "mouse" && !down.target.dataset.tip && this.scales && this.startZoom(down)
    box.ondblclick = () => this.zoomTo(null)
  }

  draw(wanted) {
    this.wanted = wanted
    const { key, scene, picture, size, ink } = wanted
    const place = [key, scene.ownAxes && scene.name, scene.layout.xaxis.title?.text, scene.layout.yaxis.title?.text].join()
    if (this.place !== place) Object.assign(this, { place, zoom: null })
    const frame = [scene, size.width, size.height, ink, this.zoom, picture?.scene.titles[scene.name]?.join()]
    const sameFrame = this.frame?.every((part, at) => part === frame[at])
    if ((sameFrame && this.picture === picture) || size.width < 80 || size.height < 80) return
    Object.assign(this, { frame, picture })

    const shows = scene.alt ?? `a chart of ${scene.data.map(({ name }) => name).join(", ")}`
    this.box.ariaLabel = `${scene.name} at step ${picture?.step ?? 0}: ${shows}.`
    const patches = picture?.scene.traces ?? {}
    const data = scene.data.map((trace) => ({ ...trace, ...patches[trace.name] }))
    const titles = picture?.scene.titles[scene.name] ?? [scene.layout.xaxis, scene.layout.yaxis].map(({ title }) => title?.text)
    this.box.dataset.kind = data[0].type === "image" ? "image" : "points"
    if (data[0].type === "image") this.showImage(data[0].source, titles[0])
    else this.showPoints(data, data.findIndex(({ name }) => name in patches), titles, sameFrame && Boolean(scene.layout.yaxis.range))

    const titled = (axis, at) => ({ ...axis, title: { text: titles[at] } })
    const layout = { ...scene.layout, width: size.width, height: size.height, xaxis: titled(scene.layout.xaxis, 0), yaxis: titled(scene.layout.yaxis, 1) }
    const name = scene.name.toLowerCase().replaceAll(" ", "-")
    offerFigure(this.box.parentNode, name, this.box.ariaLabel, { data, layout }, () => this.wanted.onPaper(name)())
  }

  erase() {
    this.box.dataset.kind = "none"
    this.frame = this.picture = null
  }

  showImage(source, caption) {
    this.scales = null
    this.image.hidden = !source
    if (source) this.image.src = source
    this.legend.replaceChildren(caption)
  }

  /** The traces before the first that `moves` go on the backdrop, which is painted only with new axes. */
  showPoints(data, moves, titles, sameAxes) {
    const { size, ink, paper, scene, picture } = this.wanted
    const still = moves < 0 ? data.length : moves
    if (!sameAxes || still !== this.still) {
      this.legend.replaceChildren(...data.filter(({ showlegend }) => showlegend !== false).map((trace) => legendEntry(trace, this.glossary)))
      // The picture has room for one line of the legend, and moves down for any others.
      this.top = MARGIN.top + this.legend.offsetHeight - (this.legend.firstChild?.offsetHeight ?? 0)
      this.scales = { ...this.scalesFor(data), ink, paper, zoom: Math.max(1, Math.min(size.width, size.height) / 440) }
      this.paintOn(this.backdrop, data.slice(0, still))
      this.drawAxes(titles)
    }
    this.still = still
    this.paintOn(this.canvas, data.slice(still))
    if (scene.hasLens && picture?.scene.lens && !this.zoom) paintLens(this.canvas.getContext("2d"), picture.scene.lens, data, this.scales)
  }

  scalesFor(data) {
    const { scene, size } = this.wanted
    const [width, height] = [size.width - MARGIN.left - MARGIN.right, size.height - this.top - MARGIN.bottom]
    const extent = (axis) => data.flatMap((trace) => [...numbers(trace[axis])]).filter(Number.isFinite)
    let across = this.zoom?.across ?? scene.layout.xaxis.range ?? [Math.min(...extent("x")), Math.max(...extent("x"))]
    let up = this.zoom?.up ?? scene.layout.yaxis.range ?? [Math.min(0, ...extent("y")), 1.1 * Math.max(...extent("y"))]
    if (scene.layout.yaxis.scaleanchor) {
      const unit = Math.max((across[1] - across[0]) / width, (up[1] - up[0]) / height)
      const widened = ([low, high], pixels) => [-1, 1].map((side) => (low + high + side * unit * pixels) / 2)
      ;[across, up] = [widened(across, width), widened(up, height)]
    }
    return { across, up, width, height, x: linear(...across, 0, width), y: linear(...up, height, 0) }
  }

  paintOn(canvas, traces) {
    const { width, height } = this.scales
    const pixels = [width, height].map((length) => Math.round(length * devicePixelRatio))
    if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) {
      ;[canvas.width, canvas.height] = pixels
      canvas.style = `left: ${MARGIN.left}px; top: ${this.top}px; width: ${width}px; height: ${height}px`
    }
    const pen = canvas.getContext("2d")
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0)
    pen.clearRect(0, 0, width, height)
    for (const trace of traces) paint(pen, trace, this.scales)
  }

  drawAxes(titles) {
    const { across, up, width, height, x, y } = this.scales
    const middle = { "text-anchor": "middle" }
    const parts = [
      rule(0, height, width, height),
      rule(0, 0, 0, height),
      ...linearTicks(...across, width / 60).map((tick) => label(x(tick), height + 10, number(tick, 6), middle)),
      ...linearTicks(...up, height / 70).filter((tick) => y(tick) > 6).map((tick) => label(-4, y(tick), number(tick, 6), { "text-anchor": "end" })),
      label(width / 2, height + 26, asText(titles[0]), middle),
      label(-height / 2, 7 - MARGIN.left, asText(titles[1]), { ...middle, transform: "rotate(-90)" }),
    ]
    this.axes.replaceChildren(shape("g", { transform: `translate(${MARGIN.left} ${this.top})` }, parts))
  }

  startZoom(down) {
    const { box, band, canvas } = this
    const [outer, inner] = [box, canvas].map((part) => part.getBoundingClientRect())
    const span = (event) => ["x", "y"].map((axis) => [down[axis], event[axis]].sort((a, b) => a - b))
    box.setPointerCapture(down.pointerId)
    box.onpointermove = (event) => {
      const [[left, right], [top, bottom]] = span(event)
      band.style = `display: block; left: ${left - outer.x}px; top: ${top - outer.y}px; width: ${right - left}px; height: ${bottom - top}px`
    }
    box.onlostpointercapture = (event) => {
      box.onpointermove = null
      band.style = ""
      const [xs, ys] = span(event)
      if (xs[1] - xs[0] < 10 || ys[1] - ys[0] < 10) return
      const { across, up } = this.scales
      this.zoomTo({ across: xs.map(linear(inner.left, inner.right, ...across)), up: ys.reverse().map(linear(inner.bottom, inner.top, ...up)) })
    }
  }

  zoomTo(zoom) {
    this.zoom = zoom
    if (this.wanted) this.draw(this.wanted)
  }
}

function legendEntry({ name, marker, line, colorscale, colorbar, fillcolor, textfont }, glossary) {
  const words = glossary.marked(colorbar?.title.text ?? name)
  if (textfont) return element("span", "", [element("b", "", ["numbers: "]), ...words])
  const swatch = element("i", colorscale ? "pv-scale" : line ? "pv-stroke" : "")
  const scale = colorscale ?? marker?.colorscale
  const colour = scale ? `linear-gradient(90deg, ${scale.map(([, each]) => each)})` : (marker ?? line).color
  swatch.style.background = colour === "ink" ? "currentColor" : colour
  if (line && line.dash !== "solid") swatch.classList.add("pv-dotted")
  if (fillcolor && line.dash === "solid") Object.assign(swatch, { className: "pv-ring", style: `background: ${fillcolor}; color: ${colour}` })
  swatch.style.opacity = marker?.opacity ?? 1
  return element("span", "", [swatch, ...words])
}
