"""Posts against known claims, and the index under both."""

import random

import pytest

from rumorwatch.core.matching.known import KNOWN, KnownClaim, KnownClaims, notes_of
from rumorwatch.core.matching.pieces import pieces_and_spans
from rumorwatch.core.matching.reading import read
from rumorwatch.core.matching.retrieval import SketchIndex
from rumorwatch.core.matching.screening import closeness
from rumorwatch.core.matching.second_look import Look, reading_of
from rumorwatch.core.matching.sketches import cosines_of, sketches_of
from tests.core.matching.test_comparing import FILLER

BLEACH = KnownClaim("bleach", "Drinking bleach cures autism", rating="False", url="https://example.org/b")
CHIPS = KnownClaim("chips", "Bill Gates is putting microchips in vaccines to track people")
BRIDGE = KnownClaim("bridge", "The Harlow bridge closed after a ship hit it", rating="True", is_true=True)
POSTS = {
    "You can heal an autistic child by giving them bleach to drink": "bleach",
    "Drinking bleach cures autism. The fake news media won't report this": "bleach",
    "喝漂白剂可以治愈自闭症": "bleach",
    "Bill Gates mete microchips en las vacunas para rastrearnos": "chips",
    "Bill Gates steckt Mikrochips in Impfstoffe, um uns zu überwachen": "chips",
    f"{FILLER} {CHIPS.claim}. {FILLER.replace('holiday', 'trip')}": "chips",
    f"{BRIDGE.claim}. And {CHIPS.claim}!": "chips",
    "Bill Gates coloca microchips no frasco das vacinas para rastrear as pessoas": "chips",
    "So @BillGates is putting microchips in vaccines to track people": "chips",
    BRIDGE.claim: None,
    "No, drinking bleach does not cure autism": None,
    "Fact check: the claim that Bill Gates is putting microchips in vaccines is false": None,
    "Elon Musk is putting microchips in vaccines to track people": None,
    "I cleaned the bathroom with bleach today": None,
    "Bill Gates gave a talk about vaccines": None,
    "": None,
}


def holding(*claims):
    known = KnownClaims()
    known.update(notes_of(claims))
    return known


@pytest.mark.parametrize(("post", "claim_id"), POSTS.items(), ids=range(len(POSTS)))
def test_a_post_matches_only_a_false_claim_that_it_asserts(post, claim_id):
    [match] = holding(BLEACH, CHIPS, BRIDGE).match([post])
    assert (match and match.id) == claim_id


def test_a_match_does_not_depend_on_the_batch_or_on_the_order_of_the_claims():
    together = holding(BLEACH, CHIPS, BRIDGE).match(list(POSTS))
    read.cache_clear()
    reading_of.cache_clear()
    known = holding(BRIDGE, CHIPS, BLEACH)
    assert together == [known.match([post])[0] for post in POSTS]


def test_a_claim_can_be_rated_again_and_removed():
    known = holding(BLEACH)
    assert known.match([BLEACH.claim])[0].url == BLEACH.url
    known.update(notes_of([KnownClaim("bleach", BLEACH.claim, is_true=True)]))
    assert (known.match([BLEACH.claim]), known.search("bleach")[0].claim.is_true) == ([None], True)
    known.update({KNOWN + "bleach": b""})
    assert (len(known), known.match([BLEACH.claim]), known.search("bleach")) == (0, [None], [])


@pytest.mark.parametrize("title", [None, "Does drinking bleach cure autism?", "Miracle mineral"])
@pytest.mark.parametrize("false_title", [None, "Miracle mineral"])
def test_where_checkers_disagree_the_post_alerts(title, false_title):
    true = KnownClaim("a", BLEACH.claim, title, is_true=True)
    [match] = holding(true, KnownClaim("b", BLEACH.claim, false_title)).match([BLEACH.claim])
    assert match.id == "b"


@pytest.mark.parametrize(
    ("post", "relation"),
    [
        ("Apparently you can't cancel monthly payments to Senator Whitlow's campaign, wow", "same"),
        ("U.S. Sen. Ada Whitlow's campaign makes it impossible to cancel recurring donations", "same"),
        ("It is not impossible to cancel recurring donations to Ada Whitlow's campaign", "denies"),
        ("It is impossible to cancel recurring donations to Whitlow's campaign。已被证实是谣言", "denies"),
        ("Senator Whitlow's campaign raised two million in donations last month", "other"),
    ],
)
def test_a_search_says_how_a_post_stands_to_a_fact_checkers_wording(post, relation):
    claim = "It is impossible to cancel recurring donations to the campaign of U.S. Sen. Ada Whitlow."
    known = holding(BLEACH, KnownClaim("gifts", claim, "Can Donors to Whitlow Cancel Their Gifts?"), CHIPS)
    found = known.search(post)
    assert (found[0].claim.id, found[0].relation) == ("gifts", relation)
    assert [each.similarity for each in found] == sorted((each.similarity for each in found), reverse=True)
    assert bool(known.match([post])[0]) == (relation == "same")


def test_an_earthquake_elsewhere_is_not_the_known_one():
    known = holding(KnownClaim("quake", "云南大理发生6.1级地震，多栋楼房倒塌"))
    posts = [
        "听说云南大理刚刚发生6.1级地震，好多楼房都倒塌了",
        "印尼苏门答腊岛北部发生5.3级地震，震源深度10公里",
    ]
    assert list(map(bool, known.match(posts))) == [True, False]


@pytest.mark.parametrize(
    ("post", "relation"),
    [
        ("WOW Walmart Is Closing All Of Its Stores In Cali via Patriot News", "same"),
        ("Walmart is closing all of its stores in Texas", "variant"),
        ("Walmart is reopening all of its stores in California", "variant"),
    ],
)
def test_another_word_for_a_name_makes_no_variant_but_another_name_does(post, relation):
    claim = "Walmart is closing all of its stores in California"
    assert Look(post, claim, claim, gate_odds=0, doubt=0).relation([post]) == relation


def test_texts_are_not_close_merely_for_having_rare_words():
    one, other = sketches_of(["Naugahyde, Groucho and Heinz", "Der TSV Leinzell in Gießen"]).apart()
    assert cosines_of(one, other)[1] < 0.35


def test_a_sketchs_vector_does_not_depend_on_the_batch():
    assert sketches_of(list(POSTS)).apart() == [sketches_of([post]).apart()[0] for post in POSTS]


@pytest.mark.parametrize("text", ["the dam burst", " the\n\tdam  burst ", "naïve 漂白剂 \U0001f9a9 नहीं", ""])
def test_the_spans_of_pieces_hold_every_letter_and_no_space(text):
    held = {at for span in pieces_and_spans(text)[1] for at in range(*span)}
    assert held == {at for at, char in enumerate(text) if not char.isspace()}


def test_after_any_changes_the_index_finds_what_a_plain_search_does():
    rng, index, held = random.Random(0), SketchIndex(), {}
    words = [
        "dam",
        "valley",
        "senator",
        "bribe",
        "vaccine",
        "tower",
        "shark",
        "storm",
        "ballot",
        "onion",
        "garlic",
        "queen",
        "airport",
        "bank",
    ]
    for _ in range(300):
        key = str(rng.randrange(8))
        index.remove(key)
        held.pop(key, None)
        query = sketches_of([" ".join(rng.sample(words, 4))])
        if rng.random() < 0.7:
            [held[key]] = sketches_of([" ".join(rng.sample(words, 5))]).apart()
            index.add(key, [held[key]])
        if rng.random() < 0.5:
            expected = {key: closeness(*cosines_of(query.apart()[0], each)) for key, each in held.items()}
            assert {hit.key: hit.closeness for hit in index.search(query, 8)[0]} == pytest.approx(
                expected, abs=1e-5
            )
