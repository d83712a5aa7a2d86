// Building elements. Strings become text nodes, never markup.

export function element(tag, className, children = []) {
  const made = document.createElement(tag)
  made.className = className
  made.append(...children)
  return made
}

/** A row of buttons, one pressed. It is rebuilt only when the options change, so focus stays put. */
export function tabs(row, options, chosen, onChoose) {
  const names = options.map(({ name }) => name).join()
  if (row.dataset.names !== names) {
    row.dataset.names = names
    row.replaceChildren(...options.map((option) => {
      const button = element("button", "", [option.name])
      button.title = option.about ?? ""
      button.onclick = () => onChoose(option)
      return button
    }))
  }
  options.forEach((option, index) => row.children[index].setAttribute("aria-pressed", option === chosen))
}
