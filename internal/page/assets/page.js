"use strict";
const byId = id => document.getElementById(id);

byId("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});

// showTip puts an element's data-tip above it, or below where there is no room.
function showTip(element) {
  const tip = byId("tip"), owner = element?.closest?.("[data-tip]");
  tip.hidden = !owner?.dataset.tip;
  if (tip.hidden) return;
  tip.textContent = owner.dataset.tip;
  tip.style.left = "0";
  const box = owner.getBoundingClientRect(), above = box.top - tip.offsetHeight - 6;
  const rightmost = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = Math.max(8, Math.min(rightmost, box.left + (box.width - tip.offsetWidth) / 2)) + "px";
  tip.style.top = (above < 0 ? box.bottom + 6 : above) + "px";
}
for (const type of ["pointerover", "focusin"]) addEventListener(type, event => showTip(event.target));
addEventListener("scroll", () => showTip(document.querySelector("[data-tip]:hover, :focus-visible")), true);
addEventListener("keydown", event => event.key === "Escape" && showTip(null));

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(button.previousElementSibling);
    try {
      await navigator.clipboard.writeText(button.previousElementSibling.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected"; // the browser keeps its clipboard from this page
    }
  });
}
