"""Seeded, made-up posts, and tiny real models with random weights."""

import json
import random
from dataclasses import dataclass, field

import msgspec
import numpy as np
import torch
from msgspec.structs import replace

from rumorwatch.core.records.labels import of_replies
from rumorwatch.core.records.posts import Deletion, Post
from rumorwatch.core.scoring.card import Architecture, Card
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.scoring.encoder import NgramEncoder, Vocabulary
from rumorwatch.core.scoring.features import Run, build_frame, posts_of
from rumorwatch.core.session import Session
from rumorwatch.core.state.event_state import Root
from rumorwatch.core.state.score_state import log_odds_of
from rumorwatch.core.text.ngrams import hash_ngrams
from rumorwatch.core.text.normalising import readable_texts
from rumorwatch.replay.training.networks import Aim, StanceNet, model_of

START = 1_772_359_200.0
WORDS = (  # noqa: SIM905
    "bridge ferry closed police says reportedly dead source false true confirmed lovely thanks proud market "
    "river crowd station witnesses gunman denies team night rain why how where ? ! 😀 真 假"
).split()


def post(id, parent=None, at=0.0, text="the bridge and the ferry", event="e", **more):
    return Post(id, event, START + at, text, parent, **more)


def stream(seed, events=12, most_replies=40):
    """Interleaved threads in time order, with deep branches, repeats, mentions and empty reposts."""
    rng = random.Random(seed)
    posts = []
    for number in range(events):
        event, at, ids = f"e{number}", rng.uniform(0, 7200), []
        for index in range(rng.randint(1, most_replies)):
            text = " ".join(rng.choices(WORDS, k=rng.choice([0, 1, 3, 6, 9]) if ids else 6))
            more = {"author_id": f"u{rng.randrange(60)}"}
            if ids:
                more["mentions"] = tuple(f"u{rng.randrange(60)}" for _ in range(rng.randrange(2)))
                more["follows"] = tuple(f"u{rng.randrange(60)}" for _ in range(rng.randrange(3)))
            else:
                more |= {"language": "en", "author_followers": 90, "author_following": 5, "author_posts": 7}
            parent = rng.choice([ids[0], ids[-1], rng.choice(ids)]) if ids else None
            posts.append(post(f"p{index}", parent, round(at, 3), text, event, **more))
            ids.append(f"p{index}")
            at += 1 + rng.expovariate(1 / 900)
    return sorted(posts, key=lambda each: each.created_at)


def edit(original, text, after=60.0):
    return replace(original, text=text, edited_at=original.created_at + after)


def deletion(original):
    return Deletion(original.id, original.event_id)


def messy_stream(seed, events=12, most_replies=40):
    """`stream` as a feed really brings it: late posts, duplicates, edits, deletions, cycles, odd ids."""
    rng, placed = random.Random(seed), []
    for place, each in enumerate(stream(seed, events, most_replies)):
        each = replace(each, event_id=each.event_id.replace("1", "{1}:"))
        extras = [
            (0.05, each),
            (0.04, edit(each, " ".join(rng.choices(WORDS, k=5)))),
            (0.02, edit(each, "source false", 120)),
            (0.04, deletion(each)),
            (0.005, replace(each, id="ping", parent_id="pong")),
            (0.005, replace(each, id="pong", parent_id="ping")),
        ]
        placed.append((place + (rng.uniform(0, 9 * events) if rng.random() < 0.1 else 0), each))
        placed += [
            (place + rng.uniform(-1, 9 * events), extra) for rate, extra in extras if rng.random() < rate
        ]
    return [entry for _, entry in sorted(placed, key=lambda pair: pair[0])]


def tiny_model(seed=0, languages=("en",), with_stance=True, units=0):
    torch.manual_seed(seed)
    buckets = np.unique(hash_ngrams(WORDS).buckets)
    vocabulary = Vocabulary(buckets, 1 + torch.rand(len(buckets) + 1).numpy())
    encoder = NgramEncoder(vocabulary, 3 * torch.randn(len(buckets) + 1, 6).numpy())
    shape = Architecture(
        encoder=encoder.kind, aim_hidden=5, aim_hours=6, aim_units=units, stance_hidden=4, stance_filters=3
    )
    aim, stance = Aim(encoder.dim, shape), StanceNet(encoder.dim, shape)
    for parameter in (*aim.parameters(), *stance.parameters()):
        torch.nn.init.normal_(parameter, std=0.6)
    stance.output.weight.data[:, :4] *= 10  # so that labels depend on the LSTM, not just the post
    card = Card(
        name="tiny",
        languages=list(languages),
        positive_label="made up",
        threshold=0.6,
        false_alarm_rate=0.02,
        architecture=shape,
        trained_on=[],
        word_vectors=None,
        seed=seed,
        validation={},
    )
    return model_of(card, encoder, aim, stance if with_stance else None)


def trainable(network, weights, model):
    """A served network, back in torch."""
    module = network(model.encoder.dim, model.card.architecture)
    module.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
    return module.eval()


def frame_of(model, posts):
    root = Root(posts[0].id, posts[0].created_at, posts[0].author_id, "en")
    runs = [Run(root, model.new_score_state(), posts)]
    texts = readable_texts(each.text for each in posts)
    return build_frame(runs, posts_of(runs), texts, model.encoder.encode(texts))


@dataclass
class Played:
    session: Session
    alerts: list = field(default_factory=list)
    labels: list = field(default_factory=list)  # (event id, post id, stance)
    reply_labels: list = field(default_factory=list)
    refused: list = field(default_factory=list)
    applied: int = 0
    duplicates: int = 0
    skipped: int = 0

    def feed(self, posts, batch=1000):
        for outcome in self.session.feed(posts, batch):
            self.alerts += outcome.alerts
            self.labels += [row for labels in outcome.labels for row in labels.rows()]
            self.reply_labels += [row for labels in of_replies(outcome.labels) for row in labels.rows()]
            self.refused += [entry for entry, _ in outcome.outcomes.refused]
            self.applied += outcome.outcomes.applied
            self.duplicates += outcome.outcomes.duplicates
            self.skipped += outcome.outcomes.skipped.total()
        return self

    def score(self, event="e"):
        return self.session.states[event].score

    def alert_bytes(self):
        return {(alert.alert_id, alert.revision): msgspec.json.encode(alert) for alert in self.alerts}


def play(posts, model=None, batch=1000, threshold=None):
    return Played(Session(Catalogue([model or tiny_model()], threshold))).feed(posts, batch)


def timeline_of(score):
    return [(hour, sums.posts, log_odds_of(sums)) for hour, sums in score.timeline()]


def write_jsonl(path, posts, extra=lambda post: {}):
    lines = (json.dumps(msgspec.to_builtins(each) | extra(each)) + "\n" for each in posts)
    path.write_text("".join(lines))
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]
