// A browser runs no module in a page that is opened from a disk, so this plain script says what to do.

if (location.protocol === "file:") {
  const alert = document.createElement("p");
  alert.className = "alert";
  alert.textContent =
    "This page runs only from a web server, and any will do. Run “python3 -m http.server” in the site's directory, and open its address.";
  document.querySelector("main")?.replaceChildren(alert);
}
