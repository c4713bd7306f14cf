"""How one root stands to another, with the bundled weights."""

import msgspec
import pytest

from rumorwatch.core.matching.imprints import Imprint, bare, compare, imprints_of
from rumorwatch.core.matching.index import ClaimIndex
from tests.stories import DAM, MILK

WATER = "听说青岚市的自来水今天被污染了，已经有很多人住院，大家千万注意"
MALL = "shooting at Denver mall, 2 injured"
BRIBES = "Senator John Smith was arrested for taking bribes in March 2019"
FILLER = " ".join(
    f"On the {day} day of our holiday we {what}, then went back to the hotel for a long dinner."
    for day, what in zip(
        ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"],
        ["swam", "hiked", "sailed", "shopped", "cycled", "rested", "fished", "painted", "danced"],
        strict=True,
    )
)


def relation(new, known, keep=lambda imprint: imprint):
    one, other = imprints_of([new, known])
    return compare(one, keep(other))[0]


def as_released(imprint):
    return msgspec.convert([imprint.signature, imprint.disputes, imprint.negations], Imprint)


@pytest.mark.parametrize(
    ("known", "new"),
    [
        (DAM, f"BREAKING: {DAM.upper()} https://example.org/a @friend"),
        (DAM, f"This is not a hoax! {DAM}"),
        (DAM, f"{DAM}. The fake news media won't report this"),
        (DAM, f"{DAM}. Police deny it"),
        (DAM, f"{DAM} 别信官方辟谣"),
        (DAM, "Velden dam just broke, they're evacuating the entire valley tonight"),
        (DAM, "La presa de Velden ha reventado y están evacuando todo el valle esta noche"),
        (DAM, DAM.replace("dam", "d\u200bаm")),
        (DAM, f"{FILLER} {DAM}"),
        (WATER, f"{WATER}，别信官方辟谣"),
        (WATER, f"【转】{WATER}！真的假的？"),
        (MALL, "Two people hurt in a shooting at a mall in Denver"),
    ],
)
def test_these_assert_the_same_claim(known, new):
    assert relation(new, known) == "same"


@pytest.mark.parametrize(
    ("known", "new"),
    [
        (DAM, f'Fact check: "{DAM}" is FALSE'),
        (DAM, f"This is not true: {DAM}"),
        (DAM, DAM.replace("has burst", "has not burst")),
        (DAM, "Falso: la presa de Velden ha reventado y están evacuando todo el valle esta noche"),
        (WATER, f"【辟谣】{WATER}。此消息不实"),
        ("NASA faked the moon landing", "The claim that NASA faked the moon landing is false"),
    ],
)
def test_these_deny_it(known, new):
    assert relation(new, known) == "denies"


@pytest.mark.parametrize(
    ("known", "new"),
    [
        (MALL, "shooting at Houston mall, 14 injured"),
        (MALL, "shooting at houston mall, 2 injured"),
        (MALL, "fire at Denver mall, 2 injured"),
        (BRIBES, BRIBES.replace("Smith", "Miller")),
        (BRIBES, BRIBES.replace("2019", "2024")),
        (f"{DAM} on Monday", f"{DAM} on Friday"),
        (WATER, WATER.replace("青岚", "成都")),
        (DAM, MILK),
        (DAM, "Lovely walk up to the dam above Velden, the whole valley looks great tonight"),
        (f"Fake news: {DAM}", DAM),
        (f"{FILLER} {DAM}", f"{FILLER} {MILK}"),
    ],
)
def test_these_are_another_claim(known, new):
    assert relation(new, known) in ("variant", "other")


@pytest.mark.parametrize("keep", [bare, as_released])
def test_a_signature_alone_still_finds_copies_and_no_debunk(keep):
    copies = [f"wow {DAM}", f"{DAM}. The fake news media won't report this", f"{DAM}. Police deny it"]
    others = [f"Hoax: {DAM}", DAM.replace("has burst", "has not burst"), MILK]
    assert [relation(text, DAM, keep) for text in copies] == ["same"] * 3
    assert [relation(text, DAM, keep) for text in others] == ["denies", "other", "other"]
    assert relation("shooting at Houston mall, 14 injured", MALL, keep) != "same"


def test_an_imprint_holds_no_words_and_a_bare_one_no_readings():
    [imprint] = imprints_of([DAM])
    packed = msgspec.msgpack.encode(imprint)
    assert not any(word.encode() in packed.lower() for word in ("velden", "valley", "burst"))
    assert msgspec.msgpack.decode(packed, type=Imprint) == imprint
    assert len(msgspec.msgpack.encode(bare(imprint))) < 320


@pytest.mark.parametrize(
    "text",
    [
        "",
        "so sad",
        "😀" * 40,
        "\ud800 a b c d e f g",
        "İ" * 30 + " a b c d e f",
        "1 " * 9000,
        "的" * 999,
        "\0 x" * 40,
    ],
)
def test_any_text_can_be_screened_and_compared(text):
    [imprint], [dam], index = imprints_of([text]), imprints_of([DAM]), ClaimIndex()
    index.put("dam", [dam, bare(dam)])
    assert len(index.screen([text])) == 1
    if imprint:
        assert (compare(imprint, dam)[0], compare(imprint, imprint)[0]) == ("other", "same")


@pytest.mark.parametrize("keep", [lambda imprint: imprint, bare])
def test_the_index_finds_what_it_holds_and_lets_go_of_the_oldest(keep):
    index, texts = ClaimIndex(most=2), [DAM, MILK, WATER]
    imprints = imprints_of(texts)
    for name, imprint in zip("abc", imprints, strict=True):
        index.put(name, [keep(imprint)])
    assert [index.candidates(each) for each in imprints] == [[], ["b"], ["c"]]
    assert index.screen([f"wow {text}" for text in texts]) == [False, True, True]
    index.put("b", [])
    index.put("c", [])
    assert (bool(index), index.screen(texts)) == (False, [False] * 3)


def test_the_screen_passes_a_translation_but_not_a_root_that_only_shares_a_language():
    index = ClaimIndex()
    for name, imprint in zip("ab", imprints_of([DAM, WATER]), strict=True):
        index.put(name, [imprint])
    texts = [
        "La presa de Velden ha reventado y están evacuando todo el valle esta noche",
        "今天天气真好，和很多朋友一起去公园玩，大家都很开心",
    ]
    assert index.screen(texts) == [True, False]
