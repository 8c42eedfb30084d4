// node tests/web/screenshots.mjs PROGRAMS DIRECTORY: pictures of every view, light, dark and narrow.
// docs/console.png is its commands-light.png.
import { api, close, create, open, run, start, stop } from "./harness.mjs";

const PROJECT = {
  "README.md": "# Shop\n",
  "shop/prices.py": "def with_tax(cents, percent):\n    return cents + cents * percent // 100\n",
  "tests/test_prices.py": `import unittest
from shop.prices import with_tax

class Prices(unittest.TestCase):
    def test_free(self): self.assertEqual(with_tax(0, 20), 0)
    def test_no_tax(self): self.assertEqual(with_tax(999, 0), 999)
    def test_rounds_half_up(self):
        self.assertEqual(with_tax(999, 20), 1199)
`,
};
const COMMANDS = [
  "git init -q && git add . && git status --short",
  "grep -rn with_tax .",
  "curl -sS https://packages.example.com/index",
  "python3 -m unittest discover -v tests",
  "sed -i 's|cents \\* percent // 100|(cents * percent + 50) // 100|' shop/prices.py",
  "python3 -B -m unittest discover tests",
];

async function furnish() {
  await create("docs-build", { labels: { harness: "codex" } });
  await api("POST", "sandboxes/docs-build/suspend", { mode: "disk" });
  await create("scratch");
  await create("shop", { labels: { harness: "claude", branch: "fix-rounding" }, egress: { allow: ["git.example.com:443"] } });
  for (const [path, text] of Object.entries(PROJECT)) await api("PUT", `sandboxes/shop/files?path=${path}`, text);
  for (const [i, command] of COMMANDS.entries()) await run("shop", command, { id: `step-${i + 1}`, session: "main" });
  await run("shop", "python3 -m http.server 8000", { wait_ms: 0 });
}

async function photograph(name, options) {
  const page = await open("", options);
  const shoot = async (view, ready) => {
    await page.locator(ready).first().waitFor();
    await page.screenshot({ path: `${process.argv[3]}/${view}-${name}.png` });
  };
  const follow = (link) => page.getByRole("link", { name: link }).first().click();
  await shoot("list", "td:has-text('%')");
  await follow("shop");
  await follow("discover -v");
  await page.getByText("AssertionError").waitFor();
  await page.getByRole("searchbox").fill("fail");
  await page.keyboard.press("Enter");
  await page.locator(".output mark").waitFor();
  await shoot("commands", "dd:has-text('%')");
  await follow("Files");
  await shoot("files", "table");
  await follow("Network");
  await shoot("network", "text=packages.example.com");
  await follow("Terminal");
  if (name === "light") await page.getByRole("button", { name: "Start a shell" }).click();
  await page.getByText("Connected").waitFor();
  await page.keyboard.type("clear; ls --color; git status -s; echo done-$((1+1))\n");
  await shoot("terminal", "text=done-2");
  await page.getByRole("button", { name: "Log out" }).click();
  await shoot("login", "text=paste a token");
  await close(page);
}

try {
  await start();
  await furnish();
  await photograph("light", { colorScheme: "light" });
  await photograph("dark", { colorScheme: "dark" });
  await photograph("narrow", { viewport: { width: 390, height: 800 } });
} finally {
  await stop();
}
