import json

import pytest

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.json_input import MAX_RECORD_BYTES
from tests.replay.readers.layouts import lines, own_post


@pytest.fixture
def read_lines(read):
    return lambda content: read({"posts.jsonl": content}, "posts.jsonl")


@pytest.mark.parametrize(
    ("is_rumour", "labels"),
    [
        (True, ["rumour", "Rumor", " RUMOUR ", True, 1, 1.0, "1"]),
        (False, ["non-rumour", "Non-Rumor", "non_rumour", "nonrumor", False, 0, "0"]),
        (None, [None, ""]),
    ],
)
def test_label_spellings(read_lines, is_rumour, labels):
    posts = [own_post("r", event=str(number), label=label) for number, label in enumerate(labels)]
    archive = read_lines(lines(*posts))
    assert [event.is_rumour for event in archive.events] == [is_rumour] * len(labels)
    assert (archive.rumour_means is None) == (is_rumour is None)


def test_labels_may_stand_on_any_post(read_lines):
    reply = own_post("x", "r", 1, label="rumour", stance="Deny", story="ferry", split="dev")
    (event,) = read_lines(lines(own_post("r"), reply, own_post("y", "r", 2, label=1))).events
    assert (event.is_rumour, event.story, event.split) == (True, "ferry", "validation")
    assert event.stances == {"x": "deny"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"label": "true"}, "could be about the claim's truth"),
        ({"label": "False"}, "could be about the claim's truth"),
        ({"label": 2}, "the label 2 is unknown"),
        ({"label": ["rumour"]}, "is unknown"),
        ({"stance": "agree"}, "support, deny, query or comment"),
        ({"split": "holdout"}, "train, validation or test"),
        ({"story": {}}, "write a string"),
    ],
)
def test_an_unclear_label_is_refused_by_line(read_lines, keys, message):
    with pytest.raises(UserError, match=f"posts.jsonl, line 2: .*{message}"):
        read_lines(lines(own_post("r"), own_post("x", "r", **keys)))


def test_conflicting_labels_name_both_lines(read_lines):
    with pytest.raises(UserError, match=r"event 'e' has one label at .*line 1 and another at .*line 3"):
        read_lines(lines(own_post("r", label=0), own_post("x", "r"), own_post("y", "r", label=1)))


def test_posts_are_kept_as_they_are(read_lines):
    several_roots = [own_post("late", None, 9), own_post("b", "a", 5), own_post("a", "r", 5)]
    several_roots += [own_post("early", "r", 0), own_post("r", None, 1)]
    rootless = [own_post("y", "gone", 30, event="f"), own_post("x", "gone", 20, event="f")]
    first, second = read_lines(lines(*rootless, *several_roots)).events
    assert [post.id for post in first.posts] == ["r", "early", "b", "a", "late"]
    assert first.posts[-1].parent_id is None
    assert [(post.id, post.parent_id) for post in second.posts] == [("x", "gone"), ("y", "gone")]


def test_bom_crlf_and_blank_lines(read_lines):
    text = lines(own_post("r"), own_post("x", "r"))
    assert read_lines("\ufeff" + text.replace("\n", "\r\n \r\n").rstrip()) == read_lines(text)


def test_bad_lines_are_counted_and_the_first_described(read_lines):
    huge = own_post("big", text="x" * 3 * MAX_RECORD_BYTES)
    archive = read_lines(
        lines(huge, own_post("r"), own_post("r", text="The ferry is late"), {"id": 1.5}) + "{\n" * 30
    )
    assert [post.text for post in archive.stream()] == ["The ferry is cancelled"]
    assert archive.left_out == {
        "too_large": 1,
        "changed copy of a post": 1,
        "invalid_field": 1,
        "invalid_json": 30,
    }
    assert [problem.split(":")[0] for problem in archive.problems] == [
        f"posts.jsonl, line {number}" for number in (1, *range(3, 22))
    ]


@pytest.mark.parametrize("content", ["id,text\n1,hello\n", lines(own_post("r")).encode("utf-16")])
def test_no_good_line_is_an_error(read_lines, content):
    with pytest.raises(UserError, match=r"no usable post \(posts.jsonl, line 1: .*write UTF-8"):
        read_lines(content)


def test_a_file_given_by_name_needs_no_particular_suffix(read):
    assert len(read({"export.txt": lines(own_post("r"))}, "export.txt").events) == 1


def test_indented_documents_one_after_another(read):
    posts = [own_post("r"), own_post("x", "r", 5)]
    content = "\r\n".join(json.dumps(post, indent=2) for post in posts)
    assert read({"a.json": content}, "a.json").events == read({"a.jsonl": lines(*posts)}, "a.jsonl").events
