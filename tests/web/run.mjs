// node tests/web/run.mjs PROGRAMS: the console in Chromium, against the programs in that directory.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, before, describe, it } from "node:test";
import { api, close, create, home, killServer, newPage, open, run, sandbar, start, startServer, stop, token, until, url } from "./harness.mjs";

const MARKUP = "<img src=x onerror=alert(1)><b id=injected>";
const see = (scope, text) => scope.getByText(text).first().waitFor();
const button = (page, name) => page.getByRole("button", { name, exact: true });
const link = (page, name) => page.getByRole("link", { name }).first();
const output = (page) => page.getByRole("region", { name: "Output" });
const rows = (page) => page.locator(".xterm-rows");
/** As for a tab in the background, which stops asking for the sandbox's state. */
const hide = (page) => page.evaluate("void Object.defineProperty(document, 'hidden', { value: true })");
const stateOf = async (id) => (await api("GET", `sandboxes/${id}`)).state;

async function search(page, text) {
  await page.getByRole("searchbox").fill(text);
  await page.keyboard.press("Enter");
}

async function tabTo(page, target) {
  await target.waitFor();
  for (let presses = 0; !(await target.evaluate((element) => element.matches(":focus"))); presses++) {
    assert(presses < 40, `Tab never reaches ${target}`);
    await page.keyboard.press("Tab");
  }
}

/** Creates the sandbox, with `command` on a terminal named tty. */
async function startTerminal(sandbox, command) {
  await create(sandbox);
  await run(sandbox, command, { id: "tty", tty: { rows: 24, cols: 80 }, env: { LC_ALL: "C.UTF-8" }, wait_ms: 0 });
}

async function attach(sandbox, options) {
  const page = await open(`${sandbox}/terminal/tty`, options);
  await see(page, /^(Connected|Watching)$/);
  return page;
}

async function asViewer(sandbox) {
  const viewer = await api("POST", "tokens", { role: "viewer", sandbox });
  return { variables: { SANDBAR_URL: url, SANDBAR_TOKEN: viewer.token } };
}

/** Keeps back the page's requests that match, until the result is called. */
async function hold(page, pattern, method) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(pattern, async (route) => {
    if (route.request().method() === method) await released;
    await route.fallback();
  });
  return release;
}

/** Makes a file that holds "new", and gives its path. */
function localFile(name) {
  const path = join(mkdtempSync(join(home, "drop.")), name);
  writeFileSync(path, "new");
  return path;
}

async function drop(page, ...files) {
  await button(page, "Upload").waitFor();
  const session = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"])
    await session.send("Input.dispatchDragEvent", { type, x: 600, y: 500, data: { items: [], files, dragOperationsMask: 1 } });
}

describe("the console", () => {
  before(start);
  after(stop);

  describe("with a steady server", { concurrency: 3 }, () => {
    it("shows usage, and neither keeps a sandbox awake nor wakes it", async () => {
      await create("sleepy", { idle_suspend_s: 0 });
      await run("sleepy", "head -c 3145728 /dev/urandom > data; echo written");
      const page = await open("sleepy");
      await see(page.locator(".usage"), "3.0 MiB");
      // Longer than the pause between two questions about its usage.
      await api("PATCH", "sandboxes/sleepy", { idle_suspend_s: 4 });
      await see(page, "suspended");
      await see(output(page), "written");
      for (const [tab, text] of [["Network", "Nothing has been blocked"], ["Terminal", "Wake it"], ["Files", "Wake it"]]) {
        await link(page, tab).click();
        await see(page, text);
      }
      assert.equal(await stateOf("sleepy"), "suspended");
      await button(page, "Wake it").click();
      await link(page, "data").waitFor();
      await close(page);
    });

    it("searches a huge log and pages through it, loading little of it", async () => {
      await create("huge");
      const lines = (bytes) => `yes 'a line of an ordinary build log' | head -c ${bytes}`;
      await run("huge", `echo the first line; seq 2500000; ${lines("90M")}; echo 'found a NEEDLE here'; ${lines("1M")}; echo the last line`, { id: "big" });
      await until(async () => (await api("GET", "sandboxes/huge/processes/big")).gaps.length > 0);
      const page = await open("huge");
      await see(output(page), "the last line");
      await button(page, "Earlier").click();
      await output(page).getByText("the last line").waitFor({ state: "detached" });
      await search(page, "needle");
      await see(page, /^1 match$/);
      assert.equal(await output(page).locator("mark").textContent(), "NEEDLE");
      await button(page, "Start").click();
      await see(output(page), "the first line");
      await button(page, "Later").click();
      await see(page, /Bytes 65,53\d to/);
      const [gap] = (await api("GET", "sandboxes/huge/processes/big")).gaps;
      const [, lineBeforeGap] = String(await api("GET", `sandboxes/huge/processes/big/output?offset=${gap.from - 40}&limit=40`)).split("\n");
      await search(page, lineBeforeGap);
      await see(output(page), "Retention has dropped");
      await button(page, "Later").click();
      await see(output(page), "ordinary");
      await see(output(page), "Retention has dropped");
      await search(page, "ordinary");
      await see(page, "100 matches");
      await button(page, "Next matches").click();
      await see(page, "100 more matches");
      const loaded = await page.evaluate(() => performance.getEntriesByType("resource").reduce((sum, each) => sum + each.decodedBodySize, 0));
      assert(loaded > 0 && loaded < 3e6, `${loaded} bytes were loaded`);
      await close(page);
    });

    it("logs in by a link that works once, and keeps tokens out of URLs and cookies", async () => {
      const browser = join(home, "browser");
      writeFileSync(browser, `#!/bin/sh\necho "$@" > "$0.new" && mv "$0.new" "$0.args"\n`, { mode: 0o755 });
      await sandbar(["ui"], { BROWSER: browser });
      await until(() => existsSync(`${browser}.args`));
      const address = readFileSync(`${browser}.args`, "utf8").trim();
      const page = await newPage();
      const urls = [address];
      page.on("request", (request) => urls.push(request.url()));
      await page.goto(address);
      await see(page, "operator in default");
      assert.equal(page.url(), `${url}/#/`);
      await page.reload();
      await see(page, "operator in default");
      const held = await page.evaluate("sessionStorage.getItem('sandbar-token')");
      assert.notEqual(held, token);
      assert(!urls.some((each) => each.includes(held) || each.includes(token)));
      assert.deepEqual(await page.context().cookies(), []);

      await button(page, "Log out").click();
      await page.getByLabel("Token").fill(held);
      await page.keyboard.press("Enter");
      await see(page.getByRole("alert"), "not valid");
      await page.goto(address);
      await see(page.getByRole("alert"), "used or has expired");
      await page.getByLabel("Token").fill(token);
      await page.keyboard.press("Enter");
      await see(page, "operator in default");
      await close(page);
    });

    it("keeps all that comes from a sandbox as text", async () => {
      await create("hostile", { labels: { note: MARKUP } });
      await run("hostile", `echo '${MARKUP}' | tee '${MARKUP}' $'a\\u202egpj.exe' $'two\\nlines #?%'; printf '\\e[31mred\\e[0m \\a\\n'`, { env: { LC_ALL: "C.UTF-8" } });
      const page = await open("");
      const staysText = async (scope) => {
        await see(scope, MARKUP);
        assert.equal(await page.locator("#injected, main img").count(), 0);
      };
      await staysText(page);
      await link(page, "hostile").click();
      await staysText(page.locator(".timeline"));
      await staysText(output(page));
      await see(output(page), "red ␇");
      await search(page, "onerror");
      await staysText(page.getByRole("list", { name: "Matches" }));
      await link(page, "Files").click();
      await staysText(page.getByRole("table"));
      await see(page, "a\\u202egpj.exe");
      await link(page, "two␊lines #?%").click();
      await staysText(page.locator(".preview"));
      await link(page, "Terminal").click();
      await button(page, "Start a shell").click();
      await see(page, "Connected");
      await page.keyboard.type("cat two*\n");
      await staysText(page.locator(".screen"));
      await close(page);
    });

    it("has a policy under which the browser refuses markup, inline code and other origins", async () => {
      const page = await newPage();
      const policy = (await page.goto(url)).headers()["content-security-policy"];
      assert.match(policy, /default-src 'none'.*frame-ancestors 'none'/);
      assert.doesNotMatch(policy, /unsafe|\*/);
      await assert.rejects(page.evaluate("document.body.innerHTML = '<b>'"), /TrustedHTML/);
      await assert.rejects(page.addScriptTag({ content: "window.ran = true" }), /TrustedScript/);
      // The same server, by another name.
      await assert.rejects(page.evaluate((other) => fetch(other, { mode: "no-cors" }), url.replace("127.0.0.1", "localhost")));
      await until(() => page.complaints.some((each) => each.includes("connect-src")));
      await page.context().close();
    });

    it("uploads and downloads exact bytes, and asks before it replaces a file", async () => {
      await create("files");
      await run("files", "mkdir deep; echo old > deep/kept.txt");
      const page = await open("files/files");
      await link(page, "deep/").click();
      await link(page, "kept.txt").waitFor();
      const upload = async (...files) => {
        const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Upload").click()]);
        await chooser.setFiles(files.map(([name, content]) => ({ name, mimeType: "text/plain", buffer: Buffer.from(content) })));
      };
      const kept = async () => String(await api("GET", "sandboxes/files/files?path=deep/kept.txt"));
      const content = randomBytes(1_000_000);
      page.once("dialog", (dialog) => dialog.dismiss());
      await upload(["é & co.bin", content], ["kept.txt", "new\n"]);
      await see(page, "Uploaded 1 file");
      assert.equal(await kept(), "old\n");
      const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download é & co.bin").click()]);
      assert(readFileSync(await download.path()).equals(content));
      page.once("dialog", (dialog) => dialog.accept());
      await upload(["kept.txt", "new\n"]);
      await until(async () => (await kept()) === "new\n");
      await close(page);
    });

    it("works by keyboard alone: following, searching, stopping, a shell, and allowing a host", async () => {
      await create("keys");
      await run("keys", "curl -s https://blocked.test; echo refused", { id: "first" });
      await run("keys", "read line; echo got $line; sleep 600", { id: "second", stdin: true, wait_ms: 0 });
      const page = await open("");
      const activate = async (target) => {
        await tabTo(page, target);
        await page.keyboard.press("Enter");
      };
      await tabTo(page, page.getByLabel("Filter"));
      await page.keyboard.type("keys");
      await activate(link(page, "keys"));
      await see(output(page), "No output yet");
      await api("POST", "sandboxes/keys/processes/second/input", "more\n");
      await see(output(page), "got more");
      await activate(button(page, "Stop"));
      await see(page.locator(".command"), "TERM");
      await tabTo(page, link(page, "read line"));
      await page.keyboard.press("ArrowDown");
      await see(output(page), "refused");
      await page.keyboard.type("/fuse\n");
      await output(page).locator("mark").waitFor();
      await activate(link(page, "Terminal"));
      await activate(button(page, "Start a shell"));
      await see(page, "Connected");
      await page.keyboard.press("Control+]");
      await page.keyboard.type("\necho in$((1+1))\n");
      await see(page.locator(".screen"), "in2");
      await page.keyboard.press("Control+]");
      await activate(link(page, "Network"));
      await activate(button(page, "Allow blocked.test:443"));
      await see(page, "has a rule");
      assert.deepEqual((await api("GET", "sandboxes/keys")).egress.allow, ["blocked.test:443"]);
      await activate(button(page, "Remove blocked.test:443"));
      await see(page, "can reach no host");
      await close(page);
    });

    it("lets a viewer of one sandbox only look, on a narrow dark screen, until it is revoked", async () => {
      await create("watched");
      await run("watched", "echo on screen; cat", { id: "tty", tty: { rows: 9, cols: 100 }, wait_ms: 0 });
      const viewer = await api("POST", "tokens", { role: "viewer", sandbox: "watched" });
      const variables = { SANDBAR_URL: url, SANDBAR_TOKEN: viewer.token };
      const page = await open("watched", { variables, colorScheme: "dark", viewport: { width: 360, height: 700 } });
      const background = () => page.evaluate("getComputedStyle(document.documentElement).backgroundColor");
      await see(output(page), "on screen");
      assert.equal(await button(page, "Stop").count(), 0);
      assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
      assert.equal(await background(), "rgb(17, 21, 24)");
      await page.getByLabel("Theme").selectOption("light");
      await until(async () => (await background()) === "rgb(246, 244, 239)");
      await link(page, "Open terminal").click();
      await see(page.locator(".screen"), "on screen");
      await api("DELETE", `tokens/${viewer.id}`);
      await page.getByLabel("Token").waitFor();
      await close(page);
    });

    it("cuts huge counts in a terminal to a screenful, for a viewer too", async () => {
      const counts = [..."STLMIZb@PXABCDEFG`ade", " @", " A", "'}", "'~"].map((final) => `x\\e[2147483647${final}`).join("");
      const accents = `e${"\u0301".repeat(2000)}\\e[2147483647b`;
      await startTerminal("counts", `read; printf "${counts.replace("`", "\\`")}\\e[H${accents}\\e[999999999S\\e[Hab\\e[3bc\\n"; cat`);
      const pages = [await attach("counts"), await attach("counts", await asViewer("counts"))];
      await pages[0].keyboard.press("Enter");
      for (const page of pages) {
        await until(async () => (await rows(page).textContent()).trim() === "abbbbc");
        await close(page);
      }
    });

    it("names the sandbox and path when an upload asks or fails after its view was left", async () => {
      await create("left");
      await run("left", "echo old > kept");
      const page = await open("left/files");
      const release = await hold(page, /\/files\?/, "PUT");
      await drop(page, localFile("kept"), localFile("other"));
      await see(page, "Uploading kept");
      await link(page, "Sandboxes").click();
      await page.getByLabel("Filter").waitFor();
      const asked = page.waitForEvent("dialog");
      release();
      const dialog = await asked;
      assert.equal(dialog.message(), "In sandbox left, replace /workspace/kept?");
      await api("DELETE", "sandboxes/left");
      await dialog.accept();
      await see(page.getByRole("alert"), "Could not upload /workspace/kept and 1 file after it to sandbox left: ");
      await button(page, "Dismiss").click();
      await page.getByRole("alert").waitFor({ state: "detached" });
      await close(page);
    });

    it("queues a drop or a download that comes during another", async () => {
      await create("queue");
      await run("queue", "echo a > a; echo b > b");
      const page = await open("queue/files");
      const saved = [];
      page.on("download", (download) => saved.push(download.suggestedFilename()));
      const release = await hold(page, /\/files\?/, "PUT");
      await drop(page, localFile("first"));
      await button(page, "Download a").click();
      await button(page, "Download b").click();
      await drop(page, localFile("second"));
      await see(page, "3 more waiting");
      release();
      await see(page, "Uploaded 2 files");
      await until(() => saved.length === 2);
      assert.deepEqual(saved.sort(), ["a", "b"]);
      assert.equal((await run("queue", "cat first second")).stdout, "newnew");
      await close(page);
    });

    it("does not wake a sandbox that it still shows as running", async () => {
      await startTerminal("stale", "cat");
      const page = await open("stale");
      await see(output(page), "No output yet");
      await hide(page);
      await sandbar(["suspend", "stale"]);
      for (const [name, place] of [["Files", "files"], ["Terminal", "terminal/tty"]]) {
        await page.goto(`${url}/#/stale/${place}`);
        await see(page.locator("[aria-current=page]"), name);
        await see(page, "This sandbox is suspend");
        assert.equal(await stateOf("stale"), "suspended");
      }
      await close(page);
    });

    it("follows output that grows during every read", async () => {
      await create("slow");
      await run("slow", "for ((i = 0; ; i++)); do echo $i; sleep .1; done", { id: "count", wait_ms: 0 });
      const page = await open("slow/network");
      const polled = () => page.waitForResponse(/processes\/count$/);
      await page.route(/\/output\?/, (route) => polled().then(polled).then(() => route.fallback()).catch(() => {}));
      await link(page, "Commands").click();
      const shown = () => output(page).locator("pre").textContent();
      const first = await until(shown);
      await until(async () => (await shown()).length > first.length);
      await close(page);
      await api("DELETE", "sandboxes/slow");
    });

    it("tries a page of a log again after a failure", async () => {
      await create("retry");
      await run("retry", "echo the first line; seq 100000");
      const page = await open("retry");
      await see(output(page), "100000");
      await page.route(/\/output\?/, (route) => route.abort());
      await button(page, "Start").click();
      await see(page.getByRole("alert"), "cannot reach");
      await page.unrouteAll();
      await see(output(page), "the first line");
      assert.equal(await page.getByRole("alert").count(), 0);
      await close(page);
    });

    it("holds keys for a shell that is still starting", async () => {
      await create("early");
      const page = await open("early/terminal");
      for (const [name, id] of [["Start a shell", "shell.1"], ["New shell", "shell.2"]]) {
        const release = await hold(page, /\/processes$/, "POST");
        await button(page, name).click();
        await page.keyboard.type(`echo ${id} is`);
        release();
        await page.keyboard.type(" whole$((6*7))\n");
        await see(rows(page), `${id} is whole42`);
        await see(page.locator(".chip[aria-current=true]"), id);
      }
      await link(page, "shell.1").click();
      await see(rows(page), "shell.1 is whole42");
      assert.doesNotMatch(await rows(page).textContent(), /shell\.2/);
      await close(page);
    });

    it("takes the terminal's size back by typing", async () => {
      await startTerminal("size", "cat");
      const page = await attach("size");
      const columns = async () => (await api("GET", "sandboxes/size/processes/tty/screen")).cols;
      const own = await columns();
      await api("POST", "sandboxes/size/processes/tty/resize", { rows: 10, cols: 40 });
      await until(async () => {
        await page.keyboard.press("x");
        return (await columns()) === own;
      });
      await close(page);
    });

    it("leaves out a dropped folder, says so, and sends the rest", async () => {
      await create("folder");
      const page = await open("folder/files");
      await drop(page, dirname(localFile("inside")), localFile("beside"));
      await see(page.getByRole("alert"), "Folders cannot be uploaded, so these were left out: drop.");
      await see(page, "Uploaded 1 file");
      assert.equal((await run("folder", "ls")).stdout, "beside\n");
      await close(page);
    });

    it("cuts a long line between characters, and shows no piece of an escape sequence", async () => {
      await create("edges");
      const long = (text) => `yes $'${text}' | head -n 20000 | tr -d '\\n'`;
      await run("edges", `${long("日本語")}; printf '\\n\\eMup \\e[1;31mred\\e[0m\\n'`, { id: "wide" });
      await run("edges", long("\\e[38;5;200mab"), { id: "tinted" });
      const page = await open("edges/commands/tinted");
      const pagesMatch = async (pattern) => {
        let range = "";
        for (const step of [undefined, "Earlier", "Start", "Later"]) {
          if (step) await button(page, step).click();
          range = await until(async () => (await page.locator(".pager span").allTextContents()).find((text) => text !== range));
          assert.match(await output(page).textContent(), pattern);
        }
      };
      await pagesMatch(/^(ab)+$/);
      await link(page, "日本語").click();
      await see(output(page), "red");
      await pagesMatch(/^[日本語]+(\nup red\n)?$/);
      for (const [text, marked] of [["31mre", "re"], ["1;31", ""], ["d\x1b[", "d"]]) {
        await search(page, text);
        for (const scope of [output(page), page.getByRole("list", { name: "Matches" })]) {
          await until(async () => (await scope.locator("mark").allTextContents())[0] === marked);
          assert.match(await scope.textContent(), /(^|\n)up red\n?$/);
        }
      }
      await close(page);
    });

    it("gives a viewer's terminal the size that another client sets", async () => {
      await startTerminal("resized", "echo on screen; cat");
      const page = await attach("resized", await asViewer("resized"));
      await see(rows(page), "on screen");
      await api("POST", "sandboxes/resized/processes/tty/resize", { rows: 10, cols: 40 });
      await until(async () => (await rows(page).locator("> div").count()) === 10);
      await api("POST", "sandboxes/resized/processes/tty/input", `${"x".repeat(40)}wrapped\n`);
      await see(rows(page), /^wrapped\s*$/);
      await close(page);
    });

    it("answers a terminal's query only from a tab that is in view", async () => {
      await startTerminal("query", "stty -icanon; touch got; read; printf '\\e[6nasked'; cat > got");
      const pages = { a: await attach("query"), b: await attach("query") };
      await hide(pages.b);
      await pages.a.keyboard.press("Enter");
      // A tab's key arrives after its answer.
      for (const [key, page] of Object.entries(pages)) {
        await see(rows(page), "asked");
        await page.keyboard.press(key);
      }
      const got = async () => String(await api("GET", "sandboxes/query/files?path=got"));
      await until(async () => /a.*b|b.*a/.test(await got()));
      assert.equal((await got()).match(/R/g).length, 1);
      for (const page of Object.values(pages)) await close(page);
    });
  });

  it("keeps a terminal through a reload and a killed server, and types each key once", async () => {
    await create("term");
    const page = await open("term/terminal");
    const screen = page.locator(".xterm-rows");
    await button(page, "Start a shell").click();
    await see(page, "Connected");
    await page.keyboard.type("n=$((6*7)); printf '\\e[38;2;250;200;9mtint%s\\e[0m\\n' $n\n");
    await see(screen, "tint42");
    await page.reload();
    await see(screen, "tint42");
    await button(page, "New shell").click();
    await screen.getByText("tint42").waitFor({ state: "detached" });
    await link(page, "shell.1").click();
    await see(screen, "tint42");
    const style = await until(() => screen.getByText("tint42").evaluate((span) => {
      const { color, fontFamily } = span.ownerDocument.defaultView.getComputedStyle(span);
      return color && `${color} ${fontFamily}`;
    }));
    assert.match(style, /^rgb\(250, 200, 9\) .*monospace/);

    await killServer();
    await see(page, "Reconnecting");
    await page.keyboard.type("echo $n >> typed; echo back$n\n");
    await startServer();
    await see(screen, "back42");
    assert.equal(String(await api("GET", "sandboxes/term/files?path=typed")), "42\n");

    const columns = async () => (await api("GET", "sandboxes/term/processes/shell.1/screen")).cols;
    const wide = await columns();
    await page.setViewportSize({ width: 800, height: 720 });
    await until(async () => (await columns()) < wide);
    await page.keyboard.type("exit 3\n");
    await see(page, "Exited with 3");
    await close(page);
  });

  it("does not wake a sandbox from a terminal in the background, by focus, a resize or a reconnection", async () => {
    await startTerminal("behind", "printf '\\e[?1004hready'; cat");
    const page = await attach("behind");
    await see(rows(page), "ready");
    await hide(page);
    await sandbar(["suspend", "behind"]);
    await page.keyboard.press("Control+]");
    await page.keyboard.press("Enter");
    await page.setViewportSize({ width: 800, height: 500 });
    await page.evaluate("new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))");
    assert.equal(await stateOf("behind"), "suspended");
    await killServer();
    await startServer();
    await see(page, "This sandbox is suspend");
    assert.equal(await stateOf("behind"), "suspended");
    await close(page);
  });

  it("says that keys may be lost when a terminal is left while the server is away", async () => {
    await startTerminal("lost", "cat");
    const page = await attach("lost");
    await killServer();
    try {
      await page.keyboard.type("typed\n");
      await link(page, "Commands").click();
      await see(page.getByRole("alert"), "The last 6 bytes that you typed in sandbox lost may not have arrived");
    } finally {
      await startServer();
    }
    await close(page);
  });
});
