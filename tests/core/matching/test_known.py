"""Posts against known claims, and the index under both."""

import random

import pytest

from rumorwatch.core.matching.known import KNOWN, KnownClaim, KnownClaims, notes_of
from rumorwatch.core.matching.reading import read
from rumorwatch.core.matching.retrieval import SketchIndex, closeness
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
    known = holding(BRIDGE, CHIPS, BLEACH)
    assert together == [known.match([post])[0] for post in POSTS]


def test_a_claim_can_be_rated_again_and_removed():
    known = holding(BLEACH)
    assert known.match([BLEACH.claim])[0].url == BLEACH.url
    known.update(notes_of([KnownClaim("bleach", BLEACH.claim, is_true=True)]))
    assert (known.match([BLEACH.claim]), known.search("bleach")[0].claim.is_true) == ([None], True)
    known.update({KNOWN + "bleach": b""})
    assert (len(known), known.match([BLEACH.claim]), known.search("bleach")) == (0, [None], [])


def test_where_checkers_disagree_the_post_alerts():
    assert (
        holding(KnownClaim("a", BLEACH.claim, is_true=True), BLEACH).match([BLEACH.claim])[0].id == "bleach"
    )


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
