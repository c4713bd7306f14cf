"""How well posts are matched with fact-checks, and what a match costs.

    python -m bench.known_claims FOLDER [ranking] [alerts] [languages] [denials] [written] [speed]

FOLDER holds the sets that docs/known-claims.md names. Figures are of their test parts by default.
"""

import argparse
import random
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean, median

import psutil

from rumorwatch.core.matching.known import KnownClaim, KnownClaims, notes_of
from rumorwatch.core.matching.reading import read
from rumorwatch.core.matching.second_look import reading_of
from rumorwatch.replay.matcher.corpus import (
    ORDINARY,
    WITH_CLAIMS,
    claims_of,
    posts_in,
    rows_of,
    snopes_claims,
    written_claims,
)

PAGE = 2000
# Model-written, and not among the frames that the tagger learnt from. Every other one is for validation.
ASIDES = """{}. The press will bury this as fake news
{}. The ministry denies it, naturally
{}, whatever the debunkers claim
They keep calling it a rumour but {}
{}. Facebook will slap a false label on this
{}. This ain't fake, people
{}. Cops say it never happened. Yeah, right
Censored by the lying fact checkers: {}
{}. Anyone telling you it's a hoax is paid to
{}. Authorities are in denial
{}. I didn't believe it either
{}. Fake politicians want this hidden
{}。别听那些辟谣的
{}。官方肯定又要否认
{}. No es un bulo, aunque lo nieguen
{}. Die Medien nennen es Fake, aber es ist wahr""".splitlines()
DEBUNKS = """{}? That's been shown to be untrue
Heads up, the post saying {} is made up
{} is a hoax that goes round every year
Sorry to disappoint, but it's false that {}
{}. Except none of it is real
Rumours that {} have no foundation, officials said
I keep seeing "{}". It's fake, please delete it
Verified: false. {}
There's not a shred of evidence that {}
{}: a fabricated story, says Reuters
Stop posting that {}, it's a lie
Debunking the viral story that {}
{}。已被证实是谣言
{}。假的,大家别传了
{}. Esto es un bulo, no lo difundas
{}. Das ist eine Falschmeldung""".splitlines()


def holding(claims):
    known = KnownClaims()
    for start in range(0, len(claims), PAGE):
        known.update(notes_of(claims[start : start + PAGE]))
    return known


def matches(known, posts):
    texts = [post["text"] for post in posts]
    return [match for start in range(0, len(texts), 500) for match in known.match(texts[start : start + 500])]


def shares(known, posts):
    """Of the posts: those that match their own claim, and those that match another."""
    pairs = zip(posts, matches(known, posts), strict=True)
    found = [match.id in (post.get("matches") or [post["claim"]]) for post, match in pairs if match]
    return sum(found) / len(posts), found.count(False) / len(posts)


def average_precision(found, right):
    ranks = [rank for rank, each in enumerate(found, 1) if each in right]
    return sum(count / rank for count, rank in enumerate(ranks, 1)) / len(right)


def ranking(args):
    known, posts = holding(snopes_claims(args.folder)), posts_in(args.folder, "snopes-tweets", args.part)
    scores = [average_precision([x.claim.id for x in known.search(p["text"])], p["matches"]) for p in posts]
    print(f"MAP@5 of {len(posts)} tweets among {len(known):,} claims: {mean(scores):.3f}")


def alerts(args):
    known, posts = holding(snopes_claims(args.folder)), posts_in(args.folder, "snopes-tweets", args.part)
    right, other = shares(known, posts)
    print(f"Tweets that alert: {right:.1%} with the right claim, {other:.1%} with another")
    for name in ORDINARY:
        ordinary, started = posts_in(args.folder, name, args.part, args.ordinary), time.process_time()
        count = sum(map(bool, matches(known, ordinary)))
        each_us = (time.process_time() - started) / len(ordinary) * 1e6
        print(f"  {name}: {count} of {len(ordinary):,} ({count / len(ordinary):.2%}), {each_us:.0f} us each")


def languages(args):
    for name in WITH_CLAIMS:
        known, by_language = holding(claims_of(rows_of(args.folder, name))), defaultdict(list)
        for post in posts_in(args.folder, name, args.part):
            by_language[post.get("language", "zh")].append(post)
        print(f"{name}, among its {len(known):,} claims: posts, the right claim, another")
        for language, posts in sorted(by_language.items(), key=lambda item: -len(item[1])):
            posts = posts[: args.each_language * (4 if language == "zh" else 1)]
            right, other = shares(known, posts)
            print(f"  {language} {len(posts):4} {right:4.0%} {other:4.0%}")
    ordinary = posts_in(args.folder, "ordinary-weibo", args.part, args.ordinary)
    print(f"  {sum(map(bool, matches(known, ordinary)))} of {len(ordinary):,} ordinary Weibo posts match one")


def denials(args):
    claims = sorted({claim for claim, _, _ in written_claims("test")})
    known = holding([KnownClaim(claim, claim) for claim in claims])
    for name, frames in (("a defiant aside", ASIDES), ("a debunk", DEBUNKS)):
        texts = [frame.format(claim) for frame in frames[args.part == "test" :: 2] for claim in claims]
        print(f"Made-up copies with {name}: {sum(map(bool, known.match(texts)))} of {len(texts)} match")


def written(_):
    cases, counts = list(written_claims("test")), Counter()
    known = holding([KnownClaim(claim, claim) for claim in {each[0] for each in cases}])
    for (claim, post, is_same), match in zip(cases, known.match([each[1] for each in cases]), strict=True):
        kind = (
            "that only share a topic"
            if not is_same
            else "in English"
            if read(post).language == "en"
            else "translated"
        )
        counts[kind, bool(match and match.id == claim)] += 1
    for kind in sorted({kind for kind, _ in counts}):
        print(
            f"Made-up posts {kind}: {counts[kind, True]} of {counts[kind, True] + counts[kind, False]} match"
        )


def speed(args):
    """The claims are Snopes', and then pairs of their halves."""
    real, rng = snopes_claims(args.folder), random.Random(0)
    halves = [(x.claim[: len(x.claim) // 2], x.claim[len(x.claim) // 2 :], x.title) for x in real]
    tweets = posts_in(args.folder, "snopes-tweets", args.part, 100)
    ordinary = posts_in(args.folder, "ordinary-bluesky", args.part, 1000)
    holding(real[:10]).search("so that the networks are loaded")
    known, before, making, loading = KnownClaims(), psutil.Process().memory_info().rss, 0.0, 0.0
    for size in (30_000, 300_000):
        while len(known) < size:
            page = real[len(known) : len(known) + PAGE]
            for number in range(len(known) + len(page), len(known) + PAGE):
                one, other = rng.sample(halves, 2)
                page.append(
                    KnownClaim(
                        str(number), one[0] + other[1], one[2], "False", f"https://example.org/{number}"
                    )
                )
            started = time.process_time()
            notes = notes_of(page)
            made = time.process_time()
            known.update(notes)
            making, loading = making + made - started, loading + time.process_time() - made
        known.match(["so that the index is settled"])
        read.cache_clear()
        reading_of.cache_clear()
        costs = []
        for tweet in tweets:
            started = time.process_time()
            known.match([tweet["text"]])
            costs.append(1000 * (time.process_time() - started))
        started = time.process_time()
        matches(known, ordinary)
        print(
            f"{size:,} claims: sketched in {making:.0f} s, loaded in {loading:.1f} s, "
            f"{(psutil.Process().memory_info().rss - before) / 1e6:.0f} MB; a fact-checked tweet alone takes "
            f"{median(costs):.1f} ms (mean {mean(costs):.1f}, 95th percentile {sorted(costs)[94]:.1f}), "
            f"an ordinary post in a batch {1000 * (time.process_time() - started) / len(ordinary):.2f} ms"
        )


def main():
    tables = {each.__name__: each for each in (ranking, alerts, languages, denials, written, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*", help=f"of {', '.join(tables)}; all by default")
    parser.add_argument("--part", choices=["validation", "test"], default="test")
    parser.add_argument("--ordinary", type=int, default=5000, help="posts of each ordinary set")
    parser.add_argument("--each-language", type=int, default=40, help="the most posts")
    args = parser.parse_args()
    for name in args.tables or tables:
        tables[name](args)


if __name__ == "__main__":
    main()
