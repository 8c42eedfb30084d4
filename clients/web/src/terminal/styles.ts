/** xterm.js styles itself with <style> elements and style attributes, which the content security
 * policy forbids. The object model is allowed, so while a terminal is open, new elements use that.
 * (Its `documentOverride` option does not reach all the places that make one.) */

function createSheetElement(): HTMLElement {
  const sheet = new CSSStyleSheet();
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  return Object.defineProperty(document.createElement("template"), "textContent", { set: (css: string) => sheet.replaceSync(css) });
}

function setAttribute(this: HTMLElement, name: string, value: string): void {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
}

function createElement(tag: string): HTMLElement {
  return tag === "style" ? createSheetElement() : Object.assign(Document.prototype.createElement.call(document, tag), { setAttribute });
}

/** For one terminal at a time. Returns what undoes it. */
export function adaptStyling(): () => void {
  document.createElement = createElement;
  return () => {
    Reflect.deleteProperty(document, "createElement");
    document.adoptedStyleSheets = [];
  };
}
