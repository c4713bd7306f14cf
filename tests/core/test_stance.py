"""The batched, level-by-level stance model against a plain reading of the paper."""

import pytest
import torch

from rumorwatch.core.records.posts import STANCES
from rumorwatch.core.scoring.neighbours import WINDOW
from rumorwatch.core.scoring.stance_inputs import stance_inputs
from rumorwatch.replay.training.networks import StanceNet, as_tensors
from tests.made_up import frame_of, play, post, stream, tiny_model, trainable


@torch.no_grad()
def logits_branch_by_branch(model, posts):
    net, frame = trainable(StanceNet, model.stance, model).double(), frame_of(model, posts)
    vectors = torch.from_numpy(frame.vectors).double()
    padded = torch.cat([vectors.new_zeros(WINDOW, vectors.shape[1]), vectors])
    lstm = torch.nn.LSTM(net.lower.input_size, net.lower.hidden_size, num_layers=2).double()
    for layer, cell in enumerate((net.lower, net.upper)):
        for name, weight in cell.named_parameters():
            getattr(lstm, f"{name}_l{layer}").copy_(weight)

    branches = {None: []}
    for row, each in enumerate(posts):
        window = padded[row : row + WINDOW + 1]
        context = torch.sigmoid(net.temporal_attention(window))[:, 0].softmax(0) @ window
        maps = torch.conv1d(context[None], net.convolution.weight[:, None], net.convolution.bias, stride=4)
        pooled = maps.relu().amax(1) * (net.relation if frame.related[row] else 1)
        branches[each.id] = [*branches[each.parent_id], torch.cat([vectors[row], pooled])]
        yield net.output(torch.cat([lstm(torch.stack(branches[each.id]))[0][-1], vectors[row]]))


@pytest.mark.parametrize("seed", range(3))
def test_labels_are_those_of_an_lstm_run_along_each_branch(seed):
    model, posts = tiny_model(seed), stream(seed, events=4)
    played = play(posts, model, batch=9)
    labels = {(event_id, post_id): stance for event_id, post_id, stance in played.labels}
    assert len(set(labels.values())) > 1
    for event_id in played.session.states:
        own = [each for each in posts if each.event_id == event_id]
        for each, logits in zip(own, logits_branch_by_branch(model, own), strict=True):
            # The stored memory is float16, which may tip a near tie.
            assert logits[STANCES.index(labels[event_id, each.id])] > logits.max() - 0.02


@pytest.mark.parametrize("seed", range(3))
def test_training_runs_the_same_network(seed):
    model, posts = tiny_model(seed), stream(seed, events=1)
    inputs = as_tensors(stance_inputs(model.card.architecture, frame_of(model, posts)))
    logits = trainable(StanceNet, model.stance, model)(inputs).double()
    assert torch.allclose(logits, torch.stack([*logits_branch_by_branch(model, posts)]), atol=0.02)


def test_an_author_is_related_by_posting_being_mentioned_or_following():
    posts = [
        post("root", author_id="ann", mentions=("bob",)),
        post("stranger", "root", text="why", author_id="eve", follows=("nobody",)),
        post("again", "root", text="how", author_id="ann"),
        post("mentioned", "root", text="where", author_id="bob"),
        post("follower", "root", text="true", author_id="dan", follows=("ann",)),
        post("anonymous", "root", text="false"),
    ]
    assert frame_of(tiny_model(), posts).related.tolist() == [False, False, True, True, True, False]


def test_a_model_without_stance_gives_none():
    played = play(stream(0), tiny_model(with_stance=False), threshold=0)
    assert played.labels == []
    assert {(len(alert.stance_counts), alert.root.stance) for alert in played.alerts} == {(0, None)}
