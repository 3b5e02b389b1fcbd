// Filters the findings by status and by words. The choice is kept in the history, so it holds after going back.
const filter = document.getElementById("filter");
const field = (input) => (input.type === "checkbox" ? "checked" : "value");

function applyFilter() {
  const words = filter.elements.words.value.toLowerCase();
  for (const card of document.querySelectorAll(".card")) {
    card.hidden = !filter.elements[card.dataset.status].checked || !card.textContent.toLowerCase().includes(words);
  }
}

filter.onsubmit = (event) => event.preventDefault();
filter.oninput = () => {
  history.replaceState([...filter.elements].map((input) => input[field(input)]), "");
  applyFilter();
};
onpageshow = () => {
  history.state?.forEach((value, place) => (filter.elements[place][field(filter.elements[place])] = value));
  applyFilter();
};
