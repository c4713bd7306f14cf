import random

import pytest

from rumorwatch.core.text.language import language_of, languages_of
from tests.made_up import post


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("They say the bridge has been closed", "en"),
        ("BREAKING: ferry sunk http://a.example #ansel", "en"),
        ("The sign on the door of the shop says 休息 and nothing else", "en"),
        ("据说大桥今天封闭了 http://a.example", "zh"),
        ("據說大橋今天封閉了", "zh"),
        ("今日は橋が閉鎖されたそうです", "ja"),
        ("오늘 다리가 폐쇄되었다고 합니다", "ko"),
        ("Die Brücke ist seit heute Morgen für den Verkehr gesperrt", "de"),
        ("Dicen que el puente está cerrado desde esta mañana", "es"),
        ("Говорят, что мост закрыли сегодня утром из-за аварии", "ru"),
        ("El agua causa cáncer", "es"),
        ("Las vacunas matan", "es"),
        ("Vacina causa autismo em crianças", "pt"),
        ("Le pont est fermé", "fr"),
        ("Impfung macht krank", "de"),
        ("الجسر مغلق", "ar"),
        ("पुल बंद है", "hi"),
        ("首相が辞任表明、衆院解散総選挙へ", "ja"),
        ("You’re an idiot", "en"),
        ("Drinking bleach cures autism", "en"),
        ("😀 http://a.example", "und"),
        ("", "und"),
        ("\0\x85\ufffe bridge", "en"),
    ],
)
def test_the_text_decides(text, language):
    assert language_of(post("p", text=text)) == language


def test_a_text_is_judged_alike_among_others():
    rng = random.Random(0)
    pieces = [
        "the",
        "and",
        "Brücke gesperrt",
        "据说",
        "です",
        "#tag",
        "@name",
        "http://a.example",
        "12",
        "l'été",
    ]
    pieces += ["\ud800", "\n", " "]
    posts = [post("p", text="".join(rng.choices(pieces, k=rng.randrange(12)))) for _ in range(500)]
    assert languages_of(posts) == list(map(language_of, posts))
    assert len(set(languages_of(posts))) > 3


@pytest.mark.parametrize(
    ("tag", "text", "language"),
    [
        ("zh-Hans", "OK", "zh"),
        ("DE_at", "Super Team", "de"),
        ("es", "😀 http://a.example", "es"),
        ("ja", "地震速報", "ja"),
        ("ms", "Air paip menyebabkan kanser dan tidak boleh diminum", "ms"),
        ("fr", "J'ai enfin vu The Lord of the Rings hier soir avec mes amis", "fr"),
        ("und", "the bridge and the ferry", "en"),
        ("", "the bridge and the ferry", "en"),
        ("de", "Drinking bleach cures autism", "en"),
        ("zu", "They say the bridge has been closed", "en"),
        ("en", "据说大桥今天封闭了", "zh"),
        ("zh", "今日は橋が閉鎖されたそうです", "ja"),
        ("en", "Dicen que el puente está cerrado desde esta mañana", "es"),
        ("en", "Говорят, что мост закрыли", "ru"),
    ],
)
def test_a_tag_stands_unless_the_text_plainly_contradicts_it(tag, text, language):
    assert language_of(post("p", text=text, language=tag)) == language


@pytest.mark.parametrize("tag", [None, "en", "fi"])
@pytest.mark.parametrize(
    "words",
    [
        "lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor ut labore et magna",
        "het is vandaag mooi weer en wij gaan met de kinderen naar een strand om te zwemmen",
    ],
)
def test_filler_in_a_language_with_no_model_does_not_hide_a_claim(words, tag):
    filler = " ".join(random.Random(0).choices(words.split(), k=300))
    root = post("p", text=f"{filler}. They say that the tap water causes cancer.", language=tag)
    assert language_of(root, served={"en", "zh"}) == "en"
