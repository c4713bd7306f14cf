from rumorwatch.worker.commands.display import describe_alert, make_console
from tests.made_up import play, post


def test_post_text_cannot_drive_the_terminal(capsys):
    text = "the [bold red]bridge[/] and :smile: \x1b[2J\x9b31m\u202e\r\nRAISED"
    [alert] = play([post("p", text=text, event="\x1b]0;title\x07")], threshold=0).alerts
    make_console().print(describe_alert(alert))
    shown = capsys.readouterr().out
    assert "the [bold red]bridge[/] and :smile:" in shown
    assert not set(shown) & set("\x1b\x9b\x07\u202e\r")
    assert "\nRAISED" not in shown
