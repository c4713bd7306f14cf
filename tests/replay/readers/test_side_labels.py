from rumorwatch.replay.readers.side_labels import SideLabels
from rumorwatch.worker.formats import Dialect
from tests.replay.readers import layouts


def applied(read, tmp_path, table):
    """Both events have the root 9."""
    archive = read(layouts.twitter() | {"twitter/Twitter.txt": "eid:E1 label:0 9 10\neid:E2 label:0 9 11\n"})
    (tmp_path / "labels.csv").write_text(f"event_id,label\n{table}")
    labels = SideLabels(tmp_path / "labels.csv", Dialect())
    return [event.is_rumour for event in labels.applied_to(archive, iter(archive.events))], labels.unused


def test_a_label_of_two_events_does_not_hide_one_that_names_none(read, tmp_path):
    assert applied(read, tmp_path, "9,rumour\nnobody,rumour\n") == ([True, True], 1)


def test_an_events_own_label_wins_over_its_roots_and_both_name_it(read, tmp_path):
    assert applied(read, tmp_path, "9,rumour\nE1,no\nE2,no\n") == ([False, False], 0)
