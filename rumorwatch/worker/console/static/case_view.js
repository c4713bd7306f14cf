// One event of a case: its root, why it alerted, its timeline, evidence and thread.
// The console and the backtest report both show cases through this file. view/events.py makes its data.
import { timelineChart } from "./charts.js";
import { badge, capital, compact, confidence, counted, duration, epoch, facts, figures, languageName, make, moment, outLink, pager, sum, whole } from "./dom.js";

export const THREAD_PAGE = 100;
const DEEPEST_INDENT = 6;
const STANCE_WORDS = { support: "supports", deny: "denies", query: "questions", comment: "comments" };
const ABSENT_TEXT = { removed: "This post was deleted or erased.", unavailable: "This post's text is no longer stored." };
const BASIS_WORDS = {
  claim: "The post itself reads like a claim that a fact-checker would want to see.",
  dispute: "People who answer the post doubt or deny it.",
  both: "The post reads like a claim worth checking, and people who answer it doubt or deny it.",
};

const signed = (number) => `${number < -0.005 ? "−" : "+"}${Math.abs(number).toFixed(2)}`;
const stanceBadge = (stance) => stance && badge(STANCE_WORDS[stance], stance);
export const section = (title, ...children) => make("section", { class: "part" }, make("h3", {}, title), children);

export function postText(post, language = null) {
  if (post.absent || !post.text.trim()) return make("p", { class: "text absent" }, ABSENT_TEXT[post.absent] ?? "No text, as in a plain repost.");
  const lang = /^[a-z]{2}$/.test(language) && language;
  return make("p", { class: "text", dir: "auto", lang }, post.text, post.cut && make("span", { class: "absent" }, "… (cut short)"));
}

function rootPost({ root, language, started_at: start }) {
  return make("div", { class: "root" },
    make("blockquote", {}, root.text || root.absent ? postText(root, language) : make("p", { class: "text absent" }, "The root has no text, or its text was never seen.")),
    facts(root.author_id && make("bdi", {}, root.author_id), `${moment(epoch(start))} UTC`, languageName(language), outLink(root.url, "Open the post")));
}

export function factCheck(known, heading) {
  return make("div", { class: "fact-check" },
    make("div", { class: "bar" }, heading && make("b", {}, heading), known.rating && badge(make("bdi", {}, `Rated: ${known.rating}`), "query")),
    make("p", { class: "text", dir: "auto" }, known.claim),
    facts(known.title && make("bdi", {}, known.title), known.date?.slice(0, 10),
      Number.isFinite(known.similarity) && `${Math.round(100 * known.similarity)}% alike`, outLink(known.url, "Read the fact-check")));
}

function whyWords({ alerted, at_alert: alert, now, threshold, reason, basis, copy_of: original, started_at: start, stance_counts: stances, standing, root, peak }) {
  const sentences = [];
  if (alert) {
    const wait = epoch(alert.at) - epoch(start);
    const when = alert.posts <= 1 ? "on its first post" : `after ${duration(Math.max(wait, 0))} and ${counted(alert.posts, "post")}`;
    const cause = {
      known_claim: "it repeats a claim that has been fact-checked",
      copy: `it is a copy of a confirmed rumour${original ? `, ${Math.round(100 * original.similarity)}% alike` : ""}`,
      confirmed: "a reviewer confirmed it",
    }[reason] ?? `its confidence reached ${confidence(alert.confidence)}, and the threshold is ${confidence(threshold)}`;
    sentences.push(`It alerted ${when}, because ${cause}.`);
  } else if (alerted) {
    sentences.push("Kafka no longer held the record of its first alert when the console began to read.");
  } else if (peak !== null) {
    const side = peak < threshold ? "under" : "though that reaches";
    sentences.push(`Its confidence was ${confidence(peak)} at most, ${side} the threshold of ${confidence(threshold)}.`);
  }
  if (basis) sentences.push(BASIS_WORDS[basis]);
  if (stances.deny || stances.query) {
    const labelled = counted(sum(Object.values(stances)), "reply", "replies");
    const doing = (count, one, many) => count && `${whole(count)} ${count === 1 ? one : many} it`;
    sentences.push(`Of ${labelled}, ${[doing(stances.deny, "denies", "deny"), doing(stances.query, "questions", "question")].filter(Boolean).join(" and ")}.`);
  }
  if (root.absent === "removed") sentences.push("Its root has since been removed.");
  else if (alerted && !standing) sentences.push(`The alert no longer stands${now ? `, and the confidence is now ${confidence(now.confidence)}` : ""}.`);
  return sentences.join(" ");
}

/** The rows add up to the total as shown, because the remainder takes the rounding. */
function evidenceTable(title, account, event) {
  const cents = (number) => Math.round(100 * number) / 100;
  const rest = cents(account.log_odds) - cents(account.bias) - sum(account.evidence.map((each) => cents(each.share)));
  const row = (share, what, kind = "") =>
    make("tr", { class: kind }, make("td", { class: `share ${share < -0.005 ? "against" : ""}` }, signed(cents(share))), make("td", {}, what));
  const quote = ({ post }) => post.id === event.root.id ? make("b", {}, "The root post")
    : make("div", { class: "quote" }, stanceBadge(post.stance), postText(post, event.language));
  return make("table", { class: "evidence" },
    make("caption", {}, make("b", {}, title), ` ${confidence(account.confidence)}, with ${counted(account.posts, "post")}`),
    make("thead", { class: "hidden-label" }, make("tr", {}, make("th", { scope: "col" }, "Share"), make("th", { scope: "col" }, "Source"))),
    make("tbody", {},
      account.evidence.map((each) => row(each.share, quote(each))),
      row(rest, "All other posts", "rest"),
      row(account.bias, "The model's starting point", "rest")),
    make("tfoot", {}, row(account.log_odds, "Total, in log-odds")));
}

function evidence(event) {
  const { at_alert: alert, now } = event;
  const unchanged = alert && now && alert.posts === now.posts && Math.abs(alert.log_odds - now.log_odds) < 0.005;
  const tables = unchanged ? [[now.at ? "At the alert" : "At the alert, and now", now]] : [["At the alert", alert], [now?.at ? "At its last record" : "Now", now]].filter(([, account]) => account?.evidence.length);
  return tables.length > 0 && section("Evidence",
    make("p", { class: "muted" }, "What each post adds to the score. A plus speaks for a rumour, and a total of 0 is 50%."),
    make("div", { class: "columns" }, tables.map(([title, account]) => evidenceTable(title, account, event))));
}

export function eventView(event) {
  const { now } = event;
  return [
    rootPost(event),
    figures([["Confidence", confidence(now?.confidence ?? event.timeline.at(-1)?.[1])], ["Posts", whole(event.posts)], ["Authors", whole(event.authors)],
      ["Reach", compact(event.reach)]]),
    section(event.alerted ? "Why it alerted" : "Why it did not alert",
      make("p", { class: "why" }, whyWords(event)),
      event.known_claim && factCheck(event.known_claim, "It matches a fact-check"),
      event.timeline.length > 0 && timelineChart(event)),
    evidence(event),
  ];
}

/** `page` has `posts` in reading order, each with its `depth`. `go` is called with another offset. */
export function threadView(event, page, go) {
  const item = (post) => make("li", { class: `post depth-${Math.min(post.depth, DEEPEST_INDENT)} ${post.stance ?? ""}`, "aria-level": post.depth + 1 },
    facts(post.author_id && make("bdi", { class: "author" }, post.author_id),
      post.id === event.root.id ? badge("root") : stanceBadge(post.stance),
      post.id !== event.root.id && post.created_at && `after ${duration(Math.max(epoch(post.created_at) - epoch(event.started_at), 0))}`,
      post.depth > DEEPEST_INDENT && `${post.depth} deep`, outLink(post.url, "Open")),
    postText(post, event.language));
  const counts = Object.entries(event.stance_counts).filter(([, count]) => count);
  return section("Thread",
    make("div", { class: "bar" }, counts.map(([stance, count]) => badge(`${capital(stance)} ${whole(count)}`, stance))),
    page.notice && make("p", { class: "notice" }, page.notice),
    page.posts.length > 0 && make("ol", { class: "thread" }, page.posts.map(item)),
    pager(page.offset, THREAD_PAGE, page.total, go));
}

/** The events of a case, to choose one from. Each has `event_id`, `root`, `posts`, `reach` and `started_at`. */
export function eventList(events, total, chosenId, choose, tags) {
  const item = (event) => make("li", {},
    make("button", { type: "button", class: "choice", "aria-current": event.event_id === chosenId && "true", "data-focus": event.event_id, onclick: () => choose(event.event_id) },
      make("span", { class: "line", dir: "auto" }, ABSENT_TEXT[event.root.absent] ?? (event.root.text || "No text")),
      facts(tags(event), `${moment(epoch(event.started_at))} UTC`, counted(event.posts, "post"), `reach ${compact(event.reach)}`)));
  return total > 1 && section(`${whole(total)} events make this claim`, make("ul", { class: "events" }, events.map(item)));
}
