// The pages for signing in and signing up. Each leads back to the invitation that the visitor came from.

import { at } from "../address.js";
import { attempt, h, redraw, say } from "../dom.js";
import { signIn } from "../identity.js";
import { call, session, waysIn } from "../session.js";
import { tabStorage } from "../storage.js";

export const field = (label, input) => h("label", { class: "stacked" }, label, input);
export const nameInput = (value) => h("input", { value, required: true, maxlength: 96, autocomplete: "nickname" });
export const passwordInput = (kind) =>
  h("input", { type: "password", required: true, autocomplete: `${kind}-password`, minlength: kind === "new" && 6 });

// With `type: "email"` the browser would refuse or rewrite addresses in other scripts, which the server takes.
const emailInput = () => h("input", { inputmode: "email", required: true, autocomplete: "username", autocapitalize: "none", spellcheck: "false" });

function nextPath() {
  const code = new URLSearchParams(location.search).get("room");
  return /^[A-Z0-9]+$/i.test(code ?? "") ? `/r/${code}` : "/";
}

export async function signInPage({ root, go }) {
  if (session.signedIn) return go(nextPath(), { replace: true });
  document.title = "Sign in";
  const [email, password] = [emailInput(), passwordInput("current")];
  const submit = async () => {
    await signIn(email.value, password.value);
    go(nextPath(), { replace: true });
  };
  const ways = await waysIn();
  const passwordForm = h("form", { class: "stack", onsubmit: attempt(submit) },
    field("Email", email), field("Password", password), h("button", { class: !ways.url && "primary" }, "Sign in"),
    ways.sign_up && h("p", { class: "dim" }, "No account yet? ", h("a", { href: `/sign-up${location.search}` }, "Sign up")));
  const arePasswordsRare = ways.jwt && !ways.sign_up;
  redraw(root, h("section", { class: "panel invitation" },
    h("h1", {}, "Sign in"),
    ways.url ? siteLink(ways.url) : arePasswordsRare && h("p", {}, "Open the games from the site where you have your account."),
    arePasswordsRare ? h("details", {}, h("summary", {}, "I have a password for this server"), passwordForm) : passwordForm));
  if (!ways.jwt) email.focus();
}

function siteLink(address) {
  const url = new URL(address);
  url.searchParams.set("next", at(nextPath()));
  return h("a", { class: "button primary", href: url.href, rel: "external" }, `Sign in at ${url.hostname}`);
}

export async function signUpPage({ root, go }) {
  if (session.signedIn) return go(nextPath(), { replace: true });
  if (!(await waysIn()).sign_up) return go(`/sign-in${location.search}`, { replace: true });
  document.title = "Sign up";
  const [name, email, password] = [nameInput(session.token ? session.name : tabStorage.getItem("typed-name") ?? ""), emailInput(), passwordInput("new")];
  const submit = async () => {
    await signUp({ name: name.value, email: email.value, password: password.value });
    go(nextPath(), { replace: true });
    say("Your account is ready");
  };
  redraw(root, h("form", { class: "panel invitation", onsubmit: attempt(submit) },
    h("h1", {}, "Sign up"),
    h("p", { class: "dim" }, session.token
      ? `You keep the seats, ratings and replays that you have as ${session.name}.`
      : "An account keeps your name, ratings and replays on any device."),
    field("Name", name), field("Email", email), field("Password, of at least 6 characters", password),
    h("button", { class: "primary" }, "Create the account"),
    h("p", { class: "dim" }, "Have one already? ", h("a", { href: `/sign-in${location.search}` }, "Sign in"))));
  (name.value ? email : name).focus();
}

async function signUp(form) {
  const { token } = session;
  if (token) {
    const { name } = await call("/api/me/upgrade", { token, body: form });
    session.update({ name, account: true });
  } else {
    await call("/api/accounts", { body: form });
    await signIn(form.email, form.password);
  }
}
