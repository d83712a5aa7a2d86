// Showing numbers. Bounds are never formatted here: they arrive as text, rounded up.

/** Formats a measured value with a few digits. */
export function number(value, digits = 4, smallest = 1e-4) {
  const rounded = Number(value.toPrecision(digits))
  const size = Math.abs(rounded)
  const text = size && (size < smallest || size >= 1e7) ? rounded.toExponential() : String(rounded)
  return text.replace(/^(-?\d+)(?=\.|$)/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ",")).replaceAll("-", "−")
}

/** Returns the value at the chosen index of λ. A bound with no λ has only one value. */
export const atLam = (values, lam) => values[Math.min(lam, values.length - 1)]
