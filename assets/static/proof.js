// The static Proofs page: the proofs of one example run, and a menu of the other runs.

import { element } from "../panel/util/dom.js"
import { Sheet, alert, markup } from "./sheet.js"
import { Link, catalogue, unpack } from "./store.js"

const { title, runs, first, hideable } = catalogue
const article = document.querySelector("article")
let open

class Proof extends Sheet {
  constructor(run, { page: { task, controls, outcome }, pool }, link) {
    super(`proof-${run}`, controls, pool, link)
    this.run = run
    const listed = Object.entries(runs).filter(([id, other]) => id === run || (!other.unlisted && this.canOpen(other)))
    const menu = element("select", "", listed.map(([id, { label }]) => new Option(label, id)))
    Object.assign(menu, { value: run, ariaLabel: "Run", hidden: !this.shows("run"), onchange: () => this.goTo(menu.value) })
    this.parts = [
      element("h2", "", [title]),
      markup("pv-prose", task),
      element("div", "pv-card", [menu, element("small", "", [runs[run].caption]), ...controls.map(({ name }) => this.control(name))]),
      this.blocks("steps", () => outcome[this.state]),
    ]
  }

  link() {
    return super.link({ run: this.run })
  }

  /** Tells whether another run has the values of the hidden controls. */
  canOpen({ bounds, lams }) {
    const { bound, bound_lam } = this.link()
    return (this.shows("bound") || bounds.includes(bound)) && (this.shows("bound_lam") || lams.includes(bound_lam))
  }

  /** Switches to another run. Keeps a hidden λ, and the chosen theorem if that run has it. */
  goTo(run) {
    const { bound, bound_lam, hide = "" } = this.link()
    const kept = { bound: runs[run].bounds.includes(bound) ? bound : "", bound_lam: this.shows("bound_lam") ? "" : bound_lam }
    show(new URLSearchParams({ run, hide, ...kept }))
  }
}

async function show(query) {
  const link = new Link(query, hideable)
  const run = Object.keys(runs)[link.place("run", Object.keys(runs))] ?? first
  link.expect(runs[run].fixed)
  article.wanted = link
  const pack = await unpack(`proof-${run}`).catch((error) => article.replaceChildren(alert(error.message)))
  if (!pack || article.wanted !== link) return
  const before = open
  before?.close()
  open = new Proof(run, pack, link)
  article.replaceChildren(...link.faults.map(alert), ...open.parts)
  open.draw()
  if (before) article.querySelector("select").focus()
}

show(location.search)
