/** Failures that outlast the view in which they began. Each stays until it is dismissed. */
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { visible } from "./format.js";

export function notify(text: string): void {
  dispatchEvent(new CustomEvent("notice", { detail: text }));
}

export function Notices(): VNode {
  const [texts, setTexts] = useState<string[]>([]);
  useLayoutEffect(() => {
    const add = (event: Event) => setTexts((old) => [...new Set([...old, (event as CustomEvent<string>).detail])]);
    addEventListener("notice", add);
    return () => removeEventListener("notice", add);
  }, []);
  return (
    <>
      {texts.map((text) => (
        <div key={text} class="problem row">
          <span class="grow" role="alert">{visible(text)}</span>
          <button onClick={() => setTexts(texts.filter((each) => each !== text))}>Dismiss</button>
        </div>
      ))}
    </>
  );
}
