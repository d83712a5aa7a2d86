// Building elements. Strings become text nodes, never markup.

export function element(tag, className, children = []) {
  const made = document.createElement(tag)
  made.className = className
  made.append(...children)
  return made
}

/** Sets a node's text only if it differs, which saves a layout and keeps a screen reader from repeating it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text
}

/** Sets only the properties that differ: setting even the same value makes the browser restyle. */
export function update(node, properties) {
  for (const [name, value] of Object.entries(properties)) if (String(node[name]) !== String(value)) node[name] = value
}

/** Like replaceChildren, but a child that would be the same stays, and need not be laid out again. */
export function renew(node, children) {
  const old = [...node.childNodes]
  children.forEach((child, index) => {
    if (!old[index]) node.append(child)
    else if (!old[index].isEqualNode(child)) old[index].replaceWith(child)
  })
  for (const extra of old.slice(children.length)) extra.remove()
}

export function fillOptions(select, labels) {
  const key = JSON.stringify(labels)
  if (select.filled === key) return
  select.filled = key
  select.replaceChildren(...Object.entries(labels).map(([value, label]) => new Option(label, value)))
}

/** A row of buttons, one pressed. It is rebuilt only when the options change, so focus stays put. */
export function tabs(row, options, chosen, onChoose) {
  const names = options.map(({ name }) => name).join()
  if (row.dataset.names !== names) {
    row.dataset.names = names
    // Where there are many, "Theorem 4.3" is shown as "4.3".
    const shown = (name) => (options.length > 6 ? name.replace(/^(Theorem|Proposition) /, "") : name)
    row.replaceChildren(...options.map(({ name }) => element("button", "", [shown(name)])))
  }
  options.forEach((option, index) => {
    const button = row.children[index]
    button.onclick = () => onChoose(option)
    const title = option.unmet ? whyNot(option) : (option.about ?? "")
    update(button, { title, ariaLabel: option.name, ariaPressed: option === chosen })
    update(button.dataset, { unmet: Boolean(option.unmet) })
  })
}

export const whyNot = ({ name, unmet }) => `${name} does not apply to this run: ${unmet}.`
