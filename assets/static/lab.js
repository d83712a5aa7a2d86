// The lab's panel on a static page, where it shows stored runs and trains nothing.

import { Panel } from "../panel/lab/panel.js"
import { element, setText } from "../panel/util/dom.js"
import { StoredRuns } from "./stored-runs.js"
import { catalogue } from "./store.js"

class StoredPanel extends Panel {
  constructor(root) {
    super(root, { base: "", link: {}, glossary: catalogue.glossary }, StoredRuns)
    const { againstLam, hint, moreSettings } = this.part
    this.note = element("p", "pv-note")
    // With nothing to train, λ is the main control.
    moreSettings.parentNode.replaceWith(againstLam, this.note)
    Object.assign(againstLam, { name: "", open: true })
    hint.replaceChildren("Point at a term of the bound to see where it comes from.")
  }

  render() {
    super.render()
    setText(this.note, this.line.state.note ?? "")
  }
}

const root = document.querySelector(".pv")
root.classList.add("pv-stored")
root.panel = new StoredPanel(root)
