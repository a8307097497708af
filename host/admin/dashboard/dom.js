// Builds elements. Everything shown is hostile text, so a string only ever becomes a text node or an attribute's value.

const SVG = "http://www.w3.org/2000/svg";

// Characters that hide or reorder text. A model reads them, so a person is shown them.
const INVISIBLE = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

const visible = (text) => text.replace(INVISIBLE, (letter) => `\\u{${letter.codePointAt(0).toString(16)}}`);

const nodes = (children) =>
  children
    .flat(Infinity)
    .filter((child) => child !== null && child !== undefined && child !== false)
    .map((child) => (child instanceof Node ? child : visible(String(child))));

function fill(element, classes, parts) {
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== null && value !== undefined) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(parts));
  return element;
}

/** `html("p.muted", { title }, "text", child)`. The attributes may be left out. */
export function html(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, parts);
}

/** The same for SVG. */
export function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS(SVG, tag), classes, parts);
}

export const replace = (parent, ...children) => parent.replaceChildren(...nodes(children));

/** Notes where the keyboard is. If that control is drawn again, the function returned goes to it, or else to what is nearest. */
export function bookmark() {
  const keyOf = (control) => control.closest("[data-key]")?.dataset.key;
  const [was, key] = [document.activeElement, keyOf(document.activeElement)];
  return () => {
    if (was.isConnected) return;
    const main = document.querySelector("main");
    const near = [...main.querySelectorAll("a, button, [tabindex]")].filter((control) => keyOf(control) === key);
    (near.find((control) => control.textContent === was.textContent) ?? (key && near.at(-1)) ?? main).focus({ preventScroll: true });
  };
}
