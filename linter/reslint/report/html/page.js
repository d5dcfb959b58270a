"use strict";
// Every answer is already in the page. This shows the chosen one, and computes none.

const byId = (id) => document.getElementById(id);
const views = [...byId("views").content.children];
const slots = [...document.querySelectorAll("[data-views]")];
const choices = [...document.querySelectorAll("input[name=failure]")];

function show(choice) {
  for (const slot of slots) {
    const number = slot.dataset.views.split(" ")[choice.dataset.number];
    slot.replaceChildren(views[number].cloneNode(true));
  }
  filter();
}

function filter() {
  if (!byId("tools")) return;
  const wanted = byId("filter").value.trim().toLowerCase();
  const cards = [...document.querySelectorAll(".cards:not(.others) > article")];
  for (const card of cards) {
    const matches = card.querySelector("header").textContent.toLowerCase().includes(wanted);
    const survives = card.querySelector(".panel.survives") !== null;
    card.hidden = !matches || (byId("troubled").checked && survives);
  }
  byId("nothing").hidden = cards.some((card) => !card.hidden);
}

// The address keeps the choice, so that a link can point at one failure.
const addressOf = (choice) => `#${encodeURI(choice.value)}`;

function followAddress() {
  const choice = choices.find((one) => addressOf(one) === location.hash);
  if (!choice) return;
  choice.checked = true;
  choice.closest("details")?.setAttribute("open", "");
  show(choice);
}

for (const choice of choices) {
  choice.addEventListener("change", () => {
    show(choice);
    history.replaceState(null, "", addressOf(choice));
  });
}
byId("tools")?.addEventListener("input", filter);
addEventListener("hashchange", followAddress);
for (const id of ["picker", "tools"]) byId(id)?.removeAttribute("hidden");
followAddress();
