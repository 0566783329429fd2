// The pages for signing in and signing up. Each leads back to the invitation that the visitor came from.

import { attempt, h, redraw, say } from "../dom.js";
import { signIn } from "../identity.js";
import { call, session } from "../session.js";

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

export function signInPage({ root, go }) {
  if (session.signedIn) return go(nextPath(), { replace: true });
  document.title = "Sign in";
  const [email, password] = [emailInput(), passwordInput("current")];
  const submit = async () => {
    await signIn(email.value, password.value);
    go(nextPath(), { replace: true });
  };
  redraw(root, h("form", { class: "panel invitation", onsubmit: attempt(submit) },
    h("h1", {}, "Sign in"), field("Email", email), field("Password", password),
    h("button", { class: "primary" }, "Sign in"),
    h("p", { class: "dim" }, "No account yet? ", h("a", { href: `/sign-up${location.search}` }, "Sign up"))));
  email.focus();
}

export function signUpPage({ root, go }) {
  if (session.signedIn) return go(nextPath(), { replace: true });
  document.title = "Sign up";
  const [name, email, password] = [nameInput(session.token ? session.name : ""), emailInput(), passwordInput("new")];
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
