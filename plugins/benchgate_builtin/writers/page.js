// The table of flipped cases. Only a page of them is in the document, so 100,000 stay quick.
const PAGE = 100;
for (const section of document.querySelectorAll(".flipped")) {
  const [search, status, body, more, data] = ["input", "output", "tbody", "button", "script"].map(
    (tag) => section.querySelector(tag),
  );
  const rows = JSON.parse(data.textContent);
  const texts = rows.map((row) => row.join(" ").toLowerCase());
  let found = [];

  const showMore = () => {
    for (const cells of found.slice(body.rows.length, body.rows.length + PAGE)) {
      const row = body.insertRow();
      for (const text of cells) row.insertCell().textContent = text;
      row.cells[0].className = cells[0];
    }
    status.textContent = `${body.rows.length} of ${found.length} shown`;
    more.hidden = body.rows.length === found.length;
  };
  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    found = rows.filter((_, n) => words.every((word) => texts[n].includes(word)));
    body.replaceChildren();
    showMore();
  };
  search.addEventListener("input", filter);
  more.addEventListener("click", showMore);
  filter();
}
