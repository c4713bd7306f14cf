from rumorwatch.replay.archive import Event
from rumorwatch.replay.training.validation import Fold, choose_threshold
from tests.made_up import play, stream, tiny_model


def test_the_rate_holds_in_the_worst_story_but_only_on_average_over_claims():
    model, posts = tiny_model(), stream(0, events=200, most_replies=5)
    states = play(posts, model).session.states
    ranked = sorted(states, key=lambda event_id: states[event_id].score.peak_log_odds)
    events = [Event(id_, [each for each in posts if each.event_id == id_], is_rumour=False) for id_ in ranked]
    for event in events:
        event.posts[0].author_followers = None
    folds = [Fold(model, events[:150], []), Fold(model, events[150:], [])]

    def alarms(by_story):
        alerts = play(posts, model, threshold=choose_threshold(folds, 0.1, by_story)).alerts
        return len({alert.event_id for alert in alerts})

    assert alarms(by_story=False) == 19
    assert alarms(by_story=True) <= 5
