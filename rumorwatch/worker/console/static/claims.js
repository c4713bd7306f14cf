// Known claims: the fact-checks that workers match posts with.
import { call, changeQuery, get, latestOnly, post, query, withQuery } from "./api.js";
import { factCheck } from "./case_view.js";
import { counted, fill, make, pager, redraw, whole } from "./dom.js";
import { afterPause, ask, blank, failed, hint, loading, setTitle } from "./widgets.js";

const PAGE = 50;

export function claimsView() {
  const applySearch = () => search.isConnected && changeQuery({ q: search.value, offset: null }, { replace: Boolean(query().q && search.value) });
  const search = make("input", { type: "search", class: "wide", dir: "auto", maxlength: 1000, placeholder: "Search by words or meaning", "aria-label": "Search known claims", oninput: afterPause(applySearch, 400) });
  const picker = make("input", { type: "file", hidden: true, onchange: () => picker.files[0] && importFile(picker.files[0]) });
  const importButton = make("button", { class: "primary", onclick: () => picker.click() }, "Import a file");
  const [content, outcome] = [make("div", {}, loading("the known claims")), make("div", { role: "status" })];
  const element = make("div", { class: "page narrow" },
    make("div", { class: "bar" }, make("h1", { class: "grow" }, "Known claims"), importButton, picker),
    hint("A post that repeats one of these fact-checked claims alerts at once. Import ClaimReview, JSON lines, or a table with the columns id and claim."),
    outcome, search, content);
  const latest = latestOnly();

  async function importFile(file) {
    fill(importButton, "Importing…").disabled = true;
    await post(withQuery("/claims", { name: file.name }), file).then(showImport, (error) => fill(outcome, make("p", { class: "notice" }, `The import failed. ${error.message}`)));
    fill(importButton, "Import a file").disabled = false;
    picker.value = "";
    show();
  }

  function showImport({ added, updated, unchanged, rated_true: ratedTrue, skipped, problems }) {
    const counts = `${whole(added)} new, ${whole(updated)} updated and ${whole(unchanged)} unchanged`;
    fill(outcome, make("div", { class: "notice" },
      make("p", {}, `Imported ${counted(added + updated + unchanged, "known claim")}: ${counts}.`,
        ratedTrue > 0 && ` Rated true, and so raising no alert: ${whole(ratedTrue)}.`, skipped > 0 && ` ${counted(skipped, "record")} could not be used:`),
      problems.map((problem) => make("p", {}, problem))));
  }

  function remove(known) {
    ask("Remove this known claim", [factCheck(known), hint("Workers will no longer match posts with it.")], "Remove", async () => {
      await call("DELETE", withQuery("/claims", { id: known.id }));
      show();
    });
  }

  function draw({ total, claims }) {
    const item = (known) => {
      const box = factCheck(known);
      box.lastChild.append(make("bdi", {}, `id ${known.id}`), make("button", { class: "quiet", onclick: () => remove(known) }, "Remove"));
      return make("li", {}, box);
    };
    const none = query().q ? blank("No known claim is like that") : blank("No known claims yet", hint("Import your fact-checks, and running workers will pick them up."));
    redraw(content, total ? [hint(query().q ? "The closest come first." : counted(total, "known claim")), make("ul", {}, claims.map(item))] : none,
      pager(Number(query().offset ?? 0), PAGE, total, (offset) => changeQuery({ offset })));
  }

  function show() {
    setTitle("Known claims");
    if (search.value !== (query().q ?? "")) search.value = query().q ?? "";
    latest(get("/claims", { q: query().q, offset: query().offset, limit: PAGE })).then(draw, (error) => fill(content, failed("the known claims", error, show)));
  }
  return { element, show, keys: { "/": () => search.select() } };
}
