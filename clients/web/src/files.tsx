/** Nothing here loads by itself a second time, since each look at a file keeps the sandbox awake. */
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { schema } from "sandbar";
import { requireRunning } from "./awake.js";
import { bytes, fileCount, moment, nameOf, visible, visibleLines } from "./format.js";
import { linkTo, useLoad, useQueue } from "./hooks.js";
import { notify } from "./notices.js";
import { client, mayChange } from "./session.js";
import { download, upload } from "./transfers.js";
import { Empty, Problem } from "./widgets.js";

const ENTRIES = 500;
const PREVIEW_BYTES = 256 * 1024;

interface Content {
  info: schema.FileInfo;
  listing?: schema.FileList;
  /** The start of a file, unless it is binary. */
  text?: string;
}

async function look(sandbox: string, path: string, cursor: string | undefined, signal: AbortSignal): Promise<Content> {
  await requireRunning(sandbox, signal);
  const info = await client.api.statFile({ sandbox, path, follow: true }, { signal });
  if (info.type === "directory") return { info, listing: await client.api.listFiles({ sandbox, path: info.path, cursor, limit: ENTRIES }, { signal }) };
  if (info.type !== "file") return { info };
  const start = await client.api.readFile({ sandbox, path, length: PREVIEW_BYTES }, { signal });
  return { info, text: start.includes(0) ? undefined : new TextDecoder().decode(start) };
}

/** A dropped folder comes as a file, which fails only when it is read. */
function sortDropped(items: Iterable<DataTransferItem>): { files: File[]; folders: string[] } {
  const files = [];
  const folders = [];
  for (const item of items) {
    const file = item.getAsFile();
    if (file && item.webkitGetAsEntry()?.isDirectory) folders.push(file.name);
    else if (file) files.push(file);
  }
  return { files, folders };
}

function Breadcrumbs({ sandbox, path }: { sandbox: string; path: string }): VNode {
  const names = path.split("/").filter(Boolean);
  return (
    <nav class="path grow" aria-label="Path">
      <a href={linkTo(sandbox, "files", "/")} aria-label="Root">/</a>
      {names.map((name, i) => [i > 0 && "/", <a href={linkTo(sandbox, "files", `/${names.slice(0, i + 1).join("/")}`)}>{visible(name)}</a>])}
    </nav>
  );
}

function Listing({ sandbox, items, save }: { sandbox: string; items: schema.FileInfo[]; save: (path: string) => void }): VNode {
  const isFolder = (info: schema.FileInfo) => info.type === "directory";
  return (
    <table>
      <thead>
        <tr><th>Name</th><th class="number">Size</th><th class="wide-only">Modified</th><td /></tr>
      </thead>
      <tbody>
        {items.toSorted((a, b) => +isFolder(b) - +isFolder(a)).map((info) => {
          const name = visible(nameOf(info.path));
          return (
            <tr key={info.path}>
              <th scope="row" class={isFolder(info) ? "fill" : "fill plain"}>
                <a href={linkTo(sandbox, "files", info.path)}>{name}{isFolder(info) && "/"}</a>
                {info.target && <span class="muted"> → {visible(info.target)}</span>}
              </th>
              <td class="number">{info.type === "file" && bytes(info.size)}</td>
              <td class="muted wide-only">{moment(info.modified_at)}</td>
              <td>{info.type === "file" && <button class="quiet" aria-label={`Download ${name}`} onClick={() => save(info.path)}>Download</button>}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

export function Files({ sandbox, path }: { sandbox: string; path: string }): VNode {
  const [cursors, setCursors] = useState<string[]>([]);
  const { value, error, reload } = useLoad((signal) => look(sandbox, path, cursors.at(-1), signal), [cursors]);
  const { info, listing, text } = value ?? {};
  const [status, setStatus] = useState("");
  const queue = useQueue();
  /** Since the queue was last empty. */
  const uploaded = useRef(0);
  const chooser = useRef<HTMLInputElement>(null);
  const top = useRef<HTMLDivElement>(null);
  // The link that led here is gone, and the keyboard would start again from the page's top.
  useEffect(() => void (document.activeElement === document.body && top.current?.focus()), []);

  const save = (file: string) => queue.add(() => download(sandbox, file, setStatus));
  const send = (files: File[]) => {
    if (queue.length === 0) uploaded.current = 0;
    queue.add(async () => {
      uploaded.current += await upload(sandbox, info!.path, files, setStatus, reload);
      setStatus(`Uploaded ${fileCount(uploaded.current)}`);
    });
  };
  const sendChosen = () => {
    send([...(chooser.current!.files ?? [])]);
    chooser.current!.value = "";
  };
  const takesUploads = mayChange && listing !== undefined;
  const drop = (event: DragEvent) => {
    event.preventDefault();
    if (!takesUploads || event.type !== "drop") return;
    const { files, folders } = sortDropped(event.dataTransfer?.items ?? []);
    if (folders.length > 0) notify(`Folders cannot be uploaded, so these were left out: ${folders.join(", ")}`);
    if (files.length > 0) send(files);
  };
  const next = listing?.next_cursor;
  return (
    <>
      <div ref={top} class="bar row" tabindex={-1}>
        <Breadcrumbs sandbox={sandbox} path={info?.path ?? (path === "." ? "" : path)} />
        <span class="muted" role="status">{status}{queue.length > 1 && ` · ${queue.length - 1} more waiting`}</span>
        <button onClick={reload}>Refresh</button>
        {takesUploads && <button class="primary" aria-busy={queue.length > 0} onClick={() => chooser.current?.click()}>Upload</button>}
        {info?.type === "file" && <button class="primary" aria-busy={queue.length > 0} onClick={() => save(info.path)}>Download</button>}
        <input ref={chooser} type="file" multiple hidden onChange={sendChosen} />
      </div>
      <Problem error={error} />
      <div class="scrolls grow" onDragOver={drop} onDrop={drop}>
        {cursors.length > 0 && <button class="more" onClick={() => setCursors(cursors.slice(0, -1))}>Previous entries</button>}
        {!!listing?.items.length && <Listing sandbox={sandbox} items={listing.items} save={save} />}
        {listing?.items.length === 0 && <Empty title="This folder is empty">{mayChange && <p>Drop files here to upload them.</p>}</Empty>}
        {next && <button class="more" onClick={() => setCursors([...cursors, next])}>More entries</button>}
        {info && !listing && text === undefined && <Empty title="This is not a text file"><p>{bytes(info.size)}</p></Empty>}
        {text !== undefined && <pre class="preview">{visibleLines(text)}</pre>}
        {text !== undefined && info!.size > PREVIEW_BYTES && <p class="notice">This is the first {bytes(PREVIEW_BYTES)} of {bytes(info!.size)}.</p>}
      </div>
    </>
  );
}
