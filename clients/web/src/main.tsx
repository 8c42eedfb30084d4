import "@xterm/xterm/css/xterm.css";
import "./styles/base.css";
import "./styles/views.css";
import { render, type VNode } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { type schema, UnauthorizedError } from "sandbar";
import { linkTo, usePlace } from "./hooks.js";
import { Notices } from "./notices.js";
import { SandboxPage } from "./sandbox.js";
import { SandboxList } from "./sandbox_list.js";
import { hasToken, logIn, logOut, redeemLink } from "./session.js";
import { onText, Problem } from "./widgets.js";

const THEME_KEY = "sandbar-theme";

function ThemeChoice(): VNode {
  const [theme, setTheme] = useState(localStorage.getItem(THEME_KEY) ?? "system");
  useLayoutEffect(() => {
    localStorage.setItem(THEME_KEY, theme);
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  return (
    <select aria-label="Theme" value={theme} onChange={(event) => setTheme(event.currentTarget.value)}>
      <option value="system">System theme</option>
      <option value="light">Light theme</option>
      <option value="dark">Dark theme</option>
    </select>
  );
}

function LoginForm({ error, submit }: { error: unknown; submit: (token: string) => void }): VNode {
  return (
    <form class="card login" onSubmit={onText(submit)}>
      <h1>Log in</h1>
      <p>Run <code>sandbar ui</code> to open this page logged in, or paste a token.</p>
      <div class="row">
        <input class="grow" type="password" aria-label="Token" placeholder="Token" autocomplete="off" required autofocus />
        <button class="primary">Log in</button>
      </div>
      <Problem error={error} />
    </form>
  );
}

function App(): VNode {
  const [session, setSession] = useState<{ caller?: schema.Token; error?: unknown }>();
  const [sandbox, tab, detail] = usePlace();
  const leave = (error?: unknown) => setSession({ error });
  const enter = (token?: string) => logIn(token).then((caller) => setSession({ caller }));
  const arrive = async () => {
    setSession(undefined);
    const token = await redeemLink();
    await enter(token).catch((error) => leave(error instanceof UnauthorizedError && !token && !hasToken() ? undefined : error));
  };
  useEffect(() => {
    arrive().catch(leave);
    addEventListener("hashchange", () => void (location.hash.includes("?login=") && arrive().catch(leave)));
    addEventListener("unauthorized", (event) => leave((event as ErrorEvent).error));
  }, []);
  const caller = session?.caller;
  const isListed = !sandbox || sandbox.includes("?");
  useEffect(() => void (document.title = isListed ? "Sandbar" : `${sandbox} · Sandbar`), [sandbox]);
  return (
    <>
      <header class="top">
        <a class="brand" href={linkTo()}><img src="icon.svg" alt="" />Sandbar</a>
        {caller && <span class="muted wide-only">{caller.role} in {caller.tenant}</span>}
        <ThemeChoice />
        {caller && hasToken() && <button onClick={() => void logOut(caller).then(leave, leave)}>Log out</button>}
      </header>
      <main>
        {session && !caller && <LoginForm error={session.error} submit={(token) => void enter(token).catch(leave)} />}
        {caller && <Notices />}
        {caller && (isListed ? <SandboxList /> : <SandboxPage key={sandbox} id={sandbox} tab={tab || "commands"} detail={detail} />)}
      </main>
    </>
  );
}

render(<App />, document.getElementById("app")!);
