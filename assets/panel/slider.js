// A range input that reports while it moves, no faster than the server answers.

const PATIENCE_MS = 600

class Slider {
  constructor(root) {
    ;[this.name, this.output, this.input] = root.children
    this.input.oninput = () => this.report(true)
    this.input.onchange = () => this.report(false)
  }

  update(component) {
    this.component = component
    const { label, labelHtml, texts, index } = component.data
    if (this.input.ariaLabel !== label) this.name.innerHTML = labelHtml // Safe as HTML: a label never comes from a user.
    this.input.ariaLabel = label
    this.input.max = texts.length - 1
    if (this.sent === undefined) this.input.value = index
    else if (this.sent === index) this.answered()
    this.show()
  }

  show() {
    this.output.textContent = this.input.ariaValueText = this.component.data.texts[this.input.value]
  }

  report(dragging) {
    this.show()
    this.next = { index: +this.input.value, dragging, at: performance.now() }
    if (this.sent === undefined || !dragging) this.answered()
  }

  answered() {
    clearTimeout(this.timer)
    this.sent = this.next?.index
    if (!this.next) return
    this.component.setStateValue("moved", this.next)
    this.next = null
    this.timer = setTimeout(() => this.answered(), PATIENCE_MS)
  }
}

export function attach(component) {
  const root = component.parentElement.querySelector(".pv-slider")
  if (!root) return
  root.slider ??= new Slider(root)
  root.slider.update(component)
}
