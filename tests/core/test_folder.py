import json

import pytest

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.catalogue import BUNDLED, model_folders, open_catalogue
from rumorwatch.core.scoring.folder import BUNDLE_FOLDER, CARD_FILE, WEIGHTS_FILE, load_model, save_model
from rumorwatch.settings.parser import parse_settings
from tests.made_up import play, stream, tiny_model


def test_a_saved_model_gives_the_same_alerts(tmp_path):
    save_model(tiny_model(), tmp_path)
    loaded = play(stream(0), load_model(tmp_path))
    assert loaded.alerts
    assert (loaded.alerts, loaded.labels) == (play(stream(0)).alerts, play(stream(0)).labels)


def test_a_folder_of_model_folders_opens_them_all_unless_two_share_a_language(tmp_path):
    save_model(tiny_model(0), tmp_path / "english")
    save_model(tiny_model(1, ["zh"]), tmp_path / "chinese")
    assert set(open_catalogue(str(tmp_path)).by_language) == {"en", "zh"}
    save_model(tiny_model(2), tmp_path / "another")
    with pytest.raises(UserError, match="both cover 'en'"):
        open_catalogue(str(tmp_path))


def edited(**changes):
    return lambda content: json.dumps(json.loads(content) | changes).encode()


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        (WEIGHTS_FILE, lambda content: content[:-100], "cannot read .*weights.safetensors"),
        (WEIGHTS_FILE, lambda content: content[:-1] + bytes([content[-1] ^ 1]), "checksum"),
        (WEIGHTS_FILE, None, "cannot read .*weights.safetensors"),
        (CARD_FILE, lambda content: content[:50], "cannot read .*model.json"),
        (CARD_FILE, None, "cannot read .*model.json"),
        (CARD_FILE, edited(format=4), "format 4; upgrade"),
        (CARD_FILE, edited(format=1), "format 1, which is too old"),
        (CARD_FILE, edited(architecture={"encoder": "ngrams-1"}), "does not fit the architecture"),
        (CARD_FILE, edited(threshold=7), "threshold"),
        (CARD_FILE, edited(architecture={"encoder": "other"}), "encoder 'other'"),
    ],
)
def test_a_damaged_folder_is_refused_by_name(tmp_path, file, damage, message):
    save_model(tiny_model(), tmp_path)
    content = (tmp_path / file).read_bytes()
    (tmp_path / file).unlink()
    if damage:
        (tmp_path / file).write_bytes(damage(content))
    with pytest.raises(UserError, match=message) as caught:
        load_model(tmp_path)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_model_is_small_and_described(name):
    [folder] = model_folders(name)
    model = load_model(folder)
    assert sum(file.stat().st_size for file in folder.iterdir()) <= 25_000_000
    assert model.card.positive_label
    assert model.card.validation["ordinary_alarm_rate"] <= model.card.false_alarm_rate
    assert model.stance


def test_the_bundled_readers_take_at_most_50_mb():
    assert 0 < sum(file.stat().st_size for file in BUNDLE_FOLDER.glob("**/reader/*")) <= 50_000_000


def test_a_repeated_option_adds_a_model_that_takes_its_languages_from_the_bundled_ones(tmp_path):
    save_model(tiny_model(0, ["fi", "de"]), tmp_path)
    args = parse_settings(["replay", "posts.jsonl", f"--model={tmp_path}", "--model=auto"])
    names = {code: each.model.card.name for code, each in open_catalogue(args.model).by_language.items()}
    assert names.items() >= {"fi": "tiny", "de": "tiny", "fr": "multi", "en": "en", "zh": "zh"}.items()
