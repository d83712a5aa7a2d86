// The lab's panel on a static page, where it shows stored runs and trains nothing.

import { Panel } from "../panel/lab/panel.js"
import { element, setText } from "../panel/util/dom.js"
import { StoredRuns } from "./stored-runs.js"
import { catalogue } from "./store.js"

class StoredPanel extends Panel {
  constructor(root) {
    const link = Object.fromEntries(new URLSearchParams(location.search))
    super(root, { base: "", page: catalogue.page, link, glossary: catalogue.glossary }, StoredRuns)
    this.note = element("p", "pv-note")
    this.part.moreSettings.parentNode.replaceWith(this.note)
  }

  /** Where no slider chooses among values of the training λ, the bound's λ is the main control. */
  placeLam() {
    const { againstLam, otherBounds } = this.part
    const { controls, hidden } = this.line.state
    const isMain = hidden.includes("lam") || !controls.some(({ name }) => name === "lam")
    if (isMain === (againstLam.parentNode === this.note.parentNode)) return
    Object.assign(againstLam, { name: isMain ? "" : otherBounds.name, open: isMain })
    if (isMain) this.note.before(againstLam)
    else otherBounds.after(againstLam)
  }

  render() {
    if (this.source) this.placeLam()
    super.render()
    setText(this.note, this.line.state.note ?? "")
  }
}

const root = document.querySelector(".pv")
root.classList.add("pv-stored")
root.panel = new StoredPanel(root)
