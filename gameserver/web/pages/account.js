// The player's own page: their ratings, and changing or deleting their account.

import { attempt, button, grid, h, redraw, say } from "../dom.js";
import { signOut } from "../identity.js";
import { heldSeats, insist } from "../own-rooms.js";
import { call, catalogue, session, waysIn } from "../session.js";
import { field, nameInput, passwordInput } from "./sign-in.js";

const post = (route, body) => call(`/api/me/${route}`, { token: session.token, body });

const form = (title, submit, ...children) =>
  h("form", { class: "panel", "aria-label": title, onsubmit: attempt(submit) }, h("h2", {}, title), children);

export async function account({ root, go }) {
  if (!session.token) return go("/sign-in", { replace: true });
  const { token } = session;
  const [me, { ratings }, games] = await Promise.all([call("/api/me", { token }), call("/api/me/ratings", { token }), catalogue()]);
  const [isGuest, ways] = [!me.email && !me.issuer, await waysIn()];
  session.update({ name: me.name, account: !isGuest });
  document.title = "Your account";
  const goHome = () => go("/", { replace: true });
  redraw(root,
    h("section", { class: "panel" }, h("div", { class: "row spread" },
      h("div", {}, h("h1", {}, me.name), h("p", { class: "dim" }, isGuest ? "A guest. An account keeps your name, ratings and replays." : me.email ?? `Signed in through ${me.issuer}`)),
      !isGuest ? button("Sign out", () => signOut().finally(goHome))
        : h("div", { class: "row" }, ways.sign_up && h("a", { class: "button primary", href: "/sign-up" }, "Sign up"), h("a", { class: "button", href: "/sign-in" }, "Sign in")))),
    ratingsPanel(ratings, games),
    h("div", { class: "grid pair" }, nameForm(() => go("/account", { replace: true })), me.email && passwordForm(), deletionForm(Boolean(me.email), goHome)));
}

function ratingsPanel(ratings, games) {
  const rows = ratings.map(({ game, rank, rating, games: played, wins }) =>
    [games.get(game).title, String(rank), rating.toFixed(1), `${wins} of ${played}`]);
  return h("section", { class: "panel" }, h("h2", {}, "Your ratings"),
    rows.length ? grid(["Game", "Rank", "Rating", "Won"], rows) : h("p", { class: "dim" }, "Find a match against other people to get one."));
}

function nameForm(refresh) {
  const name = nameInput(session.name);
  const submit = async () => {
    await post("name", { name: name.value });
    refresh();
    say("Your name is changed");
  };
  return form("Name", submit, field("New name", name), h("button", {}, "Change the name"));
}

function passwordForm() {
  const [present, wanted] = [passwordInput("current"), passwordInput("new")];
  const submit = async () => {
    await post("password", { password: present.value, new_password: wanted.value });
    present.value = wanted.value = "";
    say("Your password is changed, and your other devices are signed out");
  };
  return form("Password", submit, field("Present password", present), field("New password", wanted), h("button", {}, "Change the password"));
}

function deletionForm(hasPassword, goHome) {
  const password = passwordInput("current");
  const submit = async () => {
    const seats = (await heldSeats()).filter(({ phase }) => phase !== "finished");
    if (seats.length) throw new Error(`Others would wait for you. First leave room ${seats.map(({ room }) => room).join(", ")}`);
    insist(`Delete ${session.name} for good?`);
    await post("delete", { password: password.value });
    session.forget();
    goHome();
    say("Your account is deleted");
  };
  return form("Delete", submit, h("p", { class: "dim" }, "Your ratings and rewards go too. This cannot be undone."),
    hasPassword && field("Password", password), h("button", { class: "danger" }, "Delete the account"));
}
