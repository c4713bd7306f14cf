import random
import string
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rumorwatch.core.records.posts import MAX_TEXT_CHARS
from rumorwatch.core.text.language import language_of
from rumorwatch.core.text.normalising import MAX_READ_CHARS, normalised, readable_text
from rumorwatch.core.text.passages import PASSAGE_CHARS, passages
from tests.made_up import post

CLAIM = "BREAKING: a cop says Oak Bay tap water causes cancer in 9 of 10 people, so avoid it!"
CLAIMS = [
    CLAIM,
    "Según un médico, el agua de la ciudad causa cáncer",
    "据说自来水致癌，大家千万不要喝",
    "水道水で癌になるそうです",
    "يقال إن ماء الصنبور يسبب السرطان",
    "नल के पानी से कैंसर होता है",
]
LETTERS = string.ascii_uppercase + string.ascii_lowercase


def styled(first, letters=LETTERS):
    return lambda text: text.translate({ord(letter): first + at for at, letter in enumerate(letters)})


def swapped(plain, twins):
    return lambda text: text.translate(str.maketrans(plain, twins))


DISGUISES = {
    **{
        f"U+{ord(each):04X}": each.join for each in "\u200b\u200c\u200d\u2060\ufeff\xad\ufe0f\U000e0041\u0336"
    },
    "bold": styled(0x1D400),
    "bold digits": styled(0x1D7CE, string.digits),
    "monospace": styled(0x1D670),
    "circled": styled(0x24B6),
    "wide": styled(0xFF01, [chr(code) for code in range(0x21, 0x7F)]),
    "cyrillic": swapped("aceopxyisABCEKOP", "асеорхуіѕАВСЕКОР"),
    "one letter": swapped("o", "о"),
    "greek": swapped("ovaBEAKINO", "οναΒΕΑΚΙΝΟ"),
    "small capitals": swapped(string.ascii_lowercase, "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘqʀꜱᴛᴜᴠᴡxʏᴢ"),
    "hard spaces": swapped(" ", "\xa0"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "several": lambda text: "\u200b\xad".join(styled(0x1D400)(swapped("ae", "ае")(text))),
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguise_changes_neither_the_text_nor_its_language(disguise):
    for claim in CLAIMS:
        disguised = DISGUISES[disguise](claim)
        assert readable_text(disguised) == claim
        assert language_of(post("p", text=disguised)) == language_of(post("p", text=claim))


@pytest.mark.parametrize(
    "text",
    [
        *CLAIMS,
        "Говорят, что мост закрыли, а у нас новый iPhone и сорок евро",
        "Нет, а как так? https://a.example/one/two/three @ann",
        "Он сказал: a cop",
        "Το νερό της βρύσης προκαλεί καρκίνο, λέει ο ΠΟΥ",
        "Take 5 μg of the α form at 20 ℃, says Acme™ … ½ of it",
        "Diyarbakır'da su kesintisi",
        "👨\u200d👩\u200d👧 ❤\ufe0f\u200d🔥 👍🏽 1\ufe0f\u20e3 🇫🇷 🅰\ufe0f ℹ\ufe0f",
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "真的吗？！（转）\u3000①看这里 (°ω°)",
        "so......  very,   very  looooooong!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!",
    ],
)
def test_real_text_is_left_alone(text):
    assert readable_text(text) == text


def test_latin_letters_in_a_russian_text_are_read_as_russian():
    text = "Говорят, что сегодня мост закрыли, а все паромы стоят"
    assert normalised(swapped("аеорс", "aeopc")(text)) == text


@pytest.mark.parametrize(
    "unit", [" ", "\n", ".", ". ", "-=", "z", "哈", "\u200b", "\u2800", "\u3164", "😀", ".\n"]
)
def test_a_claim_behind_padding_is_read_as_if_alone(unit):
    for count in (MAX_READ_CHARS, 30_000):
        assert readable_text(f"{unit * count} {CLAIM}") == CLAIM
        assert passages(f"{unit * count}{CLAIM} {unit * count}") == [CLAIM]


@pytest.mark.parametrize("unit", ["la ", "good morning ", "What a fine day it is for a walk. ", "天气真好，"])
def test_a_repeated_phrase_is_read_once(unit):
    assert readable_text(unit * 500 + CLAIM) == unit + CLAIM


def filler(rng, chars, stop):
    sentences = []
    while sum(map(len, sentences)) < chars:
        words = ("".join(rng.choices(string.ascii_lowercase, k=5)) for _ in range(rng.randrange(3, 30)))
        sentences.append(" ".join(words) + stop)
    return "".join(sentences)


@pytest.mark.parametrize("stop", [". ", " "])
def test_a_claim_among_prose_is_whole_in_some_passage(stop):
    rng = random.Random(0)
    for before in [*range(0, 3000, 37), MAX_TEXT_CHARS - 3000]:
        text = f"{filler(rng, before, stop)}{CLAIM} {filler(rng, rng.choice([0, 2000]), stop)}"
        cut = passages(text)
        assert any(CLAIM in each for each in cut)
        assert max(map(len, cut)) <= PASSAGE_CHARS
        assert sum(map(len, cut)) <= 3 * len(text) + PASSAGE_CHARS


def test_a_last_sentence_is_a_passage_of_its_own():
    assert passages(filler(random.Random(0), 2000, ". ") + CLAIM)[-1] == CLAIM


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.text() | st.text("aoоο \u200b\u200d\ufe0f\u0301\ud800❤𝐚ａⓐ真.", max_size=30), st.sampled_from([1, 300])
)
def test_any_text_has_passages_and_a_language(text, copies):
    assert len(readable_text(text * copies)) <= MAX_READ_CHARS
    assert passages(text * copies)
    assert 2 <= len(language_of(post("p", text=text * copies))) <= 3
