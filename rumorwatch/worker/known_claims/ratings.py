"""Whether a fact-checker's rating says that the claim is true."""

import re

from rumorwatch.core.matching.words import unaccented

_TRUE = (
    r"true|correct|accurate|legit|legitimate|real|authentic|genuine|factual|truth|fact|right|yes|"
    r"correct attribution|correctly attributed|geppetto checkmark|checks out|"
    r"verdader[oa]|verdad|ciert[oa]|correct[oa]|verdadeir[oa]|verdade|fato|corret[oa]|cert|"
    r"vraie?|exacte?|avere|wahr|richtig|stimmt|korrekt|zutreffend|ver[oa]|corrett[oa]|"
    r"waar|juist|klopt|sant|sandt|totta|prawda|pravda|istina|tocno|tacno|adevarat|igaz|dogru|gercek|"
    r"benar|fakta|totoo|đung|αληθες|αληθεια|правда|верно|истина|вярно|נכון|"
    r"صحيح|صحيحة|حقيقي|حقيقة|درست|سچ|सच|सही|सत्य|সত্য|সত্যি|உண்மை|నిజం|จริง|เรื่องจริง|ข่าวจริง|"
    r"真|真的|真实|真實|属实|屬實|正确|正確|事实|事實|事実|本当|正しい|사실|진실"
)
# A claim that is mostly true is no rumour either. One that is half or partly true may be.
_DEGREE = (
    r"(?:mostly|largely|mainly|completely|totally|entirely|all|100|rated|verdict|rating|verified|confirmed|"
    r"this|that|that s|it|it s|the|claim|is|es|e|c est|das|ist|mayormente|mayoritariamente|totalmente|plutot|"
    r"großtenteils|uberwiegend|eher|grotendeels|基本|基本上|完全|大致|ほぼ|대체로) ?"
)
_RATED_TRUE = re.compile(rf"(?:{_DEGREE})*(?:{_TRUE})(?: story| news| claim)?")
_DOUBT = re.compile(
    r"\b(?:fals|fak|faux|fauss|hoax|mislead|not\b|no\b|un(?:true|prov|supp|found|veri)|in(?:corr|accu|exac)|"
    r"half|part|mix|but\b|however|pero\b|mas\b|mais\b|aber\b|context|kontext|pinocch|pants|satir|scam|"
    r"engan|tromp|irref|miscap|misattr|outdat|exagg|alter|manipul|wrong|lie\b)|[假谣謠不误誤错錯但]"
)
_FRACTION = re.compile(r"(\d+(?:\.\d+)?)(?: ?(?:/|of|out of) ?(\d+))?")
_LEAST_TRUE = 0.75  # of the way up a numeric scale: 4 of 5 is "mostly true"


def is_rated_true(rating: str, value: float | None = None, worst: float = 1, best: float = 5) -> bool:
    """Words win over numbers, since publishers' scales run both ways. What is unclear is not true."""
    words = unaccented(rating).lower().strip()
    if found := _FRACTION.fullmatch(words):
        value, best = float(found[1]), float(found[2] or best)
    elif _DOUBT.search(words):
        return False
    # A rating may follow a label, or go on to give its reason.
    parts = re.split(r"[.:!(;。：]| [-–—] ", words)[:2]
    for part in parts if words.startswith(("rating", "verdict")) else parts[:1]:
        if _RATED_TRUE.fullmatch(re.sub(r"[\s!-/:-@\[-`\u2010-\u2bff\ufe0f]+", " ", part).strip()):
            return True
    if value is None or best == worst:
        return False
    return _LEAST_TRUE <= (value - worst) / (best - worst) <= 1
