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
    together = languages_of(posts)
    assert together == {each.text: language_of(each) for each in posts}
    assert len(set(together.values())) > 3


@pytest.mark.parametrize(
    ("declared", "language"), [("zh-Hans", "zh"), ("DE_at", "de"), ("und", "en"), ("", "en")]
)
def test_a_declared_language_wins(declared, language):
    assert language_of(post("p", text="the bridge and the ferry", language=declared)) == language
