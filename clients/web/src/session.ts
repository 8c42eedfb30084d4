/** Who is logged in. The token lasts as long as the tab, and is never in a URL. */
import { Sandbar, type schema, UnauthorizedError } from "sandbar";

const TOKEN_KEY = "sandbar-token";

function connect(token: string | null): Sandbar {
  return new Sandbar({ url: new URL(".", location.href).href, token: token ?? undefined, reconnect_s: 3 });
}

export let client = connect(sessionStorage.getItem(TOKEN_KEY));
/** Whether the role allows more than looking. The server decides; this only hides buttons. */
export let mayChange = false;

export async function logIn(token = sessionStorage.getItem(TOKEN_KEY)): Promise<schema.Token> {
  const candidate = connect(token);
  const caller = await candidate.api.whoAmI();
  if (token !== null) sessionStorage.setItem(TOKEN_KEY, token);
  client = candidate;
  mayChange = caller.role !== "viewer";
  return caller;
}

/** Trades the code in a link from `sandbar ui` for its token, if the address has one. */
export async function redeemLink(): Promise<string | undefined> {
  const [place, code] = location.hash.split("?login=");
  if (code === undefined) return undefined;
  history.replaceState(null, "", place);
  return (await connect(null).api.redeemLogin({ code })).token;
}

export function hasToken(): boolean {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

/** A token that `sandbar ui` made for this tab is revoked too. */
export async function logOut(caller: schema.Token): Promise<void> {
  sessionStorage.removeItem(TOKEN_KEY);
  if (caller.name === "console" && caller.id !== null && ["admin", "operator"].includes(caller.role))
    await client.api.revokeToken({ token_id: caller.id });
}

/** Sends the page back to the login form if the token has ended. */
export function noticeFailure(error: unknown): void {
  if (error instanceof UnauthorizedError) dispatchEvent(new ErrorEvent("unauthorized", { error }));
}
