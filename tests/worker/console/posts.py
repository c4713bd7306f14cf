"""Made-up roots that the console's tests share."""

from tests.made_up import post

FERRY = "The ferry to Port Ansel has sunk with forty people aboard"
WATER = "Tap water in Marrowgate is poisoned and the hospitals are full"


def root(event, text, at=0.0, followers=0, language="en", **more):
    return post(event, None, at, text, event, language=language, author_followers=followers, **more)
