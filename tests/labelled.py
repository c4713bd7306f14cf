"""Made-up events with labels, and a tiny real transformer to go with them."""

import json
import random
import string

import torch

from rumorwatch.cli import main
from rumorwatch.replay.archive import Event
from tests.made_up import post, write_jsonl

REPLIES = {
    "query": "is that confirmed ?",
    "deny": "that is false",
    "support": "yes it is true",
    "comment": "lovely",
}


def made_up_events(count, seed=0):
    """Roots are noise. Only the replies tell: rumours draw queries and denials."""
    rng = random.Random(seed)

    def noise(words):
        return " ".join("".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(words))

    events = []
    for number in range(count):
        event = Event(f"e{seed}-{number}", [], is_rumour=number % 2 == 0)
        event.posts.append(post("root", text=noise(8), event=event.id, language="en"))
        for index in range(4):
            stance = rng.choice(["query", "deny"] if event.is_rumour else ["support", "comment"])
            text = f"{REPLIES[stance]} {noise(index + 1)}"
            event.posts.append(post(f"p{index}", "root", 60 * (index + 1), text, event.id))
            event.stances[f"p{index}"] = stance
        events.append(event)
    return events


def write_events(path, events):
    by_id = {event.id: event for event in events}

    def labels(each):
        event = by_id[each.event_id]
        return {
            "label": event.is_rumour,
            "stance": event.stances.get(each.id),
            "story": event.story,
            "split": event.split,
        }

    return str(write_jsonl(path, [each for event in events for each in event.posts], labels))


def save_tiny_bert(folder):
    """It knows "bogus", which no event has, as a twin of "false"."""
    from transformers import BertConfig, BertModel, BertTokenizerFast

    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        "##ly",
        "bogus",
        *sorted({*" ".join(REPLIES.values()).split()}),
    ]
    folder.mkdir()
    (folder / "vocab.txt").write_text("\n".join(words))
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
    bert = BertModel(BertConfig(vocab_size=len(words), initializer_range=0.2, **shape))
    table = bert.embeddings.word_embeddings.weight.data
    table[words.index("bogus")] = table[words.index("false")]
    bert.save_pretrained(folder)
    return folder


def evaluate(capsys, *arguments):
    capsys.readouterr()
    assert main(["evaluate", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)
