// Loads the data that Python computed in advance, and reads the values in the page's address.

export const catalogue = JSON.parse(document.getElementById("catalogue").textContent)

const MOST_LISTED = 15
const FRAMED_ON_A_DISK = location.protocol === "file:" && top !== self
const parsed = new Promise((done) => (document.readyState === "loading" ? addEventListener("DOMContentLoaded", done) : done()))

/** Runs a script of the site. If the browser cannot load it, waits for the spare copy at the end of the page. */
async function load(name) {
  const script = Object.assign(document.createElement("script"), { src: `files/${name}.js` })
  await new Promise((onload, onerror) => document.head.append(Object.assign(script, { onload, onerror }))).catch(async () => {
    await parsed
    if (window.pacviz?.[name]) return
    const remedy = FRAMED_ON_A_DISK ? ", and allow-same-origin if its frame is sandboxed" : ""
    throw new Error(`files/${name}.js cannot be loaded; this page needs its whole folder${remedy}.`)
  })
}

/** Defines `window.Plotly`. */
export async function loadPlotly() {
  await load("plotly")
  if (!window.Plotly) document.head.append(Object.assign(document.createElement("script"), { text: await unpack("plotly") }))
}

/** Returns the decompressed JSON called `name`. A page embeds it, or else the site has it as a script. */
export async function unpack(name) {
  if (!window.pacviz?.[name]) await load(name)
  const text = atob(window.pacviz[name])
  const bytes = new Uint8Array(text.length)
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at)
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json()
}

/** The values in a link. A value that was not computed for this page is ignored, with a message in `faults`. */
export class Link {
  constructor(query, hideable) {
    this.values = Object.fromEntries(new URLSearchParams(query))
    this.faults = []
    const names = (this.values.hide ?? "").split(",").map((name) => name.trim()).filter(Boolean)
    this.hidden = names.filter((name) => hideable.includes(name))
    const unknown = names.find((name) => !hideable.includes(name))
    if (unknown) this.ignore(`'${unknown}' cannot be hidden; the controls are ${hideable.join(", ")}.`)
  }

  ignore(cause) {
    this.faults.push(`Ignored in the link: ${cause}`)
  }

  /** Reports each value in the link that differs from `fixed`, the settings that this page cannot change. */
  expect(fixed) {
    for (const [name, own] of Object.entries(fixed)) {
      const text = this.values[name]
      if (text && placeOf(text, [own]) < 0) this.ignore(`${name}=${text} was not computed ahead for this page.`)
    }
  }

  /** Returns the index in `stops` of the link's value for `name`, or undefined if it is missing or unknown. */
  place(name, stops) {
    const text = this.values[name]
    if (!text) return undefined
    const place = placeOf(text, stops)
    if (place >= 0) return place
    this.ignore(notHeld(name, text, stops))
    return undefined
  }
}

/** Returns the index of the stop that `text` names, or -1. A fraction may be typed with fewer digits. */
export function placeOf(text, stops) {
  const exact = stops.findIndex((stop) => String(stop) === text || (stop !== "" && +stop === +text))
  return exact >= 0 ? exact : stops.findIndex((stop) => Math.abs(text / stop - 1) < 1e-4 && !Number.isInteger(+stop))
}

export function notHeld(name, text, stops) {
  const listed = stops.length > MOST_LISTED ? [...stops.slice(0, 3), "…", stops.at(-1)] : stops
  return `${name} must be one of ${listed.join(", ")} on this page, not '${text}'.`
}
