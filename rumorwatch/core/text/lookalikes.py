"""Spells each word in the alphabet that a reader takes it for.

A letter is judged by its word and a word by its text, so that real Russian or Greek is left as it is.
"""

import re
import unicodedata
from collections import Counter
from string import ascii_uppercase
from typing import Literal

# Each letter, then those that pass for it: Unicode's confusables (UTS 39), small capitals and near misses.
# They are listed here because scores and stored imprints must not change with a library's data.
_TWINS = """
    aɑαаᴀ bЬьвᏏᑲᖯʙ cᴄϲⲥсꮯ dԁᏧᑯꓒᴅ eеꬲҽᴇєε fꬵꞙẝքꜰϝ gɡᶃցɢԍ hһհᏂʜн iɪɩιіꙇꭵᎥ jϳјᴊ kкκᴋ lӏʟ mмᴍ nոռɴηп
    oοᴏᴑꬽσⲟоօ pρϱⲣрᴘ qԛգզꞯ rꭇꭈᴦⲅгꮁʀ sꜱѕꮪ tтτᴛ uꞟᴜꭎꭒυս vᴠνѵꮩ wɯᴡѡԝաꮃω xхᕁᕽχ yᶌʏỿꭚγуү zᴢꮓ ëё ïї
    AΑАᎪᗅꓮ BꞴΒВᏴᗷꓐ CϹⲤСᏟꓚᑕ DᎠᗞᗪꓓԀ EΕЕᎬꓰ FꞘϜᖴꓝ GԌᏀᏳꓖ HΗⲎНᎻᕼꓧҺ IΙⲒІӀꓲ JꞲͿЈᎫᒍꓙ KΚⲔКᏦꓗ LⳐᏞᒪꓡ
    MΜϺⲘМᎷᗰꓟ NΝⲚꓠᑎ OΟⲞОՕꓳ PΡⲢРᏢᑭꓑ QԚ RᎡᏒᖇꓣ SЅՏᏕᏚꓢ TΤⲦТᎢꓔ UՍᑌꓴ VѴᏙᐯꓦ WԜᎳᏔꓪ XꞳΧⲬХꓫ YΥϒⲨУҮᎩᎽꓬ ZΖᏃꓜ ËЁ ÏЇ
"""
_TO_LATIN = {ord(twin): group[0] for group in _TWINS.split() for twin in group[1:]}
for _first in "Ⓐ🄰🅐🅰":  # alone, some of these are emoji
    _TO_LATIN |= dict(enumerate(ascii_uppercase, ord(_first)))
_TO_LATIN |= dict(enumerate(ascii_uppercase.lower(), ord("ⓐ")))
_FROM_LATIN = {
    "CYRILLIC": str.maketrans("aceopxyëABCEHKMOPTXY", "асеорхуёАВСЕНКМОРТХУ"),
    "GREEK": str.maketrans("aiopuvABEHIKMNOPTXYZ", "αιορυνΑΒΕΗΙΚΜΝΟΡΤΧΥΖ"),
}
_IN_REAL_USE = ("CYRILLIC", "GREEK", "ARMENIAN", "CHEROKEE", "CANADIAN", "LISU")

LOOKALIKES = "".join(map(chr, _TO_LATIN))
_LATIN = "A-Za-zÀ-ÖØ-öø-ɏḀ-ẜẠ-ỹ"
_LETTER = f"[{_LATIN}Ά-ԯԱ-և{LOOKALIKES}]"
_WORD = re.compile(f"{_LETTER}+")
_FOREIGN_LETTER = re.compile(f"[^{_LATIN}]")
_LINK_OR_NAME = re.compile(r"https?://[!-~]+|@\w+", re.ASCII)

# "alike" is a word of one foreign alphabet that could be read as Latin; "foreign" is one that could not.
Kind = Literal["latin", "disguised", "alike", "foreign", "other"]


def in_own_alphabet(text: str) -> str:
    kinds = {word: _kind(word) for word in set(_WORD.findall(text))}
    count = Counter(kinds[word] for word in _WORD.findall(_LINK_OR_NAME.sub(" ", text)) if word in kinds)
    if 2 * count["foreign"] > count["latin"] + count["disguised"]:
        respelt = _as_foreign(kinds)
    else:
        in_disguise = count["disguised"] > count["foreign"]
        among_latin = not count["foreign"] and count["latin"] > 2 * count["alike"]
        respelt = {
            word: word.translate(_TO_LATIN)
            for word, kind in kinds.items()
            if kind == "disguised"
            or (kind == "alike" and (in_disguise or (among_latin and _is_no_sign(word))))
        }
    return _WORD.sub(lambda word: respelt.get(word[0], word[0]), text) if respelt else text


def _kind(word: str) -> Kind:
    if word.isascii() or not (foreign := _FOREIGN_LETTER.findall(word)):
        return "latin"
    if not all(ord(letter) in _TO_LATIN for letter in foreign):
        return "foreign" if len(foreign) > 1 else "other"
    is_one_alphabet = len(foreign) == len(word) and len({*map(_alphabet, word)}) == 1
    return (
        "alike" if len(word) == 1 or (is_one_alphabet and _alphabet(word[0]) in _IN_REAL_USE) else "disguised"
    )


def _alphabet(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def _is_no_sign(word: str) -> bool:
    """A lone Greek letter is a symbol, and a lone boxed one an emoji."""
    return len(word) > 1 or _alphabet(word) == "CYRILLIC"


def _as_foreign(kinds: dict[str, Kind]) -> dict[str, str]:
    """New spellings for a Russian or Greek text that has Latin letters in its words."""
    letters = _FOREIGN_LETTER.findall("".join(word for word, kind in kinds.items() if kind == "foreign"))
    table = _FROM_LATIN.get(Counter(map(_alphabet, letters)).most_common(1)[0][0], {})
    tried = {word: word.translate(table) for word in kinds}
    changed = {word: new for word, new in tried.items() if new != word and len({*map(_alphabet, new)}) == 1}
    return changed if any(kinds[word] != "latin" for word in changed) else {}
