// Filters the findings by status and by words.
const filter = document.getElementById("filter");
filter.onsubmit = (event) => event.preventDefault();
filter.oninput = () => {
  const words = filter.elements.words.value.toLowerCase();
  for (const card of document.querySelectorAll(".card")) {
    card.hidden = !filter.elements[card.dataset.status].checked || !card.textContent.toLowerCase().includes(words);
  }
};
