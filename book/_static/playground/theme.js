"use strict";

(function followTheBooksTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");

  function chosen() {
    try {
      // `mode` is the reader's choice, which may be "auto"; `theme` is what it last came to.
      return localStorage.getItem("mode") || localStorage.getItem("theme");
    } catch {
      return null; // Storage is blocked.
    }
  }

  function apply() {
    const choice = chosen();
    const dark = choice === "dark" || (choice !== "light" && system.matches);
    document.documentElement.dataset.theme = dark ? "dark" : "light";
  }

  system.addEventListener("change", apply);
  addEventListener("storage", apply);
  apply();
})();
