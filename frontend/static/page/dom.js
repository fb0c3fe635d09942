/**
 * Returns the page's element with an id, checked to be of a type.
 * @template {Element} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function byId(id, type) {
  /** @type {unknown} */
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new Error(`the page has no fitting #${id}`);
  return /** @type {T} */ (found);
}

/**
 * Makes an element. Strings among the children are always text.
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** @param {number} share From 0 to 1. */
export function meter(share) {
  const bar = make("span", "meter");
  bar.style.setProperty("--share", String(share || 0));
  return bar;
}

/** @param {string} name Of a group of radio buttons. */
export function checked(name) {
  return document.querySelector(`input[name=${name}]:checked`)?.getAttribute("value") ?? "";
}

/**
 * Has the browser save a file.
 * @param {Blob} blob
 * @param {string} name
 */
export function save(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * Calls take with what is dropped on an element.
 * @param {HTMLElement} target
 * @param {(dropped: DataTransfer) => void} take
 */
export function onDrop(target, take) {
  for (const type of ["dragover", "dragleave", "drop"]) {
    target.addEventListener(type, (event) => {
      const dropped = event instanceof DragEvent ? event.dataTransfer : null;
      if (!dropped?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      target.classList.toggle("dragging", type === "dragover");
      if (type === "drop") take(dropped);
    });
  }
}

/**
 * Fills an element with a copy of a template, whose ids get a prefix.
 * @param {HTMLElement} parent
 * @param {string} template Its id.
 * @param {string} prefix
 */
export function fillFrom(parent, template, prefix) {
  const copy = document.importNode(byId(template, HTMLTemplateElement).content, true);
  for (const element of copy.querySelectorAll("[id]")) element.id = prefix + element.id;
  parent.append(copy);
}

/**
 * Tells the page that a script has changed a control, as the browser does for a user.
 * @param {HTMLElement} control
 */
export function announceInput(control) {
  control.dispatchEvent(new Event("input", { bubbles: true }));
}

/**
 * Has Enter in a field press a button, and not submit the form.
 * @param {HTMLElement} field
 * @param {HTMLElement} button
 */
export function enterPresses(field, button) {
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    button.click();
  });
}

/**
 * Chooses one of a group of radio buttons, as a user would.
 * @param {string} name
 * @param {string} value
 */
export function check(name, value) {
  const button = /** @type {HTMLInputElement} */ (document.querySelector(`input[name=${name}][value=${value}]`));
  if (button.checked) return;
  button.checked = true;
  announceInput(button);
}
