"""`train --from`."""

import random
import string

import pytest

from rumorwatch.cli import main
from rumorwatch.core.scoring.catalogue import open_catalogue
from rumorwatch.replay.seen import seen_by
from tests.made_up import play, post, stream, write_jsonl


def roots(seed, count=60):
    """The bundled model takes every even one for a false cure, and every odd one for news."""
    rng = random.Random(seed)
    frames = [
        "doctors are hiding that {} {} tea cures cancer in days {} {}",
        "BREAKING: gunman reportedly holding at least 12 hostages inside {} station, witnesses say {}",
    ]
    texts = (
        frames[n % 2].format(*("".join(rng.choices(string.ascii_lowercase, k=12)) for _ in range(4)))
        for n in range(count)
    )
    return [post("root", text=text, event=f"{seed}-{n}", language="en") for n, text in enumerate(texts)]


def alerted(posts, model):
    return {int(alert.event_id.partition("-")[2]) % 2 for alert in play(posts, model).alerts}


def test_verdicts_correct_a_bundled_model_and_leave_the_rest_of_it_alone(tmp_path, capsys):
    archive = write_jsonl(tmp_path / "posts.jsonl", roots(0))
    labels = tmp_path / "labels.csv"
    labels.write_text(
        "event_id,label\n" + "".join(f"0-{n},{'confirmed' if n % 2 else 'dismissed'}\n" for n in range(60))
    )
    assert (
        main(["train", str(archive), f"--labels={labels}", "--from=auto", f"--out={tmp_path / 'ours'}"]) == 0
    )
    assert "Copied zh" in capsys.readouterr().out

    base, tuned = (
        open_catalogue(choice).by_language["en"].model for choice in ("en", str(tmp_path / "ours"))
    )
    assert (alerted(roots(1), base), alerted(roots(1), tuned)) == ({0}, {1})
    assert (tuned.card.tuned_from, tuned.card.threshold) == (base.version, base.card.threshold)
    assert len(seen_by(str(tmp_path / "ours")) - seen_by("auto")) == 60
    before, after = play(stream(0), base), play(stream(0), tuned)
    assert before.labels == after.labels
    for event_id in before.session.states:
        assert after.score(event_id).sums.push == pytest.approx(before.score(event_id).sums.push, abs=1e-3)


def test_too_few_labels_are_refused(tmp_path, capsys):
    archive = write_jsonl(tmp_path / "posts.jsonl", roots(0, 9), lambda each: {"label": 1})
    assert main(["train", str(archive), "--from=en", f"--out={tmp_path / 'ours'}"]) == 1
    assert ("needs 10 labelled events" in capsys.readouterr().err, (tmp_path / "ours").exists()) == (
        True,
        False,
    )
