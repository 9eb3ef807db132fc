// Closes the menu of a narrow screen once a page is chosen in it. Streamlit leaves it open.

function closeAfterChoice(event) {
  if (event.target.closest?.("[data-testid=stSidebar] :is(a, [data-testid=stLogoLink])"))
    document.querySelector("[data-testid=stSidebarCollapseButton] button")?.click();
}

export default function () {
  if (window.wardlensMenu) return;
  window.wardlensMenu = true;
  window.addEventListener("click", closeAfterChoice);
}
